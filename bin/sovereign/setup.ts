import { type Command, InvalidArgumentError } from 'commander';
import type { ManualClient } from '../../shared/clients/client.ts';
import { CLIENTS, MANUAL_CLIENTS } from '../../shared/clients/index.ts';
import { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { absolutePath } from '../../shared/host/settings.ts';
import { checkSocketPath } from '../../shared/host/socket.ts';
import { note, say, sayOutcome } from '../../shared/host/terminal.ts';
import { redact } from '../../shared/secrets.ts';
import { hasBom } from '../../sovereign/clients/configs.ts';
import { isInstalled, type LocalClient, localClients } from '../../sovereign/clients/machine.ts';
import { SERVERS } from '../../sovereign/clients/servers.ts';
import { applyPlan, ensureKeystore, type SetupListener } from '../../sovereign/setup/apply.ts';
import { type Draft, nameOf } from '../../sovereign/setup/draft.ts';
import { carriedEnv, entryFor, type PlanOptions, planRemoval, planSetup } from '../../sovereign/setup/plan.ts';
import { canAsk, confirm } from './confirm.ts';

interface Flags extends PlanOptions {
  client?: string[];
  print?: boolean;
  remove?: boolean;
  yes?: boolean;
}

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

const SAY_STEPS: SetupListener = {
  madeKey: (did, keystore) => note(`Made your key, ${did}, in ${keystore}. Back it up with "swordsman export FILE".`),
  foundEncryptedSeed: () =>
    note('Your seed is encrypted. Start "swordsman serve --socket PATH", and run setup again with --socket PATH.'),
  wrote: (file, backup) => sayOutcome(true, `Wrote ${file}${backup ? `. The old one is ${backup}` : ''}`),
};

async function setUpByHand({ title, configName, snippet }: ManualClient, flags: Flags): Promise<void> {
  if (flags.remove) return say(`Take mage and swordsman out of ${configName}, and restart ${title}.`);
  if (!flags.print) await ensureKeystore({ socket: flags.socket, home: carriedEnv().AGENTPRIVACY_HOME }, SAY_STEPS);
  say(`# Add this to ${configName}, and restart ${title}.`);
  for (const line of snippet(SERVERS.map((server) => [server, entryFor(server, flags)]))) say(line);
}

/** Returns whether it wrote anything. */
async function setUp(client: LocalClient, flags: Flags, agrees: () => Promise<boolean>): Promise<boolean> {
  const plan = await (flags.remove ? planRemoval(client) : planSetup(client, flags));
  const { drafts, failure } = plan;
  if (failure && drafts.length === 0) throw failure;
  say(`${client.title}${drafts.length > 0 ? '' : ': nothing to change.'}`);
  drafts.forEach(sayDraft);
  if (flags.hook && !flags.remove && !client.hook)
    say('  Setup has no hook for it. "sovereign proxy" guards its servers.');
  if (flags.print || (drafts.length > 0 && !(await agrees()))) return false;
  await applyPlan(plan, SAY_STEPS);
  const nextStep = client.hook?.settings.nextStep;
  if (flags.hook && !flags.remove && nextStep) say(`  ${nextStep}`);
  if (failure) throw failure;
  return drafts.length > 0;
}

async function run(given: Flags): Promise<void> {
  if (given.socket === '') throw new CodedError('bad_usage', '--socket must not be empty. Give its path.');
  const flags = { ...given, socket: given.socket && absolutePath(given.socket) };
  if (flags.socket) checkSocketPath(flags.socket);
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
  if (wrote)
    say(`Restart the client. ${flags.remove ? 'Your keystore is kept.' : '"sovereign doctor" checks it all.'}`);
}

export function register(program: Command): void {
  program
    .command('setup')
    .description('make your key, and give your MCP clients the two servers')
    .option('--client <NAME>', `${NAMES.join(', ')}; repeat it for several`, addClient)
    .option('--hook', 'also have each call judged before it runs')
    .option('--socket <PATH>', 'use the Swordsman on this socket')
    .option('--print', 'show the change, and write nothing')
    .option('--remove', 'take the servers and the hook out again; the keystore stays')
    .option('--yes', 'change every client that is found, without asking')
    .action(run);
}
