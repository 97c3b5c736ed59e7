// Runs the owner's `swordsman` commands. Only that program opens the keystore.
import { execa } from 'execa';
import { CodedError } from '../../shared/errors.ts';
import { commandPath, type Environment } from '../../shared/host/settings.ts';
import { isObject, type JsonObject, tryJson } from '../../shared/json.ts';

export interface RunOptions {
  /** Added to this process's variables. */
  env?: Environment;
  /** Give it `env` and no other variable. */
  isolated?: boolean;
  /** Share our terminal, so that it can ask for a passphrase which never enters this process. */
  interactive?: boolean;
}

/** `body` is the JSON that it printed, be that a result or an error. */
export async function runSwordsman(
  args: string[],
  { env, isolated, interactive }: RunOptions,
): Promise<{ failed: boolean; body: JsonObject | undefined }> {
  const { stdout, failed } = await execa(process.execPath, [commandPath('swordsman'), ...args, '--json'], {
    env,
    extendEnv: !isolated,
    stdin: interactive ? 'inherit' : 'ignore',
    stderr: interactive ? 'inherit' : 'ignore',
    reject: false,
  });
  const body = tryJson(stdout);
  return { failed, body: isObject(body) ? body : undefined };
}

/** A command's result or error. It throws only if there is neither. */
export async function askSwordsman(args: string[], env: Environment): Promise<JsonObject> {
  const { body } = await runSwordsman(args, { env });
  if (body) return body;
  throw new CodedError('server_failed', `"swordsman ${args[0]}" gave no answer. Run it to see why.`);
}

/** What went wrong, in any of the Swordsman's answers. */
export function errorIn(body: JsonObject): CodedError {
  return new CodedError(String(body.code), String(body.refused ?? body.error ?? body.why));
}
