// Whether the witnesses have been shown the ledger. Nothing pushes by itself where no hook, proxy or sandbox runs.
import { homeFrom } from '../../shared/host/home.ts';
import type { Environment } from '../../shared/host/settings.ts';
import { witnessesBehind } from '../witness/behind.ts';
import { type Check, fine, warning } from './check.ts';

/** A witness is always a little behind while an agent works. */
const GRACE_MS = 60 * 60_000;

const PUSH =
  'Run "sovereign witness push". If no hook pushes for you, schedule "sovereign witness push --unattended", as ' +
  'docs/reference/witnesses.md describes.';

export function checkWitnessesBehind(env: Environment): Check[] {
  return witnessesBehind(homeFrom({ ...process.env, ...env }.AGENTPRIVACY_HOME)).map(({ name, at }) => {
    const subject = `Witness ${name}`;
    if (!at) return warning(subject, 'It is behind: it has never taken a checkpoint.', PUSH);
    const detail = `It is behind: the ledger has grown since it took a checkpoint at ${at}.`;
    return Date.now() - Date.parse(at) < GRACE_MS ? fine(subject, detail) : warning(subject, detail, PUSH);
  });
}
