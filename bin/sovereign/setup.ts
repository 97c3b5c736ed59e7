import { type Command, InvalidArgumentError, Option } from 'commander';
import { guideAt } from '../../bake/guide.ts';
import type { ManualClient } from '../../shared/clients/client.ts';
import { CLIENTS, MANUAL_CLIENTS } from '../../shared/clients/index.ts';
import { CodedError } from '../../shared/errors.ts';
import { SOCKET_FLAG } from '../../shared/host/command.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { absolutePath } from '../../shared/host/settings.ts';
import { checkSocketPath } from '../../shared/host/socket.ts';
import { note, say, sayCaution, sayOutcome } from '../../shared/host/terminal.ts';
import { TOOLSETS_FLAG } from '../../shared/mcp/serve-command.ts';
import { redact } from '../../shared/secrets.ts';
import { counted, withCommas } from '../../shared/text.ts';
import { hasBom } from '../../sovereign/clients/configs.ts';
import { isInstalled, type LocalClient, localClients } from '../../sovereign/clients/machine.ts';
import { SERVERS } from '../../sovereign/clients/servers.ts';
import { applyPlan, ensureKeystore, type SetupListener } from '../../sovereign/setup/apply.ts';
import { type Draft, nameOf } from '../../sovereign/setup/draft.ts';
import {
  carriedEnv,
  entryFor,
  type Plan,
  type PlanOptions,
  planRemoval,
  planSetup,
} from '../../sovereign/setup/plan.ts';
import { startRecording } from '../../sovereign/setup/recording.ts';
import type { ToolsetCost } from '../../sovereign/setup/toolsets.ts';
import { canAsk, confirm } from './confirm.ts';
import { offerRecovery } from './offer-recovery.ts';

interface Flags extends PlanOptions {
  client?: string[];
  print?: boolean;
  remove?: boolean;
  yes?: boolean;
}

/** The usual rule of thumb. Each model counts in its own way. */
const BYTES_PER_TOKEN = 4;

const NAMES = [...CLIENTS, ...MANUAL_CLIENTS].map(({ name }) => name);

function addClient(name: string, earlier: string[] = []): string[] {
  if (NAMES.includes(name.toLowerCase())) return [...earlier, name.toLowerCase()];
  throw new InvalidArgumentError(`Give one of ${NAMES.join(', ')}.`);
}

/** Shows our own edits, and never the lines around them, which may hold others' secrets. */
function sayDraft(draft: Draft): void {
  say(`  ${draft.file}${draft.bytes ? '' : ' (new)'}`);
  if (hasBom(draft)) say('    - the byte order mark, which some clients cannot read');
  for (const { path, value } of draft.edits) {
    say(value === undefined ? `    - ${nameOf(path)}` : `    + ${nameOf(path)} = ${redact(JSON.stringify(value))}`);
  }
}

/** The keystore that this run made, if it made one. */
let newKeystore: string | undefined;

const SAY_STEPS: SetupListener = {
  madeKey(did, keystore) {
    newKeystore = keystore;
    note(`Made your key, ${did}, in ${keystore}. Back it up with "swordsman export FILE".`);
  },
  foundEncryptedSeed: () =>
    note('Your seed is encrypted. Start "swordsman serve --socket PATH", and run setup again with --socket PATH.'),
  wrote: (file, backup) => sayOutcome(true, `Wrote ${file}${backup ? `. The old one is ${backup}` : ''}`),
  deleted: (file) => sayOutcome(true, `Deleted ${file}`),
};

async function setUpByHand({ title, configName, snippet }: ManualClient, flags: Flags): Promise<void> {
  if (flags.remove) return say(`Take mage and swordsman out of ${configName}, and restart ${title}.`);
  const { socket, bake } = flags;
  if (!flags.print) await ensureKeystore({ socket, bake, home: carriedEnv().AGENTPRIVACY_HOME }, SAY_STEPS);
  say(`# Add this to ${configName}, and restart ${title}.`);
  for (const line of snippet(SERVERS.map((server) => [server, entryFor(server, flags)]))) say(line);
}

function sayPlan({ title }: LocalClient, { drafts, plugin }: Plan): void {
  say(`${title}${drafts.length > 0 || plugin ? '' : ': nothing to change.'}`);
  drafts.forEach(sayDraft);
  if (!plugin) return;
  say(`  ${plugin.file}${plugin.bytes ? '' : ' (new)'}`);
  say(`    ${plugin.text ? '+' : '-'} the plugin that runs the hook`);
}

