// Only a recorded call shows that a client really runs its hook.
import type { ServerEntry } from '../../guard/config/servers.ts';
import { listIn, objectIn } from '../../shared/json.ts';
import type { LocalClient } from '../clients/machine.ts';
import { socketOf } from '../clients/servers.ts';
import { askSwordsman, runSwordsman } from '../swordsman/commands.ts';
import { type Check, fine, installAdvice, warning } from './check.ts';
import { settingsOf } from './servers.ts';

/** `swordsman` is the client's entry for it, which the hook follows. */
export async function checkLastCall({ name, title }: LocalClient, swordsman: ServerEntry): Promise<Check[]> {
  const subject = `${title}, last call`;
  const command = ['calls', '--client', name, '--limit', '1'];
  const fix = `Run "swordsman ${command.join(' ')}" in a terminal, as the user who holds the key.`;
  if (socketOf(swordsman.argv)) return [warning(subject, 'It is behind a socket, and was not looked up.', fix)];

  const env = settingsOf(swordsman);
  const { calls } = objectIn((await runSwordsman(command, { env })).body);
  if (!calls) return [warning(subject, 'The calls could not be read.', fix)];
  const { at, seq } = objectIn(listIn(calls)[0]);
  if (typeof at === 'string') {
    // Sweden's form is 2026-01-31 14:00:00.
    const time = new Date(at).toLocaleString('sv');
    if (seq === null) return [warning(subject, `At ${time} it was denied, because it could not be checked.`, fix)];
    return [fine(subject, `It was recorded at ${time}.`)];
  }
  const { policy } = await askSwordsman(['status'], env);
  // Why the policy cannot be read is the keystore's check to report.
  if (!policy) return [];
  if (objectIn(policy).recordCalls) {
    return [fine(subject, 'None yet. If that is still so after the client has used a tool, it does not run the hook.')];
  }
  return [warning(subject, 'Calls are not being recorded.', installAdvice({ name }))];
}
