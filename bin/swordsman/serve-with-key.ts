// Serving with the key: on stdio, or on a socket.
import { isDigest } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import { absolutePath, commandPath, readSettings } from '../../shared/host/settings.ts';
import { linkUsualSocket } from '../../shared/host/socket.ts';
import { note, say } from '../../shared/host/terminal.ts';
import { type ServeFlags, serveOrList } from '../../shared/mcp/serve-command.ts';
import { createSwordsman } from '../../swordsman/index.ts';
import { serveOnDemand } from '../../swordsman/on-demand.ts';
import { type Serving, serveSocket } from '../../swordsman/socket.ts';
import { ownGate, type PassphraseFlag, passphraseFrom } from './owner.ts';

export type Flags = ServeFlags & PassphraseFlag;

export async function onStdio(flags: Flags): Promise<void> {
  if (flags.passphraseFile === '-') throw new CodedError('bad_usage', "Standard input is the client's. Name a file.");
  const swordsman = createSwordsman(flags);
  if (flags.passphraseFile) await swordsman.unlock(passphraseFrom(flags.passphraseFile));
  await serveOrList(swordsman, flags);
}

function stopOnSignals({ withdraw }: Serving): void {
  // A signing is synchronous, so a signal is only ever handled between two of them.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      withdraw();
      process.exit();
    });
  }
}

/** It has nobody to ask for a passphrase, and offers only what the hook needs. */
async function onDemand(file: string): Promise<void> {
  const { identity } = ownGate().keystore.files;
  stopOnSignals(
    await serveOnDemand(createSwordsman({ toolsets: ['guard'] }), file, [commandPath('swordsman'), identity]),
  );
  process.stdout.on('error', () => {}); // The hook that waits for this line may have gone.
  say(file);
}

/** It tells `sovereign run` when it listens, and lasts only as long as that does. */
async function forSandbox(file: string, flags: Flags & { confined?: string }): Promise<void> {
  if (!process.send || !isDigest(flags.confined))
    throw new CodedError('bad_usage', 'Only "sovereign run" gives --confined.');
  const swordsman = createSwordsman(flags);
  await swordsman.unlock(passphraseFrom(flags.passphraseFile));
  stopOnSignals(await serveSocket(swordsman, file, false));
  process.on('disconnect', () => process.kill(process.pid, 'SIGTERM'));
  process.send('listening');
}

export async function onSocket(
  flags: Flags & { socket: string; shared?: boolean; onDemand?: boolean; confined?: string },
): Promise<void> {
  const file = absolutePath(flags.socket);
  if (flags.onDemand) return onDemand(file);
  if (flags.confined !== undefined) return forSandbox(file, flags);
  const swordsman = createSwordsman(flags);
  await swordsman.unlock(passphraseFrom(flags.passphraseFile));
  stopOnSignals(await serveSocket(swordsman, file, flags.shared ?? false));
  // No other Swordsman has the passphrase, so the hook must find this one wherever it is.
  if (ownGate().keystore.identity().encrypted && (flags.toolsets?.includes('guard') ?? true))
    await linkUsualSocket(readSettings().home, file);
  note(`The Swordsman is serving on ${file}. Clients start "swordsman --connect ${file}".`);
}