function sayCost(cost: ToolsetCost[]): void {
  const total = (member: 'tools' | 'bytes'): number => cost.reduce((sum, toolset) => sum + toolset[member], 0);
  const size = (bytes: number): string => `${(bytes / 1000).toFixed(1)} KB`;
  const tokens = withCommas(Math.round(total('bytes') / BYTES_PER_TOKEN / 100) * 100);
  const all = `${counted(total('tools'), 'tool')} can add ${size(total('bytes'))}, about ${tokens} tokens,`;
  say(`  ${all} to each request. --toolsets chooses among them:`);
  say(`    ${cost.map(({ name, bytes }) => `${name} ${size(bytes)}`).join(', ')}`);
}

/** Returns whether it wrote anything. */
async function setUp(client: LocalClient, flags: Flags, agrees: () => Promise<boolean>): Promise<boolean> {
  const plan = await (flags.remove ? planRemoval(client) : planSetup(client, flags));
  const { failure, cost, swordsman } = plan;
  const changes = plan.drafts.length > 0 || plan.plugin !== undefined;
  if (failure && !changes) throw failure;
  sayPlan(client, plan);
  if (cost) sayCost(cost);
  if (swordsman?.socket && (flags.toolsets || flags.bake))
    say('  The Swordsman on the socket keeps the toolsets and the bake that "swordsman serve" was given.');
  if (plan.storeUnknown)
    say("  No Swordsman on the socket said where it publishes. If it is another user's, start it and run setup again.");
  if (plan.hookNote) say(`  ${plan.hookNote}`);
  if (flags.hook && !flags.remove && !client.hook)
    say('  Setup has no hook for it. "sovereign proxy" guards its servers.');
  if (flags.print || (changes && !(await agrees()))) return false;
  await applyPlan(plan, SAY_STEPS);
  if (flags.hook && client.hook && swordsman) say(`  ${await startRecording(swordsman)}`);
  const nextStep = client.hook?.settings.nextStep;
  if (nextStep && plan.changesHook) sayCaution(nextStep);
  if (failure) throw failure;
  return changes;
}

/** Wrong flags are refused before any client is changed. */
function checked(given: Flags): Flags {
  for (const name of ['socket', 'bake'] as const) {
    if (given[name] === '') throw new CodedError('bad_usage', `--${name} must not be empty. Give its path.`);
  }
  const [socket, bake] = [given.socket, given.bake].map((written) => written && absolutePath(written));
  if (socket) checkSocketPath(socket);
  if (bake) guideAt(bake)();
  const flags = { ...given, socket, bake };
  for (const server of SERVERS) entryFor(server, flags);
  return flags;
}

async function run(given: Flags): Promise<void> {
  const flags = checked(given);
  const named = flags.client;
  const clients = localClients().filter((client) => named?.includes(client.name) ?? isInstalled(client));
  if (!named && clients.length === 0) {
    throw new CodedError('no_client', `No client was found. Name one with --client: ${NAMES.join(', ')}.`);
  }

  let [wrote, unasked] = [false, false];
  async function agrees(): Promise<boolean> {
    if (named || flags.yes) return true;
    unasked = !canAsk();
    return !unasked && confirm('  Make this change?');
  }
  for (const client of clients) {
    try {
      if (await setUp(client, flags, agrees)) wrote = true;
    } catch (error) {
      const { message, code } = asCodedError(error);
      note(`sovereign: ${client.title}: ${message} [${code}]`);
      process.exitCode = 1;
    }
  }
  for (const client of MANUAL_CLIENTS) if (named?.includes(client.name)) await setUpByHand(client, flags);
  if (unasked) {
    throw new CodedError(
      'bad_usage',
      'There is no terminal to ask in, so no config was changed. Add --yes or --client NAME.',
    );
  }
  if (newKeystore) await offerRecovery(newKeystore, !named && !flags.yes);
  if (wrote)
    say(`Restart the client. ${flags.remove ? 'Your keystore is kept.' : '"sovereign doctor" checks it all.'}`);
}

export function register(program: Command): void {
  program
    .command('setup')
    .description('make your key, and give your MCP clients the two servers')
    .option('--client <NAME>', `${NAMES.join(', ')}; repeat it for several`, addClient)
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
