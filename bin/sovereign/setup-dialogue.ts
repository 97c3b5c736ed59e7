// How `sovereign setup` and `sovereign uninstall` speak: in plain lines, or in one JSON document.
import os from 'node:os';
import readline from 'node:readline';
import { CodedError } from '../../shared/errors.ts';
import { pathFrom } from '../../shared/formats/account/words.ts';
import { canAsk, confirm } from '../../shared/host/confirm.ts';
import { note, say, sayCaution, sayOutcome } from '../../shared/host/terminal.ts';
import type { JsonObject } from '../../shared/json.ts';
import { redact } from '../../shared/secrets/issuers.ts';
import { counted, printable, withCommas } from '../../shared/text.ts';
import { hasBom } from '../../sovereign/clients/configs.ts';
import type { LocalClient } from '../../sovereign/clients/machine.ts';
import { type Draft, nameOf } from '../../sovereign/setup/draft.ts';
import { changesAnything, type Plan } from '../../sovereign/setup/plan.ts';
import type { SetupDialogue, SetupOptions } from '../../sovereign/setup/setup.ts';
import type { ToolsetCost } from '../../sovereign/setup/toolsets.ts';

/** The usual rule of thumb. Each model counts in its own way. */
const BYTES_PER_TOKEN = 4;

export const shortPath = (file: string): string => pathFrom(file, undefined, os.homedir());

/** Such as `A, B and C`. */
export const listed = (items: string[]): string =>
  items.length > 1 ? `${items.slice(0, -1).join(', ')} and ${items.at(-1)}` : items.join('');

export async function askLine(question: string): Promise<string> {
  process.stdout.write(`${printable(question)} `);
  const lines = process.stdin.readableEnded
    ? undefined
    : readline.createInterface({ input: process.stdin, terminal: false });
  try {
    for await (const line of lines ?? []) return line.trim();
  } finally {
    lines?.close();
  }
  say('');
  throw new CodedError('bad_usage', 'The question was not answered, so nothing more was changed. Run this again.');
}

const filesOf = ({ drafts, plugin }: Plan): string[] =>
  [...drafts, ...(plugin ? [plugin] : [])].map(({ file }) => file);

/** Our own edits, and never the lines around them, which may hold others' secrets. */
function editsOf(draft: Draft): string[] {
  if (draft.deletes) return ['- the whole file, which holds nothing else'];
  return [
    ...(hasBom(draft) ? ['- the byte order mark, which some clients cannot read'] : []),
    ...draft.edits.map(({ path, value }) =>
      value === undefined ? `- ${nameOf(path)}` : `+ ${nameOf(path)} = ${redact(JSON.stringify(value))}`,
    ),
  ];
}

function changesOf({ drafts, plugin, leftovers }: Plan): { file: string; isNew: boolean; edits: string[] }[] {
  const pluginEdit = `${plugin?.text ? '+' : '-'} the plugin that runs the hook`;
  return [
    ...drafts.map((draft) => ({ file: draft.file, isNew: !draft.bytes, edits: editsOf(draft) })),
    ...(plugin ? [{ file: plugin.file, isNew: !plugin.bytes, edits: [pluginEdit] }] : []),
    ...(leftovers?.backups ?? []).map((file) => ({ file, isNew: false, edits: ['- our backup'] })),
  ];
}

/** What a plan does, in a few words. `done` puts it in the past tense. */
function gistOf(plan: Plan, done: boolean): string {
  const files = listed(filesOf(plan).map(shortPath));
  const [remove, setUp, update] = done ? ['removed', 'set up', 'updated'] : ['remove', 'set up', 'update'];
  if (plan.leftovers) {
    const { length } = plan.leftovers.backups;
    return `${remove} ${[files && `our entries from ${files}`, length > 0 && counted(length, 'backup')].filter(Boolean).join(', and ')}`;
  }
  const { changesHook, changesServers, hookOnly } = plan;
  const parts = [...(changesHook ? ["the guard's hook"] : []), ...(changesServers && !hookOnly ? ['the tools'] : [])];
  const dropped = changesServers && hookOnly ? `${remove} the tools` : '';
  const actions = [parts.length > 0 && `${setUp} ${listed(parts)}`, dropped].filter(Boolean).join(' and ');
  return actions ? `${actions} in ${files}` : `${update} ${files}`;
}

const size = (bytes: number): string => `${(bytes / 1000).toFixed(1)} KB`;

function costLine(cost: ToolsetCost[]): string {
  const total = (member: 'tools' | 'bytes'): number => cost.reduce((sum, toolset) => sum + toolset[member], 0);
  const tokens = withCommas(Math.round(total('bytes') / BYTES_PER_TOKEN / 100) * 100);
  return `The ${counted(total('tools'), 'tool')} can add ${size(total('bytes'))}, about ${tokens} tokens, to each request. --toolsets chooses among them.`;
}

