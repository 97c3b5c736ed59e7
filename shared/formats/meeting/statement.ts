// What one Swordsman says to another. docs/reference/formats.md has each format.
import * as z from 'zod';
import { type JsonObject, objectIn, without } from '../../json.ts';
import { quoted } from '../../text.ts';
import { CLOCK_SKEW_MS, isoToMs } from '../../time.ts';
import { type Format, fault } from '../format.ts';
import { didField, digestField, hexField, timeField } from '../shape.ts';
import { type StatementOf, statementFormat } from '../statement.ts';
import type { VerifyOptions } from '../trust.ts';

const ADDRESS = 'sovereign-suite.carrier-address/1';
const CARRIER = 'sovereign-suite.carrier/1';
export const PSI_OFFER = 'sovereign-suite.psi-offer/1';
export const PSI_REPLY = 'sovereign-suite.psi-reply/1';
export const PSI_FINISH = 'sovereign-suite.psi-finish/1';
const ATTESTATION = 'sovereign-suite.attestation/1';

/** No policy can raise a set's size past this. */
export const MAX_SET = 1024;

export const addressFormat = statementFormat({
  kind: 'carrier-address',
  id: ADDRESS,
  members: { recipient: z.string().regex(/^age1[02-9ac-hj-np-z]{58}$/) },
  shows: 'The signer takes carriers at this age recipient.',
  doesNotShow: 'It does not show that the signer still does.',
  discloses: 'your public encryption key',
  summary: ({ recipient }) => String(recipient),
});

export const carrierNoteFormat = statementFormat({
  kind: 'carrier-note',
  id: CARRIER,
  members: { to: didField, kappa: digestField },
  shows: 'The signer sealed this key for that recipient.',
  doesNotShow: 'It does not show that it arrived.',
  discloses: "who sent a key to whom, and that key's κ",
  summary: ({ signer, to }) => `from ${signer} to ${to}`,
});

/** The encrypted file that a note travels in. */
export const carrierFormat = {
  kind: 'carrier',
  fits: ({ value }) => looksLikeAgeFile(value),
  check: () => ({
    fault: fault('encrypted', 'It is encrypted. Its recipient can open it with carrier_open, and verify the sigil.'),
    facts: {},
  }),
  shows: 'Nothing, until its recipient opens it.',
  doesNotShow: 'It does not show who made it.',
  discloses: 'only its size',
  summary: () => 'an encrypted sigil',
} as const satisfies Format;

export function looksLikeAgeFile(value: unknown): value is string {
  return typeof value === 'string' && value.trimStart().startsWith('-----BEGIN AGE ENCRYPTED FILE-----');
}

const set = (bytes: number): z.ZodArray<z.ZodString> => z.array(hexField(bytes)).min(1).max(MAX_SET);
const PSI_MEMBERS = { to: didField, exchange: hexField(16), expiresAt: timeField };

const psiWords = (step: string) => ({
  shows: 'The signer sent this message to that counterpart.',
  doesNotShow: 'It does not show that the set was honest.',
  discloses: 'the counterpart and the size of each set, but no page',
  summary: ({ signer, to }: JsonObject) => `${step} from ${signer} to ${to}`,
});

export const psiOfferFormat = statementFormat({
  kind: 'psi-offer',
  id: PSI_OFFER,
  members: { ...PSI_MEMBERS, match: z.literal('content').optional(), points: set(32) },
  ...psiWords('offer'),
});

export const psiReplyFormat = statementFormat({
  kind: 'psi-reply',
  id: PSI_REPLY,
  members: { ...PSI_MEMBERS, answers: digestField, points: set(32), tags: set(16) },
  ...psiWords('reply'),
});

export const psiFinishFormat = statementFormat({
  kind: 'psi-finish',
  id: PSI_FINISH,
  members: { ...PSI_MEMBERS, answers: digestField, tags: set(16) },
  ...psiWords('finish'),
});

export const audienceSchema = z.string().regex(/^[!-~]{1,256}$/, 'must be 1 to 256 ASCII characters, with no space');
export const nonceSchema = z.string().regex(/^[\w+/=-]{8,128}$/, 'must be 8 to 128 letters, digits or _+/=-');

const predicateSchema = z.discriminatedUnion('name', [
  z.strictObject({ name: z.literal('evolved_since'), since: timeField }),
  z.strictObject({ name: z.literal('min_walks'), walks: z.int().min(1) }),
  z.strictObject({ name: z.literal('page_walked'), site: z.string().max(256).optional(), slug: z.string().max(256) }),
]);

export type Predicate = z.output<typeof predicateSchema>;

function predicateInWords({ name, since, walks, site, slug }: JsonObject): string {
  if (name === 'evolved_since') return `its key has changed since ${since}`;
  if (name === 'min_walks') return `its key has ${walks} or more walks`;
  return `its key has walked ${quoted(site ? `${site}/${slug}` : String(slug))}`;
}

const attestation = statementFormat({
  kind: 'attestation',
  id: ATTESTATION,
  members: { audience: audienceSchema, nonce: nonceSchema, expiresAt: timeField, predicate: predicateSchema },
  shows: 'The signer says that this is true of its key.',
  doesNotShow: 'That is its word, not a proof. Check the audience and nonce.',
  discloses: 'the audience and what was attested, which may name a page',
  summary: ({ predicate, audience }) => `${predicateInWords(objectIn(predicate))}, for ${audience}`,
});

/** Why something that is good from `at` until `expiresAt` is not good now, if it is not. */
export function timeFault({ at, expiresAt }: { at: string; expiresAt: string }, now: number): string | undefined {
  if (now > Number(isoToMs(expiresAt))) return `It expired at ${expiresAt}.`;
  return Number(isoToMs(at)) - now > CLOCK_SKEW_MS ? `It is dated ${at}, which is in the future.` : undefined;
}

export interface AttestationOptions extends VerifyOptions {
  /** What you asked for. Without them, an attestation that was made for someone else passes. */
  audience?: string;
  nonce?: string;
  /** Milliseconds since 1970. Default: the clock. */
  now?: number;
}

export interface AttestationFacts
  extends Partial<Pick<StatementOf<typeof attestation>, 'predicate' | 'audience' | 'nonce' | 'expiresAt'>> {
  /** Whether both the audience and the nonce were checked. */
  bound: boolean;
}

const UNBOUND = 'It may have been made for someone else. Give the audience and the nonce that you asked with.';

export const attestationFormat = {
  ...attestation,
  answers: ['audience'],
  check({ value }, options) {
    const { statement, publicKeyHex, fault: unsound } = attestation.open(value);
    const signers = publicKeyHex ? [publicKeyHex] : [];
    const bound = options.audience !== undefined && options.nonce !== undefined;
    if (!statement) return { fault: unsound, signers, facts: { bound } };
    const { predicate, audience, nonce, expiresAt } = statement;
    const reading = { signers, facts: { bound, predicate, audience, nonce, expiresAt } as AttestationFacts };
    const other = (['audience', 'nonce'] as const).find(
      (name) => (options[name] ?? statement[name]) !== statement[name],
    );
    if (other) return { ...reading, fault: fault('wrong_audience', `It was made for another ${other}.`) };
    const untimely = timeFault(statement, options.now ?? Date.now());
    if (untimely) return { ...reading, fault: fault('expired', untimely) };
    return { ...reading, payload: without(statement, 'sig'), record: statement, notices: bound ? [] : [UNBOUND] };
  },
} satisfies Omit<typeof attestation, 'check'> & Format<AttestationFacts, AttestationOptions, 'attestation'>;
