import { execaNode } from 'execa';
import { CodedError } from '../shared/errors.ts';
import { commandPath, type Environment } from '../shared/host/settings.ts';
import { isObject, type JsonObject, tryJson } from '../shared/json.ts';

/** Runs one of the owner's commands with these variables added, and returns its JSON, be that a result or an error. */
export async function askSwordsman(command: 'init' | 'status' | 'verify', env: Environment): Promise<JsonObject> {
  const options = { env, reject: false, stdin: 'ignore', ipc: false, nodeOptions: [] } as const;
  const answer = tryJson((await execaNode(commandPath('swordsman'), [command, '--json'], options)).stdout);
  if (isObject(answer)) return answer;
  throw new CodedError('server_failed', `"swordsman ${command}" gave no answer. Run it to see why.`);
}

/** What went wrong, in any of the Swordsman's answers. */
export function faultIn(answer: JsonObject): string {
  return String(answer.refused ?? answer.error ?? answer.why);
}