function notesOn({ title, hook }: LocalClient, plan: Plan, flags: SetupOptions): string[] {
  const { cost, swordsman, storeUnknown, hookNote, hookServer, changesHook, changesServers } = plan;
  const notes = [
    cost && (changesServers || flags.print) && costLine(cost),
    cost && flags.print && `By toolset: ${cost.map(({ name, bytes }) => `${name} ${size(bytes)}`).join(', ')}.`,
    cost &&
      swordsman?.socket &&
      (flags.toolsets || flags.bake) &&
      'The Swordsman on the socket keeps its own toolsets and bake.',
    storeUnknown &&
      "No Swordsman on the socket said where it publishes. If it is another user's, start it and run setup again.",
    (flags.print || (hookServer && changesHook)) && hookNote,
    flags.hook && !flags.remove && !hook && `${title} has no hooks. "sovereign proxy" can guard its servers.`,
  ];
  return notes.filter((line) => typeof line === 'string');
}

export function inTerminal(flags: SetupOptions): SetupDialogue {
  const told = new Set<string>();
  /** What is the same for each client is said once. */
  function tell(line: string): void {
    if (!told.has(line)) say(line);
    told.add(line);
  }
  const sayUnchanged = ({ title }: LocalClient): void => say(`${title}: nothing to change in your own settings.`);
  return {
    canAsk,
    tell,
    planned(client, plan) {
      if (!changesAnything(plan)) sayUnchanged(client);
      else say(`${client.title}: would ${gistOf(plan, false)}.`);
      for (const { file, isNew, edits } of flags.print ? changesOf(plan) : []) {
        say(`  ${file}${isNew ? ' (new)' : ''}`);
        for (const edit of edits) say(`    ${edit}`);
      }
      if (flags.print) notesOn(client, plan, flags).forEach(tell);
    },
    confirmPlan: ({ title }, plan) => confirm(`${title}: ${gistOf(plan, false)}?`),
    applied(client, plan) {
      if (changesAnything(plan)) sayOutcome(true, `${client.title}: ${gistOf(plan, true)}.`);
      else sayUnchanged(client);
      notesOn(client, plan, flags).forEach(tell);
    },
    // `applied` names the files, once they have all been written.
    wrote() {},
    deleted() {},
    madeKey: (_, keystore) =>
      note(`Made your key in ${shortPath(keystore)}. Back it up with "sovereign key export FILE".`),
    foundEncryptedSeed: () =>
      note('Your seed is encrypted. Start "swordsman serve --socket PATH", and run setup again with --socket PATH.'),
    hookNeeds: sayCaution,
    failed: ({ title }, { message, code }) => note(`sovereign: ${title}: ${message} [${code}]`),
    changeByHand(lines) {
      for (const line of lines) say(line);
    },
    addByHand({ title, configName }, lines) {
      say(`# Add this to ${configName}, and restart ${title}.`);
      for (const line of lines) say(line);
    },
    removeByHand: ({ title, configName }) => say(`Take mage and swordsman out of ${configName}, and restart ${title}.`),
    confirmRecovery: (file) =>
      confirm(`A recovery key lets you replace a stolen key. Make one now, in ${shortPath(file)}?`),
    madeRecovery(file) {
      sayOutcome(true, `Wrote ${file}.`);
      say('Move it off this machine, and keep its passphrase apart from it. Neither can be replaced.');
    },
    noRecovery(error) {
      if (error) note(error.message);
      note('A recovery key lets you replace a stolen key. Make one with "sovereign key recovery --out FILE".');
    },
  };
}

export interface Collected {
  clients: JsonObject[];
  notes: string[];
}

/** It asks nothing, and adds to `collected` what would have been printed. */
export function inJson(flags: SetupOptions, { clients, notes }: Collected): SetupDialogue {
  const tell = (line: string): void => void (notes.includes(line) || notes.push(line));
  const describe = (applied: boolean) => (client: LocalClient, plan: Plan) => {
    clients.push({ name: client.name, applied, files: changesOf(plan) });
    notesOn(client, plan, flags).forEach(tell);
  };
  return {
    ...inTerminal(flags),
    canAsk: () => false,
    tell,
    hookNeeds: tell,
    planned: describe(false),
    applied: describe(true),
    failed: ({ name }, { code, message }) => void clients.push({ name, code, error: message }),
    changeByHand: (lines) => tell(lines.join('\n')),
    addByHand: ({ name }, lines) => void clients.push({ name, applied: false, addByHand: lines.join('\n') }),
    removeByHand: ({ configName }) => tell(`Take mage and swordsman out of ${configName}.`),
  };
}
