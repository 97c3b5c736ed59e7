// Codex skips, without a word, a hook that its user has not trusted or that has changed since. Only Codex knows how it
// hashes a hook, so it is asked.
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { execa } from 'execa';
import { type JsonObject, listIn, objectIn, tryJson } from '../../shared/json.ts';
import { readConfig } from '../clients/configs.ts';
import type { InstalledHook } from '../clients/hooks.ts';
import type { LocalHookClient } from '../clients/machine.ts';
import { type Check, problem, warning } from './check.ts';

const PATIENCE_MS = 30_000;
const TRUST = 'Start Codex, type /hooks, and trust and turn on each of our hooks.';

const FAULTS: Record<string, string> = {
  untrusted: 'you have not trusted it',
  modified: 'it has changed since you trusted it',
  disabled: 'it is turned off',
  unlisted: 'it did not load',
};

/** Every hook that Codex has for this folder. Undefined if there is no `codex` that answers. */
async function askCodex(): Promise<JsonObject[] | undefined> {
  const codex = execa('codex', ['app-server'], { reject: false, stderr: 'ignore', timeout: PATIENCE_MS });
  const send = (message: object): boolean => codex.stdin.write(`${JSON.stringify(message)}\n`);
  const lines = readline.createInterface({ input: codex.stdout });
  let hooks: JsonObject[] | undefined;
  lines.on('line', (line) => {
    const { id, result } = objectIn(tryJson(line));
    if (id === 'start') send({ id: 'list', method: 'hooks/list', params: { cwds: [process.cwd()] } });
    if (id !== 'list') return;
    const [folder] = listIn(objectIn(result).data);
    hooks = folder === undefined ? undefined : listIn(objectIn(folder).hooks).map(objectIn);
    codex.stdin.end();
  });
  send({ id: 'start', method: 'initialize', params: { clientInfo: { name: 'sovereign-doctor', version: '1' } } });
  await codex;
  return hooks;
}

/** How Codex's key for a handler ends, after the file's path: `hooks.json:pre_tool_use:0:0`. */
function keyEnding({ event, path: way }: InstalledHook): string {
  const name = event.replace(/(?<!^)[A-Z]/g, '_$&').toLowerCase();
  return ['hooks.json', name, ...way.filter((step) => typeof step === 'number')].join(':');
}

/** What config.toml shows, which is all but whether the hook has changed. */
function recordedStatus(states: JsonObject, key: string): string | undefined {
  const { enabled, trusted_hash } = objectIn(states[key]);
  return enabled === false ? 'disabled' : trusted_hash ? undefined : 'untrusted';
}

function listedStatus(listed: JsonObject[], key: string): unknown {
  const hook = listed.find((candidate) => candidate.key === key);
  return !hook ? 'unlisted' : hook.enabled === false ? 'disabled' : hook.trustStatus;
}

export async function checkCodexTrust(
  subject: string,
  client: LocalHookClient,
  hooks: InstalledHook[],
): Promise<Check[]> {
  const listed = await askCodex();
  const states = objectIn(objectIn((await readConfig(client.config)).value.hooks).state);
  // Codex resolves links in its own folder's path.
  const folder = path.join(fs.realpathSync(client.folder), path.sep);
  const found = hooks.flatMap((hook) => {
    const key = folder + keyEnding(hook);
    const fault = FAULTS[String(listed ? listedStatus(listed, key) : recordedStatus(states, key))];
    return fault ? [{ event: hook.event, fault }] : [];
  });
  const checks = [...new Set(found.map(({ fault }) => fault))].map((fault) => {
    const events = new Set(found.filter((hook) => hook.fault === fault).map(({ event }) => event));
    const fix =
      fault === FAULTS.unlisted ? `Start Codex, type /hooks, and mend what it reports in ${client.hooks}.` : TRUST;
    return problem(subject, `Codex skips it for ${[...events].join(', ')}, because ${fault}.`, fix);
  });
  if (listed || checks.length > 0) return checks;
  const detail = 'It was trusted once. No "codex" command answered, so whether it has changed since is not known.';
  return [warning(subject, detail, 'Type /hooks in Codex to see, or put "codex" on the PATH.')];
}
