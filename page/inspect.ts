// From the bytes that were given to all that the page may show. A view never gets the document itself.

import { CodedError } from '../shared/errors.ts';
import { recordIn } from '../shared/formats/city/record.ts';
import { type Document, documentFromBytes, soleValue } from '../shared/formats/document.ts';
import { hasKind } from '../shared/formats/format.ts';
import { KEY_HISTORY } from '../shared/formats/keys/history.ts';
import { type Entry, entryPayload } from '../shared/formats/ledger/entry.ts';
import { formatsFitting, type KnownFormat } from '../shared/formats/registry.ts';
import type { VerifyOptions } from '../shared/formats/trust.ts';
import { trustFrom } from '../shared/formats/trust-file.ts';
import { type DocumentVerdict, verifyDocument } from '../shared/formats/verify.ts';
import { isObject, type JsonObject, listIn, objectIn } from '../shared/json.ts';

export interface Given {
  name: string;
  bytes: Uint8Array;
}

export interface Job {
  document: Given;
  proof?: Given;
  /** A key history, a team's trust file and a witness policy, or some of them. */
  trust?: Given[];
  signer?: string;
  kind?: string;
}

export interface Finding {
  /** With the facts that are particular to its format. */
  verdict: DocumentVerdict & JsonObject;
  /** A City Key that came with a good document. The payload holds only its hash, which it was found to give. */
  key?: JsonObject;
  /** Of a report or chain that failed, the entries or records that passed before the fault. */
  goodStart?: JsonObject[];
}

const read = ({ name, bytes }: Given): Document => documentFromBytes(bytes, name);

/** Goes by a file's marks alone, and verifies nothing. */
export function looksLike(kind: KnownFormat['kind'], given: Given): boolean {
  try {
    return formatsFitting(read(given)).some((format) => format.kind === kind);
  } catch (error) {
    if (error instanceof CodedError) return false;
    throw error;
  }
}

function checkedKey(document: Document, { kind }: DocumentVerdict): JsonObject | undefined {
  if (kind === 'key-record') return recordIn(document).keys.find(isObject);
  const { key } = objectIn(objectIn(document.value).head);
  return kind === 'ledger-report' && isObject(key) ? key : undefined;
}

/** Until a root vouches for its line, a bare record's signature covers only these members. */
function signedPart(entry: Entry): JsonObject {
  const { kind, kappa, prior, at, walks } = entry.record;
  return entryPayload(entry.bare ? { ...entry, record: { kind, kappa, prior, at, walks } } : entry);
}

function goodStartOfChain({ value }: Document, firstBad: number, trusted: VerifyOptions): JsonObject[] {
  // A broken chain's verdict does not say whether its good part is the pinned signer's. Its first record does.
  const records = listIn(value).slice(0, firstBad - 1);
  return verifyDocument({ value: records.slice(0, 1) }, trusted).ok ? records.map(objectIn) : [];
}

function trustIn(files: Given[] = []): VerifyOptions {
  const values = files.map((file) => soleValue(read(file), file.name));
  const witnesses = values.filter((value) => typeof value === 'string');
  const histories = values.filter((value) => hasKind(value, KEY_HISTORY));
  const team = values.filter((value) => typeof value !== 'string' && !hasKind(value, KEY_HISTORY));
  if ([witnesses, histories, team].some(({ length }) => length > 1)) {
    throw new CodedError(
      'bad_trust',
      'Give one key history, one trust file and one witness policy at most. Remove them, and choose again.',
    );
  }
  return { keyHistory: histories[0], trust: trustFrom({ team: team[0], witnesses: witnesses[0] }) };
}

/** Throws a `CodedError` for a file or a pin that cannot be read. */
export function inspect(job: Job, onProgress: (shareDone: number) => void = () => {}): Finding {
  const document = read(job.document);
  const trusted = { signer: job.signer, ...trustIn(job.trust) };
  const passed: Entry[] = [];
  const verdict: Finding['verdict'] = {
    ...verifyDocument(document, {
      ...trusted,
      kind: job.kind,
      proof: job.proof && soleValue(read(job.proof), job.proof.name),
      onEntry(entry, shareDone) {
        passed.push(entry);
        onProgress(shareDone);
      },
    }),
  };
  if (verdict.ok) return { verdict, key: checkedKey(document, verdict) };

  const { kind, code, firstBad } = verdict;
  if (typeof firstBad === 'number' && kind === 'evidence-chain') {
    return { verdict, goodStart: goodStartOfChain(document, firstBad, trusted) };
  }
  // Records that nothing signs as a ledger are not drawn as one.
  const isLedger = firstBad !== undefined || (passed.length > 0 && code !== 'unsigned');
  return kind === 'ledger-report' && isLedger ? { verdict, goodStart: passed.map(signedPart) } : { verdict };
}
