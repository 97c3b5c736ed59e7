// Runs the owner's `swordsman` commands. Each is a process of its own, and never a tool on a socket that an agent can reach.
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { CodedError } from '../../shared/errors.ts';
import type { Environment } from '../../shared/host/settings.ts';
import { isObject, type JsonObject, tryJson } from '../../shared/json.ts';
import { startSwordsman } from './start.ts';

export interface CommandOptions {
  /** Added to this process's variables. */
  env?: Environment;
  /** Give it `env` and no other variable. */
  isolated?: boolean;
  /** Share our terminal, so that it can ask for a passphrase which never enters this process. */
  interactive?: boolean;
  /** Ends the command early. */
  signal?: AbortSignal | undefined;
}

/** Returns the JSON that the command printed, be that a result or an error. Throws `server_failed` if there is none. */
export async function askSwordsman(
  args: string[],
  { env, isolated, interactive, signal }: CommandOptions = {},
): Promise<JsonObject> {
  const terminal = interactive ? 'inherit' : 'ignore';
  const child = startSwordsman([...args, '--json'], {
    env: { ...(!isolated && process.env), ...env },
    stdio: [terminal, 'pipe', terminal],
    windowsHide: !interactive,
    signal,
  });
  const stop = (): void => void child.kill();
  process.once('exit', stop);
  const [printed] = await Promise.all([text(child.stdout as Readable), once(child, 'close')]).catch(() => ['']);
  process.off('exit', stop);
  const answer = tryJson(printed);
  if (isObject(answer)) return answer;
  throw new CodedError('server_failed', `"swordsman ${args[0]}" gave no answer. Run it to see why.`);
}

/** Whether a command's answer is an error, a refusal or a "no". */
export const isFailure = ({ ok, code }: JsonObject): boolean => ok === false || typeof code === 'string';

/** What went wrong, in any of the Swordsman's answers. */
export function errorIn(body: JsonObject): CodedError {
  return new CodedError(String(body.code), String(body.refused ?? body.error ?? body.why));
}
