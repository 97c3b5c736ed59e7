// The files in which a reader says whom they trust. docs/witnesses.md gives the formats.
import * as z from 'zod';
import { CodedError } from '../errors.ts';
import { parseWitnessPolicy } from './ledger/witness-policy.ts';
import type { Trust, TrustedSigner } from './trust.ts';

const FORMAT = 'sovereign-suite.trust/1';

// Strict, because a misspelt member would otherwise loosen what is asked.
const schema = z.strictObject({
  format: z.literal(FORMAT),
  signers: z
    .array(z.strictObject({ name: z.string().min(1).max(200), key: z.string(), keys: z.unknown().optional() }))
    .max(1000),
});

export function parseTrustFile(value: unknown): TrustedSigner[] {
  const { data, error } = schema.safeParse(value);
  if (data) return data.signers;
  const place = error.issues[0]?.path.join('.') || 'top level';
  const shape = `{"format": "${FORMAT}", "signers": [{"name": …, "key": …}]}`;
  throw new CodedError('bad_trust', `The trust file is wrong at its ${place}. Write it as ${shape}.`);
}

/** From a team's trust file and a witness policy, each as a document's `value`. Undefined if neither is given. */
export function trustFrom({ team, witnesses }: { team?: unknown; witnesses?: unknown }): Trust | undefined {
  if (team === undefined && witnesses === undefined) return undefined;
  if (witnesses !== undefined && typeof witnesses !== 'string') {
    throw new CodedError('bad_trust', 'A witness policy is lines of text. See https://c2sp.org/tlog-policy.');
  }
  return {
    signers: team === undefined ? undefined : parseTrustFile(team),
    witnesses: witnesses === undefined ? undefined : parseWitnessPolicy(witnesses),
  };
}
