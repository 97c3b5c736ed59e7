// What the kinds of record for dealing with a counterpart have in common. Messages are long, so they travel as files.
import * as z from 'zod';
import { CodedError, Refusal } from '../../../shared/errors.ts';
import { audienceSchema, MAX_SET, timeFault } from '../../../shared/formats/meeting/statement.ts';
import type { Envelope, StatementFormat } from '../../../shared/formats/statement.ts';
import { verbatim } from '../../../shared/mcp/tool.ts';
import { didFrom, didOf } from '../../../shared/signer.ts';
import { isoToMs, msToIso } from '../../../shared/time.ts';
import type { View } from '../../gate/kind.ts';
import { listFrom, listOf, type Policy, perMinute, policySection } from '../../keystore/policy.ts';

export const PREDICATES = ['evolved_since', 'min_walks', 'page_walked'] as const;

const isKey = (text: string): boolean => didFrom(text) !== undefined;

/** A did:key, the same without its prefix, or hex of about a key's length. */
const MEANT_AS_KEY = /^(did:key|z6Mk|(0x)?[0-9a-f]{60,68}$)/i;
/** W3C DID Core, section 3.1, with any path, query or fragment. */
const DID = /^did:[a-z0-9]+:[\w.%:-]*[\w.%-]([/?#].*)?$/;

/** An audience may be nearly any text, but a mistyped key or did must not pass for one. */
const isAudience = (text: string): boolean =>
  audienceSchema.safeParse(text).success && !MEANT_AS_KEY.test(text) && (!/^did:/i.test(text) || DID.test(text));

export const meetingPolicy = policySection({
  maxTrustPerMinute: perMinute(30),
  trustedCounterparts: listOf('a public key, a did or an audience', (text) => isKey(text) || isAudience(text)).default(
    [],
  ),
  maxIntersectionSet: z.int().nonnegative().max(MAX_SET).default(256),
  maxExchangesPerCounterpart: z.int().nonnegative().default(3),
  sealRecipients: listOf('a did:key or public key', isKey).default([]),
  predicatesAllowed: listFrom(PREDICATES).default(['evolved_since']),
});

/** One lane, and so one rate limit, for all of these kinds. */
export const meetingLane = {
  lane: 'trust',
  policy: meetingPolicy,
  perMinute: (policy: Policy) => meetingPolicy.of(policy).maxTrustPerMinute,
};

/** How long a message to a counterpart is good for. Two people may have to approve in that time. */
export const MESSAGE_LIFE_MS = 24 * 3_600_000;

/** A policy may write a key in any of its usual forms. An audience that is not a key must match exactly. */
export const isListed = (list: string[], counterpart: string): boolean =>
  list.some((listed) => listed === counterpart || didFrom(listed) === counterpart);

/** The owner's consent is needed, unless the policy names the counterpart. */
export function isUntrusted({ counterpart }: { counterpart: string }, { policy }: View): boolean {
  return !isListed(meetingPolicy.of(policy).trustedCounterparts, counterpart);
}

/** Whether a did is this identity's, now or before a rotation. */
export const isOwnKey = (did: string, { keys }: View): boolean =>
  keys.some(({ publicKeyHex }) => didOf(publicKeyHex) === did);

export function counterpartFrom(written: string, view: View): string {
  const did = didFrom(written);
  if (did && !isOwnKey(did, view)) return did;
  throw new CodedError('bad_input', "counterpart must be someone else's did:key or public key.");
}

/** The members with which each of our statements begins. */
export function envelope({ identity, now }: View, { id }: { id: string }): Omit<Envelope, 'sig'> {
  return { kind: id, signer: identity.did, at: msToIso(now) };
}

/** A counterpart's statement, with its shape and signature checked. */
export function statementFrom<Body>(
  format: Pick<StatementFormat<Body>, 'open'>,
  value: unknown,
  field: string,
): Envelope & Body {
  const { statement, fault } = format.open(value);
  if (!fault) return statement;
  throw new Refusal(
    'bad_message',
    `${field} does not verify. ${fault.why} Use the file as it was sent, with the tool that its sender named.`,
  );
}

/** Refuses an expired message. A sender may set an earlier expiry than `MESSAGE_LIFE_MS`, but not a later one. */
export function checkFresh(
  { now }: View,
  { at, expiresAt }: { at: string; expiresAt?: string },
  next = 'Ask the counterpart for a new one.',
): void {
  const until = Math.min(Number(isoToMs(at)) + MESSAGE_LIFE_MS, isoToMs(expiresAt) ?? Number.POSITIVE_INFINITY);
  const late = timeFault({ at, expiresAt: msToIso(until) }, now);
  if (late) throw new Refusal('expired', `${late} ${next}`);
}

export function checkAddressed({ signer, to }: { signer: string; to: string }, view: View): void {
  const { identity } = view;
  if (to === identity.did && !isOwnKey(signer, view)) return;
  throw new Refusal('wrong_recipient', `It is from ${signer} to ${to}. This Swordsman is ${identity.did}.`);
}

export const fileArgument = (what: string): z.ZodType<unknown> =>
  verbatim(['string', 'object'], `${what}: a file path or its content`);

export const CONSENT_NOTE = "Needs the owner's consent unless policy trusts the counterpart.";

export function checkEither(names: string, first: unknown, second: unknown): void {
  if ((first === undefined) === (second === undefined)) throw new CodedError('bad_input', `Give either ${names}.`);
}
