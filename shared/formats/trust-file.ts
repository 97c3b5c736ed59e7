// A team's list of the signers that it accepts. docs/witnesses.md gives the format.
import * as z from 'zod';
import { CodedError } from '../errors.ts';
import type { TrustedSigner } from './trust.ts';

const FORMAT = 'sovereign-suite.trust/1';

// Strict, because a misspelt member would otherwise loosen what is asked.
const schema = z.strictObject({
  format: z.literal(FORMAT),
  signers: z.array(z.strictObject({ name: z.string().min(1).max(200), key: z.string() })).max(1000),
});

export function parseTrustFile(value: unknown): TrustedSigner[] {
  const { data, error } = schema.safeParse(value);
  if (data) return data.signers;
  const place = error.issues[0]?.path.join('.') || 'top level';
  const shape = `{"format": "${FORMAT}", "signers": [{"name": …, "key": …}]}`;
  throw new CodedError('bad_trust', `The trust file is wrong at its ${place}. Write it as ${shape}.`);
}
