// Codex silently skips a hook that its user has not trusted, or that has changed since. Only Codex knows how it hashes
// a hook, so doctor asks Codex itself.
import { type JsonObject, listIn, objectIn } from '../json.ts';
import type { HandlerPlace, TrustFault, TrustInquiry } from './client.ts';

const TRUST = 'Start Codex, type /hooks, and trust and turn on each of our hooks.';

const FAULTS: Record<string, string> = {
  untrusted: 'you have not trusted it',
  modified: 'it has changed since you trusted it',
  disabled: 'it is turned off',
  unlisted: 'it did not load',
};

/** Every hook that Codex has for this folder. Undefined if there is no `codex` that answers. */
async function listHooks({ ask, cwd }: TrustInquiry): Promise<JsonObject[] | undefined> {
  const result = await ask(
    ['codex', 'app-server'],
    [
      { method: 'initialize', params: { clientInfo: { name: 'sovereign-doctor', version: '1' } } },
      { method: 'hooks/list', params: { cwds: [cwd] } },
    ],
  );
  const [folder] = listIn(objectIn(result).data);
  return folder === undefined ? undefined : listIn(objectIn(folder).hooks).map(objectIn);
}

/** Codex's key for a handler, such as `/home/me/.codex/hooks.json:pre_tool_use:0:0`. */
export function trustKey(file: string, { event, path }: HandlerPlace): string {
  const name = event.replace(/(?<!^)[A-Z]/g, '_$&').toLowerCase();
  return [file, name, ...path.filter((step) => typeof step === 'number')].join(':');
}

/** A handler's status according to config.toml. That file cannot show whether the hook has changed. */
function recordedStatus(states: JsonObject, key: string): string | undefined {
  const { enabled, trusted_hash } = objectIn(states[key]);
  return enabled === false ? 'disabled' : trusted_hash ? undefined : 'untrusted';
}

function listedStatus(listed: JsonObject[], key: string): unknown {
  const hook = listed.find((candidate) => candidate.key === key);
  return !hook ? 'unlisted' : hook.enabled === false ? 'disabled' : hook.trustStatus;
}

export async function faultsInTrust(inquiry: TrustInquiry): Promise<TrustFault[]> {
  const { handlers, hooksFile, realHooksFile, config } = inquiry;
  const listed = await listHooks(inquiry);
  const states = objectIn(objectIn(config.hooks).state);
  const found = handlers.flatMap((hook) => {
    // Codex resolves links in its own folder's path.
    const key = trustKey(realHooksFile, hook);
    const fault = FAULTS[String(listed ? listedStatus(listed, key) : recordedStatus(states, key))];
    return fault ? [{ event: hook.event, fault }] : [];
  });
  const faults = [...new Set(found.map(({ fault }) => fault))].map((fault) => {
    const events = new Set(found.filter((hook) => hook.fault === fault).map(({ event }) => event));
    const fix =
      fault === FAULTS.unlisted ? `Start Codex, type /hooks, and mend what it reports in ${hooksFile}.` : TRUST;
    return { detail: `Codex skips it for ${[...events].join(', ')}, because ${fault}.`, fix };
  });
  if (listed || faults.length > 0) return faults;
  const detail = 'It was trusted once. No "codex" command answered, so whether it has changed since is not known.';
  return [{ detail, fix: 'Type /hooks in Codex to see, or put "codex" on the PATH.', isUncertain: true }];
}
