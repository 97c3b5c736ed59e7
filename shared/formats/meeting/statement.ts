// What one Swordsman says to another. A statement's signature covers its kind, a newline, and its canonical JSON
// without `sig`. The first line is not JSON, so these bytes can pass for no other format. docs/meeting.md has each.
import * as z from 'zod';
import { hexSignatureHolds } from '../../crypto.ts';
import { canonical, isObject, type JsonObject, without } from '../../json.ts';
import { didFrom, pinnedKey, publicKeyFrom } from '../../signer.ts';
import { CLOCK_SKEW_MS, isoToMs } from '../../time.ts';
import { type Verdict, type VerifyOptions, verdict } from '../verdict.ts';

export const ADDRESS = 'sovereign-suite.carrier-address/1';
export const CARRIER = 'sovereign-suite.carrier/1';
export const PSI_OFFER = 'sovereign-suite.psi-offer/1';
export const PSI_REPLY = 'sovereign-suite.psi-reply/1';
export const PSI_FINISH = 'sovereign-suite.psi-finish/1';
export const ATTESTATION = 'sovereign-suite.attestation/1';

/** No policy can raise a set's size past this. */
export const MAX_SET = 1024;

const hexOf = (bytes: number): z.ZodString => z.string().regex(new RegExp(`^[0-9a-f]{${bytes * 2}}$`));
const did = z.string().refine((text) => didFrom(text) === text);
const time = z.string().refine((text) => isoToMs(text) !== undefined);
const digest = z.string().regex(/^sha256:[0-9a-f]{64}$/);
const set = (bytes: number): z.ZodArray<z.ZodString> => z.array(hexOf(bytes)).min(1).max(MAX_SET);

export const audienceSchema = z.string().regex(/^[!-~]{1,256}$/, 'must be 1 to 256 ASCII characters, with no space');
export const nonceSchema = z.string().regex(/^[\w+/=-]{8,128}$/, 'must be 8 to 128 letters, digits or _+/=-');

const predicateSchema = z.discriminatedUnion('name', [
  z.strictObject({ name: z.literal('evolved_since'), since: time }),
  z.strictObject({ name: z.literal('min_walks'), walks: z.int().min(1) }),
  z.strictObject({ name: z.literal('page_walked'), site: z.string().max(256).optional(), slug: z.string().max(256) }),
]);

export type Predicate = z.output<typeof predicateSchema>;

const signed = { kind: z.string(), signer: did, at: time, sig: hexOf(64) };
const message = { ...signed, to: did, exchange: hexOf(16), expiresAt: time };

const SHAPES = {
  [ADDRESS]: z.strictObject({ ...signed, recipient: z.string().regex(/^age1[02-9ac-hj-np-z]{58}$/) }),
  [CARRIER]: z.strictObject({ ...signed, to: did, kappa: digest }),
  [PSI_OFFER]: z.strictObject({ ...message, points: set(32) }),
  [PSI_REPLY]: z.strictObject({ ...message, answers: digest, points: set(32), tags: set(16) }),
  [PSI_FINISH]: z.strictObject({ ...message, answers: digest, tags: set(16) }),
  [ATTESTATION]: z.strictObject({
    ...signed,
    audience: audienceSchema,
    nonce: nonceSchema,
    expiresAt: time,
    predicate: predicateSchema,
  }),
};

export type StatementKind = keyof typeof SHAPES;
export type Statement<Kind extends StatementKind> = z.output<(typeof SHAPES)[Kind]>;
export type StatementBody<Kind extends StatementKind> = Omit<Statement<Kind>, keyof typeof signed>;

export function looksLikeAgeFile(value: unknown): value is string {
  return typeof value === 'string' && value.trimStart().startsWith('-----BEGIN AGE ENCRYPTED FILE-----');
}

export function statementText(statement: JsonObject): string {
  return `${statement.kind}\n${canonical(without(statement, 'sig'))}`;
}

export type Opened<Kind extends StatementKind> =
  | { statement: Statement<Kind>; publicKeyHex: string; fault?: undefined }
  | { statement?: undefined; publicKeyHex?: string; fault: string };

/** Checks the exact kind, the exact shape and the signature. */
export function openStatement<Kind extends StatementKind>(kind: Kind, value: unknown): Opened<Kind> {
  if (!isObject(value) || value.kind !== kind) return { fault: `It is not a ${kind}.` };
  const { error } = SHAPES[kind].safeParse(value);
  if (error) return { fault: `Its ${String(error.issues[0]?.path[0] ?? 'list of members')} is malformed.` };
  const publicKeyHex = publicKeyFrom(String(value.signer)) as string;
  // The value as given, not zod's copy of it: a member that the copy dropped must fail the signature.
  if (hexSignatureHolds(publicKeyHex, statementText(value), value.sig)) {
    return { statement: value as Statement<Kind>, publicKeyHex };
  }
  return { publicKeyHex, fault: 'The signature does not hold.' };
}

/** Why something that is good from `at` until `expiresAt` is not good now, if it is not. */
export function timeFault({ at, expiresAt }: { at: string; expiresAt: string }, now: number): string | undefined {
  if (now > Number(isoToMs(expiresAt))) return `It expired at ${expiresAt}.`;
  return Number(isoToMs(at)) - now > CLOCK_SKEW_MS ? `It is dated ${at}, which is in the future.` : undefined;
}

/** Checks an address, a carrier's note or an intersection message. Its long lists are not repeated in the verdict. */
export function verifyStatement(kind: StatementKind, value: unknown, { signer }: VerifyOptions = {}): Verdict {
  const { statement, publicKeyHex, fault } = openStatement(kind, value);
  const facts = statement && without(statement, 'kind', 'signer', 'sig', 'points', 'tags');
  return { ...verdict(fault, publicKeyHex, pinnedKey(signer)), ...facts };
}

export interface AttestationOptions extends VerifyOptions {
  /** What you asked for. Without them, an attestation that was made for someone else passes. */
  audience?: string;
  nonce?: string;
  /** Milliseconds since 1970. Default: the clock. */
  now?: number;
}

export interface AttestationVerdict extends Verdict, Partial<StatementBody<typeof ATTESTATION>> {
  /** Whether both the audience and the nonce were checked. */
  bound: boolean;
}

export function verifyAttestation(value: unknown, options: AttestationOptions = {}): AttestationVerdict {
  const { statement, publicKeyHex, fault } = openStatement(ATTESTATION, value);
  const pin = pinnedKey(options.signer);
  const bound = options.audience !== undefined && options.nonce !== undefined;
  if (!statement) return { ...verdict(fault, publicKeyHex, pin), bound };
  const other = (['audience', 'nonce'] as const).find((name) => (options[name] ?? statement[name]) !== statement[name]);
  const why = other ? `It was made for another ${other}.` : timeFault(statement, options.now ?? Date.now());
  const { predicate, audience, nonce, expiresAt } = statement;
  return { ...verdict(why, publicKeyHex, pin), bound, predicate, audience, nonce, expiresAt };
}
