import { type Command, InvalidArgumentError, Option } from 'commander';
import { SOCKET_FLAG } from '../../shared/host/command.ts';
import { canAsk, confirm } from '../../shared/host/confirm.ts';
import { note, say, sayCaution, sayOutcome } from '../../shared/host/terminal.ts';
import { TOOLSETS_FLAG } from '../../shared/mcp/serve-command.ts';
import { redact } from '../../shared/secrets/issuers.ts';
import { counted, withCommas } from '../../shared/text.ts';
import { hasBom } from '../../sovereign/clients/configs.ts';
import type { LocalClient } from '../../sovereign/clients/machine.ts';
import { type Draft, nameOf } from '../../sovereign/setup/draft.ts';
import type { Plan } from '../../sovereign/setup/plan.ts';
import { CLIENT_CHOICES, type SetupDialogue, type SetupOptions, setUp } from '../../sovereign/setup/setup.ts';
import type { ToolsetCost } from '../../sovereign/setup/toolsets.ts';

/** The usual rule of thumb. Each model counts in its own way. */
const BYTES_PER_TOKEN = 4;

function addClient(name: string, earlier: string[] = []): string[] {
  if (CLIENT_CHOICES.includes(name.toLowerCase())) return [...earlier, name.toLowerCase()];
  throw new InvalidArgumentError(`Give one of ${CLIENT_CHOICES.join(', ')}.`);
}

/** Shows our own edits, and never the lines around them, which may hold others' secrets. */
function sayDraft(draft: Draft): void {
  say(`  ${draft.file}${draft.bytes ? '' : ' (new)'}`);
  if (hasBom(draft)) say('    - the byte order mark, which some clients cannot read');
  for (const { path, value } of draft.edits) {
    say(value === undefined ? `    - ${nameOf(path)}` : `    + ${nameOf(path)} = ${redact(JSON.stringify(value))}`);
  }
}

function sayCost(cost: ToolsetCost[]): void {
  const total = (member: 'tools' | 'bytes'): number => cost.reduce((sum, toolset) => sum + toolset[member], 0);
  const size = (bytes: number): string => `${(bytes / 1000).toFixed(1)} KB`;
  const tokens = withCommas(Math.round(total('bytes') / BYTES_PER_TOKEN / 100) * 100);
  const all = `${counted(total('tools'), 'tool')} can add ${size(total('bytes'))}, about ${tokens} tokens,`;
  say(`  ${all} to each request. --toolsets chooses among them:`);
  say(`    ${cost.map(({ name, bytes }) => `${name} ${size(bytes)}`).join(', ')}`);
}

function sayPlan({ title, hook }: LocalClient, plan: Plan, flags: SetupOptions): void {
  const { drafts, plugin, cost, swordsman } = plan;
  say(`${title}${drafts.length > 0 || plugin ? '' : ': nothing to change.'}`);
  drafts.forEach(sayDraft);
  if (plugin) {
    say(`  ${plugin.file}${plugin.bytes ? '' : ' (new)'}`);
    say(`    ${plugin.text ? '+' : '-'} the plugin that runs the hook`);
  }
  if (cost) sayCost(cost);
  if (swordsman?.socket && (flags.toolsets || flags.bake))
    say('  The Swordsman on the socket keeps the toolsets and the bake that "swordsman serve" was given.');
  if (plan.storeUnknown)
    say("  No Swordsman on the socket said where it publishes. If it is another user's, start it and run setup again.");
  if (plan.hookNote) say(`  ${plan.hookNote}`);
  if (flags.hook && !flags.remove && !hook) say('  Setup has no hook for it. "sovereign proxy" guards its servers.');
}

const inTerminal = (flags: SetupOptions): SetupDialogue => ({
  canAsk,
  planned: (client, plan) => sayPlan(client, plan, flags),
  confirmPlan: () => confirm('  Make this change?'),
  madeKey: (did, keystore) =>
    note(`Made your key, ${did}, in ${keystore}. Back it up with "sovereign key export FILE".`),
  foundEncryptedSeed: () =>
    note('Your seed is encrypted. Start "swordsman serve --socket PATH", and run setup again with --socket PATH.'),
  wrote: (file, backup) => sayOutcome(true, `Wrote ${file}${backup ? `. The old one is ${backup}` : ''}`),
  deleted: (file) => sayOutcome(true, `Deleted ${file}`),
  recording: (outcome) => say(`  ${outcome}`),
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
  confirmRecovery: (file) => confirm(`A recovery key lets you replace a stolen key. Make one now, in ${file}?`),
  madeRecovery(file) {
    sayOutcome(true, `Wrote ${file}.`);
    say('Move it off this machine, and keep its passphrase apart from it. Neither can be replaced.');
  },
  noRecovery(error) {
    if (error) note(error.message);
    note('A recovery key lets you replace a stolen key. Make one with "sovereign key recovery --out FILE".');
  },
});

async function run(flags: SetupOptions): Promise<void> {
  const { ok, changed } = await setUp(flags, inTerminal(flags));
  if (changed)
    say(`Restart the client. ${flags.remove ? 'Your keystore is kept.' : '"sovereign doctor" checks it all.'}`);
  if (!ok) process.exitCode = 1;
}

export function register(program: Command): void {
  program
    .command('setup')
    .description('make your key, and give your MCP clients the two servers')
    .option('--client <NAME>', `${CLIENT_CHOICES.join(', ')}; repeat it for several`, addClient)
    .option('--hook', 'also have each call judged before it runs')
    .addOption(
      new Option('--hook-command', 'the same, but always with a process for each call').implies({ hook: true }),
    )
    .option(...SOCKET_FLAG)
    .option(...TOOLSETS_FLAG)
    .option('--bake <DIR>', 'have both servers use this bake, and not the manual')
    .addOption(new Option('--dry-run', 'show what it would do, and do nothing').implies({ print: true }))
    .option('--print', 'the same as --dry-run')
    .option('--remove', 'take the servers and the hook out again; the keystore stays')
    .option('--yes', 'change every client that is found, without asking')
    .action(run);
}
