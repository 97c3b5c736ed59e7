import { type Command, InvalidArgumentError } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { absolutePath } from '../../shared/host/settings.ts';
import { checkSocketPath } from '../../shared/host/socket.ts';
import { note, say, sayOutcome } from '../../shared/host/terminal.ts';
import { isObject } from '../../shared/json.ts';
import { redact } from '../../shared/secrets.ts';
import { clientsHere, hasBom, isInstalled } from '../clients/configs.ts';
import { CLIENTS, type Client } from '../clients/places.ts';
import { SERVERS } from '../clients/servers.ts';
import { canAsk, confirm } from '../confirm.ts';
import { askSwordsman, errorIn } from '../swordsman/commands.ts';
import { type Draft, nameOf, save } from './draft.ts';
import { carriedEnv, entryFor, planRemoval, planSetup, type Signer, type Wishes } from './plan.ts';

interface Flags extends Wishes {
  client?: string[];
  print?: boolean;
  remove?: boolean;
  yes?: boolean;
}

const NAMES = [...CLIENTS, 'librechat'];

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

function sayLibreChat(flags: Flags): void {
  say('# Add this to librechat.yaml, and restart LibreChat.');
  say('mcpServers:');
  for (const server of SERVERS) {
    say(`  ${server}:`);
    const entry = { type: 'stdio', ...entryFor(server, flags), serverInstructions: true };
    for (const [name, value] of Object.entries(entry)) say(`    ${name}: ${JSON.stringify(value)}`);
  }
}

/** Behind a socket, the keystore is the business of whoever serves it. */
async function ensureKeystore({ socket, home }: Signer): Promise<void> {
  if (socket) return;
  const env = { AGENTPRIVACY_HOME: home };
  const status = await askSwordsman(['status'], env);
  if (status.code === 'no_identity') {
    const made = await askSwordsman(['init'], env);
    if (!isObject(made.identity)) throw errorIn(made);
    note(`Made your key, ${made.identity.did}, in ${made.keystore}. Back it up with "swordsman export FILE".`);
  } else if (!status.ok) {
    throw errorIn(status);
  } else if (isObject(status.identity) && status.identity.encrypted) {
    note('Your seed is encrypted. Start "swordsman serve --socket PATH", and run setup again with --socket PATH.');
  }
}

/** Returns whether it wrote anything. */
async function setUp(client: Client, flags: Flags, agrees: () => Promise<boolean>): Promise<boolean> {
  const { drafts, signer, failure } = await (flags.remove ? planRemoval(client) : planSetup(client, flags));
  if (failure && drafts.length === 0) throw failure;
  say(`${client.title}${drafts.length > 0 ? '' : ': nothing to change.'}`);
  drafts.forEach(sayDraft);
  if (flags.hook && !flags.remove && !client.hooks)
    say('  Setup has no hook for it. "sovereign proxy" guards its servers.');
  if (flags.print || (drafts.length > 0 && !(await agrees()))) return false;
  // First, because a hook with no Swordsman to ask would deny every call.
  if (signer) await ensureKeystore(signer);
  for (const draft of drafts) {
    const backup = save(draft);
    sayOutcome(true, `Wrote ${draft.file}${backup ? `. The old one is ${backup}` : ''}`);
  }
  if (flags.hook && client.name === 'codex' && signer)
    say('  Codex skips a hook until you trust it: type /hooks there.');
  if (failure) throw failure;
  return drafts.length > 0;
}

async function run(given: Flags): Promise<void> {
  if (given.socket === '') throw new CodedError('bad_usage', '--socket must not be empty. Give its path.');
  const flags = { ...given, socket: given.socket && absolutePath(given.socket) };
  if (flags.socket) checkSocketPath(flags.socket);
  const named = flags.client;
  const clients = Object.values(clientsHere()).filter((client) => named?.includes(client.name) ?? isInstalled(client));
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
  if (named?.includes('librechat') && flags.remove) {
    say('Take mage and swordsman out of librechat.yaml, and restart LibreChat.');
  } else if (named?.includes('librechat')) {
    if (!flags.print) await ensureKeystore({ ...flags, home: carriedEnv().AGENTPRIVACY_HOME });
    sayLibreChat(flags);
  }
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
