// Turns recording on when the hook is installed, because calls are recorded only if the owner's policy says so.
import { askSwordsman, errorIn } from '../swordsman/commands.ts';
import type { SwordsmanChoice } from './hook.ts';

const TURN_ON = ['policy', 'set', 'recordCalls', 'true'];

/** Returns what to tell the owner. The hook guards calls whether or not this succeeds. */
export async function startRecording({ socket, home }: SwordsmanChoice): Promise<string> {
  const byHand = `"sovereign ${TURN_ON.join(' ')}"`;
  if (socket) return `To have calls recorded, run ${byHand} as the user who serves the socket.`;
  const answer = await askSwordsman(TURN_ON, { env: { AGENTPRIVACY_HOME: home } });
  if (!answer.ok) return `Recording could not be turned on [${errorIn(answer).code}]. Run ${byHand}.`;
  return 'Recording is on. Calls and your projects\' files are saved on this machine, encrypted. "sovereign forget" erases them.';
}
