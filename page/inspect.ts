// Verifies the given files and returns everything that the page may show. Views never get the unverified document.

import { CodedError } from '../shared/errors.ts';
import { recordIn } from '../shared/formats/city/record.ts';
import { type Document, documentFromBytes } from '../shared/formats/document.ts';
import { type Entry, entryPayload } from '../shared/formats/ledger/entry.ts';
import type { VerifyOptions } from '../shared/formats/trust.ts';
import { type DocumentVerdict, verifyDocument } from '../shared/formats/verify.ts';
import { isObject, type JsonObject, listIn, objectIn } from '../shared/json.ts';
import { type Applied, type Given, proofIn, trustIn, type Unusable } from './companions.ts';

export interface Job {
  document: Given;
  proof?: Given;
  /** Key histories, a team's trust file and a witness policy, or some of them. */
  trust?: Given[];
  signer?: string;
  kind?: string;
}

export interface Finding {
  /** With the facts that are particular to its format. */
  verdict: DocumentVerdict & JsonObject;
  /** The signer that the reader pinned, as they wrote it. */
  pin?: string | undefined;
  /** The other files that the verdict rests on, and those that were given but could not be used. */
  applied: Applied[];
  unusable: Unusable[];
  /** Why the document fails without the files that were applied, if it passes with them. */
  failsAlone?: string | undefined;
  isPicture?: boolean;
  /**
   * The City Key that came with a verified document. The payload has only its hash, which has been checked against it.
   */
  key?: JsonObject | undefined;
  /** Of a report or chain that failed, the entries or records that passed before the fault. */
  goodStart?: JsonObject[];
}

function checkedKey(document: Document, { kind }: DocumentVerdict): JsonObject | undefined {
  if (kind === 'key-record') return recordIn(document).keys.find(isObject);
  const { key } = objectIn(objectIn(document.value).head);
  return kind === 'ledger-report' && isObject(key) ? key : undefined;
}

/**
 * A bare record's own signature covers only these members, so the rest is dropped when no signed root covers its line.
 */
function signedPart(entry: Entry): JsonObject {
  const { kind, kappa, prior, at, walks } = entry.record;
  return entryPayload(entry.bare ? { ...entry, record: { kind, kappa, prior, at, walks } } : entry);
}

function goodStartOfChain({ value }: Document, firstBad: number, trusted: VerifyOptions): JsonObject[] {
  // A broken chain's verdict does not say whether the pinned signer made its good part, so verify the first record
  // alone.
  const records = listIn(value).slice(0, firstBad - 1);
  return verifyDocument({ value: records.slice(0, 1) }, trusted).ok ? records.map(objectIn) : [];
}

/**
 * The codes of a proof that is about this document and shows it to be bad. Any other failing proof is just the wrong
 * file.
 */
const DISPROVING_CODES: unknown[] = ['stolen_key', 'retired_key', 'history_differs', 'keys_differ'];

/** Throws a `CodedError` for a document or a pin that cannot be read. */
export function inspect(job: Job, onProgress: (shareDone: number) => void = () => {}): Finding {
  const document = documentFromBytes(job.document.bytes, job.document.name);
  const { signer: pin, kind } = job;
  const { trusted, applied, unusable } = trustIn(job.trust ?? [], pin);
  let passed: Entry[] = [];
  function verify(proof?: unknown): Finding['verdict'] {
    passed = [];
    function onEntry(entry: Entry, shareDone: number): void {
      passed.push(entry);
      onProgress(shareDone);
    }
    return { ...verifyDocument(document, { ...trusted, kind, proof, onEntry }) };
  }
  function verifyWith(given: Given): Finding['verdict'] {
    try {
      const proved = verify(proofIn(given, document));
      if (proved.code === 'wrong_proof' && !DISPROVING_CODES.includes(proved.proof?.code)) {
        throw new CodedError('wrong_proof', `${given.name} does not go with this document. ${proved.why}`);
      }
      applied.push({ name: given.name, role: 'proof' });
      return proved;
    } catch (error) {
      if (!(error instanceof CodedError)) throw error;
      unusable.push({ place: 'proof', why: error.message });
      return verify();
    }
  }

  const verdict = job.proof ? verifyWith(job.proof) : verify();
  const found = { verdict, pin, applied, unusable };
  if (verdict.ok) {
    const failsAlone = applied.length > 0 ? verifyDocument(document, { signer: pin, kind }).why : undefined;
    return { ...found, failsAlone, isPicture: document.png !== undefined, key: checkedKey(document, verdict) };
  }
  const { code, firstBad } = verdict;
  if (typeof firstBad === 'number' && verdict.kind === 'evidence-chain') {
    return { ...found, goodStart: goodStartOfChain(document, firstBad, trusted) };
  }
  // Records that nothing signs as a ledger are not drawn as one.
  const isLedger = firstBad !== undefined || (passed.length > 0 && code !== 'unsigned');
  return verdict.kind === 'ledger-report' && isLedger ? { ...found, goodStart: passed.map(signedPart) } : found;
}
