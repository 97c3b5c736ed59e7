// The ways to serve: on stdio, on a socket, or as a keyless relay between the two.

import { isDigest } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import { absolutePath, commandPath, readSettings } from '../../shared/host/settings.ts';
import { fixedSocket, linkUsualSocket } from '../../shared/host/socket.ts';
import { ownService } from '../../shared/host/system.ts';
import { type ServeFlags, serveOrList } from '../../shared/mcp/serve-command.ts';
import { chooseToolsets } from '../../shared/mcp/tool.ts';
import { createSwordsman } from '../index.ts';
import { toolsets as allToolsets } from '../kinds/registry.ts';
import { ownGate, type PassphraseFlag, passphraseFrom } from '../owner/open.ts';
import { serveOnDemand } from './on-demand.ts';
import { relayToSocket } from './relay.ts';
import { type Serving, serveSocket } from './socket.ts';

export interface StdioOptions extends ServeFlags, PassphraseFlag {
  /** Hold no key, and relay to the Swordsman on this socket. */
  connect?: string;
}

export async function serveOnStdio(options: StdioOptions): Promise<void> {
  const socket = options.list ? undefined : (fixedSocket(readSettings().home) ?? options.connect);
  // Only a system install's service lets a client choose toolsets. Any other socket serves those that it was started
  // with.
  const toolsets = socket === ownService()?.toolSocket ? options.toolsets : undefined;
  if (socket !== undefined) {
    chooseToolsets(allToolsets(toolsets), toolsets);
    return relayToSocket(socket, toolsets);
  }
  if (options.passphraseFile === '-') throw new CodedError('bad_usage', "Standard input is the client's. Name a file.");
  const swordsman = createSwordsman(options);
  if (options.passphraseFile) await swordsman.unlock(passphraseFrom(options.passphraseFile));
  await serveOrList(swordsman, options);
}

export interface SocketOptions extends PassphraseFlag {
  socket: string;
  toolsets?: string[];
  shared?: boolean;
  onDemand?: boolean;
  /** The hash of a sandbox's profile. */
  confined?: string;
}

function stopOnSignals({ withdraw }: Serving): void {
  // Signing is synchronous, so a signal can never interrupt it.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      withdraw();
      process.exit();
    });
  }
}

/** Serves for a hook that started this process. It cannot ask for a passphrase, and offers only the hook's tools. */
async function serveHook(file: string): Promise<void> {
  const startedFrom = [commandPath('swordsman'), ownGate().keystore.files.identity];
  stopOnSignals(await serveOnDemand(createSwordsman({ toolsets: ['guard'] }), file, startedFrom));
  process.stdout.on('error', () => {}); // The hook that waits for our first line may have gone.
}

async function serveUnlocked(file: string, options: SocketOptions, shared: boolean): Promise<void> {
  const swordsman = createSwordsman(options);
  await swordsman.unlock(passphraseFrom(options.passphraseFile));
  stopOnSignals(await serveSocket(swordsman, file, shared));
}

/** Serves for `sovereign run`. It tells that parent process when it is listening, and stops when the parent does. */
async function serveSandbox(file: string, options: SocketOptions): Promise<void> {
  if (!process.send || !isDigest(options.confined))
    throw new CodedError('bad_usage', 'Only "sovereign run" gives --confined.');
  await serveUnlocked(file, options, false);
  process.on('disconnect', () => process.kill(process.pid, 'SIGTERM'));
  process.send('listening');
}

async function serveOwner(file: string, options: SocketOptions): Promise<void> {
  await serveUnlocked(file, options, options.shared ?? false);
  // A hook cannot start its own Swordsman without the passphrase, so link the usual socket path to this one.
  if (ownGate().keystore.identity().encrypted && (options.toolsets?.includes('guard') ?? true))
    await linkUsualSocket(readSettings().home, file);
}

const SERVERS = { hook: serveHook, sandbox: serveSandbox, owner: serveOwner };

/** Returns once the socket is listening. The process then serves until it is stopped. */
export async function serveOnSocket(
  options: SocketOptions,
): Promise<{ file: string; startedBy: keyof typeof SERVERS }> {
  const file = absolutePath(options.socket);
  const startedBy = options.onDemand ? 'hook' : options.confined === undefined ? 'owner' : 'sandbox';
  await SERVERS[startedBy](file, options);
  return { file, startedBy };
}
