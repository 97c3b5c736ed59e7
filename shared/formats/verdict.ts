// Turns what a format found into a verdict, given whom the caller trusts. Every verifier uses this.

import { isObject } from '../json.ts';
import { didOf } from '../signer.ts';
import { type FailureCode, type Fault, type Format, fault, type Reading, summaryOf } from './format.ts';
import { endsAt, firstKey } from './keys/keys.ts';
import type { Witnessed } from './ledger/witness-policy.ts';
import type { Pins } from './trust.ts';
import { cameBefore } from './trust-end.ts';

/**
 * - `verified`: a signer that the caller pinned signed the whole payload. Only this is good without a "but".
 * - `unpinned`: it agrees with the key that it names, and anyone can make a key.
 * - `partial`: a pinned signer signed it, but parts of it may be missing, or its key may have been retired by then.
 * - `unsigned`: only its hashes hold.
 * - `failed`: `ok` is false.
 */
export type Standing = 'verified' | 'unpinned' | 'partial' | 'unsigned' | 'failed';

/** What every verifier answers. "This does not verify" is a verdict, never an exception. */
export interface Verdict {
  kind: string;
  ok: boolean;
  standing: Standing;
  code?: FailureCode;
  why?: string;
  /** The did:key that the record names as its signer. It has signed only if `ok` is true. */
  signer: string | null;
  /** True if the caller named the signer. If false, the signer is the record's own word, and anyone can make a key. */
  pinned: boolean;
  /** The signer's first did, if a key history shows that `signer` is a later key of theirs. */
  identity?: string;
  /** The name that the caller's trust gives the signer. */
  signerName?: string;
  /** Present if the caller gave a witness policy, and its witnesses cosigned. */
  witnessed?: Witnessed;
  /** The payload in one line, and then in plain words. */
  summary?: string;
  says?: string[];
  /** What a reader must know beyond the standing, such as why it is `partial`. */
  notices?: string[];
  /** What a good verdict on this kind shows, and what it does not. */
  proves?: string;
  /** The names of the members that no signature covers. */
  unsigned?: string[];
  /** What was signed. Read this, and not the document. */
  payload?: unknown;
}

function trustFault(signers: string[], pins: Pins): Fault | undefined {
  if (!pins.pinned || signers.some(pins.accepts)) return undefined;
  return signers.length > 0
    ? fault('wrong_signer', 'The signer is not the pinned one.')
    : fault('unsigned', 'It is unsigned, and a signer was pinned.');
}

/**
 * The signer that the verdict names. Among trusted signers, one whose key was stolen or whose trust has ended comes
 * first.
 */
function mainSigner(signers: string[], pins: Pins): string | undefined {
  const accepted = signers.filter(pins.accepts);
  return accepted.find((key) => pins.about(key).stolen) ?? accepted.find(pins.endOf) ?? accepted[0] ?? signers[0];
}

/**
 * Fails a document that a retired key may have signed after its end. Dates are ignored, since a thief can write any
 * date. Only the position in the ledger shows what came first.
 */
function retiredFault({ signers = [], tree }: Reading, pins: Pins, proofFollows: boolean): Fault | undefined {
  const signer = mainSigner(signers, pins);
  const key = signer === undefined ? undefined : pins.about(signer);
  if (!key?.end || endsAt(key, tree)) return undefined;
  const { size } = key.end;
  if (key.stolen && !proofFollows) {
    const next = tree
      ? 'Ask the owner for a new one, made with their present key.'
      : 'Ask the owner for a proof that it came before that ("sovereign ledger prove"), and give it as the proof.';
    return fault('stolen_key', `Its key ended at entry ${size} of the ledger, and was reported stolen. ${next}`);
  }
  if (!tree || tree.size < size) return undefined;
  return fault('retired_key', `Its key ended at entry ${size}, of a ledger that is not this one.`);
}

/**
 * Checks a document against two limits: the entry at which its key was retired, and the entry at which the caller's
 * trust file stops trusting its signer.
 */
