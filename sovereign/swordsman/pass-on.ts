// Hands one of the owner's commands to `swordsman`, with our terminal. A passphrase never enters this process.
import { once } from 'node:events';
import { TYPED_AS } from '../../shared/owner-commands.ts';
import { startSwordsman } from './start.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs `swordsman` with `args`, and exits with the same code or signal. `typed` is what followed `sovereign`. */
export async function passOn(typed: string, args: string[]): Promise<void> {
  const child = startSwordsman(args, { stdio: 'inherit', env: { ...process.env, [TYPED_AS]: typed } });
  const forward = (signal: NodeJS.Signals): void => void child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, forward);
  const [code, endedBy] = await once(child, 'exit');
  for (const signal of SIGNALS) process.off(signal, forward);
  if (endedBy) process.kill(process.pid, endedBy);
  process.exitCode = code ?? 1;
}
