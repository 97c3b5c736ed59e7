// Checks whether the witnesses have seen the latest ledger. Pushes are automatic only where a hook, proxy or sandbox
// runs.
import { homeFrom } from '../../shared/host/home.ts';
import type { Environment } from '../../shared/host/settings.ts';
import { isLongBehind, type WitnessBehind, witnessesBehind } from '../witness/behind.ts';
import { type Check, fine, warning } from './check.ts';

const PUSH =
  'Run "sovereign witness push". If no hook pushes for you, schedule "sovereign witness push --unattended", as ' +
  'docs/reference/witnesses.md describes.';

export function checkWitnessBehind(witness: WitnessBehind, fix = PUSH): Check {
  const subject = `Witness ${witness.name}`;
  const detail = witness.at
    ? `It is behind: the ledger has grown since it took a checkpoint at ${witness.at}.`
    : 'It is behind: it has never taken a checkpoint.';
  return isLongBehind(witness) ? warning(subject, detail, fix) : fine(subject, detail);
}

export const checkWitnessesBehind = (env: Environment): Check[] =>
  witnessesBehind(homeFrom({ ...process.env, ...env }.AGENTPRIVACY_HOME)).map((witness) => checkWitnessBehind(witness));
