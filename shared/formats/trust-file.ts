// The files in which a reader says whom they trust. docs/reference/verify.md and witnesses.md give the formats.
import * as z from 'zod';
import { isDigest } from '../crypto.ts';
import { CodedError } from '../errors.ts';
import { publicKeyFrom } from '../signer.ts';
import { parseWitnessPolicy } from './ledger/witness-policy.ts';
import type { Trust, TrustedSigner } from './trust.ts';

/** A release that does not know `until` refuses a file that has it, so the version did not have to change. */
export const TRUST_FORMAT = 'sovereign-suite.trust/1';

const pin = z.string().refine((key) => isDigest(key.trim().toLowerCase()) || publicKeyFrom(key) !== undefined);

// Strict, because a misspelt member would otherwise loosen what is asked.
const schema = z.strictObject({
  format: z.literal(TRUST_FORMAT),
  signers: z
    .array(
      z.strictObject({
        name: z.string().min(1).max(200),
        key: pin,
        keys: z.unknown().optional(),
        until: z.string().optional(),
        earlier: z.string().optional(),
      }),
    )
    .max(1000),
});

/** Names the place and the cause in our own words, and repeats none of the file's. */
function explain({ code, path }: z.core.$ZodIssue): string {
  const [member = 'top level', index, field] = path;
  const place = typeof index === 'number' ? `signer ${index + 1}${field ? `, ${String(field)}` : ''}` : String(member);
  if (code === 'unrecognized_keys') return `has an unknown member in its ${place}`;
  return `is wrong at its ${place}${code === 'custom' ? ', which is not a whole did:key or public key' : ''}`;
}

export function parseTrustFile(value: unknown): TrustedSigner[] {
  const { data, error } = schema.safeParse(value);
  if (data) return data.signers;
  const fault = typeof value === 'string' ? 'is not valid JSON in UTF-8' : error.issues.slice(0, 1).map(explain).join();
  const shape = `{"format": "${TRUST_FORMAT}", "signers": [{"name": …, "key": …}]}`;
  throw new CodedError('bad_trust', `The trust file ${fault}. Write it as ${shape}.`);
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