function checkEnds(reading: Reading, pins: Pins, proofFollows: boolean): Pick<Reading, 'fault' | 'gaps' | 'notices'> {
  const { signers = [], tree } = reading;
  const ends = signers.flatMap((key) => pins.endOf(key) ?? []);
  const main = mainSigner(signers, pins);
  const mainEnd = main === undefined ? undefined : pins.endOf(main);
  // A proof that follows can only show the position in the main signer's ledger.
  const missed = ends.find((end) => !(proofFollows && end === mainEnd) && !cameBefore(end, reading));
  if (missed) {
    const { size } = missed.tree;
    const why =
      tree && tree.size > size
        ? `and this comes from a ledger of ${tree.size} entries.`
        : 'and nothing shows that the ledger held this by then. Its date does not count, since its signer chose that.';
    return { fault: fault('signer_ended', `Your trust file ends its signer at entry ${size} of their ledger, ${why}`) };
  }
  const notices = ends.map(
    ({ tree: { size } }) => `Your trust file ends its signer at entry ${size} of their ledger. This came before that.`,
  );
  // The document is in the ledger at which trust ends, so it also came before its key was retired. No other proof is
  // needed.
  if (mainEnd) return { notices };
  const gaps = retiredGaps(reading, pins, proofFollows);
  return {
    fault: retiredFault(reading, pins, proofFollows),
    gaps,
    notices: [...notices, ...keyNotices(signers, pins, gaps.length > 0)],
  };
}

const CARRIED_HISTORY =
  'Its key history came with it, so it may be old, or one that a thief began. Get the newest from the signer.';

/**
 * A retired key's document is only `partial` without a proof. Whoever kept that key can still sign under any date, and
 * can make a shorter ledger of their own.
 */
function retiredGaps({ signers = [], tree }: Reading, pins: Pins, proofFollows: boolean): string[] {
  const signer = mainSigner(signers, pins);
  const key = signer === undefined ? undefined : pins.about(signer);
  if (!key?.end || proofFollows || endsAt(key, tree)) return [];
  const next = tree ? 'Ask for a new one' : 'Ask for a proof ("sovereign ledger prove")';
  return [
    `Its key was retired at entry ${key.end.size} of the ledger, and nothing shows that it was signed before that. ` +
      `${next}, made with the owner's present key.`,
  ];
}

function keyNotices(signers: string[], pins: Pins, isUnproved: boolean): string[] {
  const signer = mainSigner(signers, pins);
  if (signer === undefined) return [];
  const { end, stolen } = pins.about(signer);
  const ended = `Its key was ${stolen ? 'reported stolen' : 'retired'}, but it is within the ledger's first ${end?.size} entries, which the owner kept.`;
  const onlyCarried = pins.keysOf(signer).length > 1 && !pins.gaveHistory(signer);
  return [...(end && !isUnproved ? [ended] : []), ...(onlyCarried ? [CARRIED_HISTORY] : [])];
}

function standingOf(signers: string[], gaps: string[], { pinned }: Pins): Standing {
  if (signers.length === 0) return 'unsigned';
  if (!pinned) return 'unpinned';
  return gaps.length > 0 ? 'partial' : 'verified';
}

function signerFacts(signers: string[], pins: Pins): Pick<Verdict, 'signer' | 'pinned' | 'identity'> {
  const key = mainSigner(signers, pins);
  const first = key && firstKey(pins.keysOf(key));
  return {
    signer: key ? didOf(key) : null,
    pinned: pins.pinned,
    ...(first && first !== key && { identity: didOf(first) }),
  };
}

export function failedVerdict(kind: string, { code, why }: Fault, pins: Pins, signers: string[] = []): Verdict {
  return { kind, ok: false, standing: 'failed', code, why, ...signerFacts(signers, pins) };
}

/**
 * `proofFollows` means that the caller will next check a ledger proof of the document, and will fail the verdict if
 * that fails.
 */
export function verdictOn<Facts extends object>(
  format: Format<Facts, never>,
  reading: Reading<Facts>,
  pins: Pins,
  proofFollows = false,
): Verdict & Facts {
  const { signers = [], payload, says = [], unsigned = [] } = reading;
  const timed = reading.fault ? {} : checkEnds(reading, pins, proofFollows);
  const gaps = [...(reading.gaps ?? []), ...(timed.gaps ?? [])];
  const notices = [...(reading.notices ?? []), ...(timed.notices ?? [])];
  const found = reading.fault ?? trustFault(signers, pins) ?? timed.fault;
  if (found) return { ...failedVerdict(format.kind, found, pins, signers), ...reading.facts };

  const signerName = signers.map(pins.signerOf).find(Boolean)?.name;
  return {
    kind: format.kind,
    ok: true,
    standing: standingOf(signers, gaps, pins),
    ...signerFacts(signers, pins),
    ...(signerName !== undefined && { signerName }),
    ...reading.facts,
    ...reading.goodFacts,
    ...(isObject(payload) && { summary: summaryOf(format, payload) }),
    ...(says.length > 0 && { says }),
    ...(gaps.length + notices.length > 0 && { notices: [...gaps, ...notices] }),
    proves: `${format.shows} ${format.doesNotShow}`,
    unsigned,
    ...(payload !== undefined && { payload }),
  };
}
