// From what a format found, and whom the caller trusts, to the verdict. Every verifier ends here.
import { isObject } from '../json.ts';
import { didOf } from '../signer.ts';
import { type FailureCode, type Fault, type Format, fault, type Reading, summaryOf } from './format.ts';
import type { Witnessed } from './ledger/witness-policy.ts';
import type { Pins } from './trust.ts';

/**
 * - `verified`: a signer that the caller pinned signed the whole payload. Only this is good without a "but".
 * - `unpinned`: it agrees with the key that it names, and anyone can make a key.
 * - `partial`: a pinned signer signed it, but its end or other parts may be missing.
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

function standingOf({ signers = [], gaps = [] }: Reading, { pinned }: Pins): Standing {
  if (signers.length === 0) return 'unsigned';
  if (!pinned) return 'unpinned';
  return gaps.length > 0 ? 'partial' : 'verified';
}

function signerFacts(signers: string[], pins: Pins): Pick<Verdict, 'signer' | 'pinned'> {
  const key = signers.find(pins.accepts) ?? signers[0];
  return { signer: key ? didOf(key) : null, pinned: pins.pinned };
}

export function failedVerdict(kind: string, { code, why }: Fault, pins: Pins, signers: string[] = []): Verdict {
  return { kind, ok: false, standing: 'failed', code, why, ...signerFacts(signers, pins) };
}

export function verdictOn<Facts extends object>(
  format: Format<Facts, never>,
  reading: Reading<Facts>,
  pins: Pins,
): Verdict & Facts {
  const { signers = [], payload, says = [], unsigned = [], gaps = [], notices = [] } = reading;
  const found = reading.fault ?? trustFault(signers, pins);
  if (found) return { ...failedVerdict(format.kind, found, pins, signers), ...reading.facts };

  const signerName = signers.map(pins.signerOf).find(Boolean)?.name;
  return {
    kind: format.kind,
    ok: true,
    standing: standingOf(reading, pins),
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
