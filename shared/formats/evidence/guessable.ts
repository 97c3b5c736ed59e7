// Earlier releases hashed the unmasked arguments of the hook's and the proxy's calls with no salt, so a password in one
// can be found by guessing. Those entries cannot change. Nothing that is made for others may hold one.
import { type JsonObject, without } from '../../json.ts';
import { parseEntry } from '../ledger/entry.ts';
import { EVIDENCE_PROFILE } from './record.ts';

export const isGuessable = ({ evidence_profile, channel }: JsonObject): boolean =>
  evidence_profile === EVIDENCE_PROFILE && channel !== 'agent';

const SALTED_OR_AGENTS = /"evidence_profile":"sovereign-suite\.evidence\/2"|"channel":"agent"/;

/**
 * Whether a ledger line holds such a record. A damaged line is assumed to, unless what remains of it shows otherwise.
 */
export function isGuessableLine(line: string): boolean {
  if (!line.includes('"params_hash"') || SALTED_OR_AGENTS.test(line)) return false;
  const entry = parseEntry(line, 0);
  return !entry || isGuessable(entry.record);
}

/** Removes each member that depends on the arguments, since any one of them could confirm a guess. */
export const withoutGuessable = (record: JsonObject): JsonObject =>
  isGuessable(record)
    ? without(record, 'params_hash', 'context_hash', 'content_hash', 'evidence_hash', 'intent', 'signature')
    : record;
