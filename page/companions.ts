// The files that go with a document: a proof, and those that say whom to trust. Each is recognised by its content,
// wherever it is dropped.
import { CodedError } from '../shared/errors.ts';
import { type Document, documentFromBytes, soleValue } from '../shared/formats/document.ts';
import { extendsHistory, type KeyHistory, openHistory } from '../shared/formats/keys/history.ts';
import { formatsFitting } from '../shared/formats/registry.ts';
import { pinsOf, type VerifyOptions } from '../shared/formats/trust.ts';
import { trustFrom } from '../shared/formats/trust-file.ts';
import { objectIn, textIn } from '../shared/json.ts';
import { didOf } from '../shared/signer.ts';

export interface Given {
  name: string;
  bytes: Uint8Array;
}

export type Role = 'proof' | 'key history' | 'trust file' | 'witness policy';

export interface Applied {
  name: string;
  role: Role;
  /** The dids in a key history. */
  keys?: string[];
}

export interface Unusable {
  /** The proof, or the index of a file among those that say whom to trust. */
  place: 'proof' | number;
  /** Why it could not be used, in a sentence that names the file. */
  why: string;
}

const read = ({ name, bytes }: Given): Document => documentFromBytes(bytes, name);

const kindOf = (document: Document): string | undefined => formatsFitting(document)[0]?.kind;

function roleIn(document: Document): Role | undefined {
  const [kind, { value }] = [kindOf(document), document];
  if (kind === 'checkpoint' || kind?.endsWith('-proof')) return 'proof';
  if (kind) return kind === 'key-history' ? 'key history' : undefined;
  if (textIn(objectIn(value).format).startsWith('sovereign-suite.trust/')) return 'trust file';
  return /^[ \t]*(quorum \S+[ \t\r]*$|(witness \S+|log) \S+\+\S+\+)/m.test(textIn(value))
    ? 'witness policy'
    : undefined;
}

/** No proof or trust file is larger, and the page would stall while a large document was read. */
const MAX_COMPANION = 2 * 1024 * 1024;

/** The role that a file could have for a document. This only recognises its format, and verifies nothing. */
export function roleOf(given: Given): Role | undefined {
  try {
    return given.bytes.length > MAX_COMPANION ? undefined : roleIn(read(given));
  } catch (error) {
    if (error instanceof CodedError) return undefined;
    throw error;
  }
}

/** The proof in a file. Throws a `CodedError`, which names the file, if it is not of the sort that this document takes. */
export function proofIn(given: Given, document: Document): unknown {
  const [proof, about] = [read(given), kindOf(document)];
  const refuse = (why: string): never => {
    throw new CodedError('wrong_proof', `${given.name} ${why}`);
  };
  if (roleIn(proof) !== 'proof') refuse('is not a ledger proof or a checkpoint.');
  if (about === 'session-report') refuse("cannot be applied to a session's page, which carries its own proof.");
  if (kindOf(proof) === 'checkpoint' && about !== 'ledger-report') {
    refuse('is a checkpoint, which can be compared only with a ledger report.');
  }
  return soleValue(proof, given.name);
}

/** Of two histories of one signer the newer counts, so that an old one cannot bring a stolen key back. */
function newerHistory(known: unknown, added: unknown): { history: KeyHistory; keys: string[] } {
  const opened = openHistory(added);
  if (opened.fault) throw new CodedError('bad_keys', opened.fault.why);
  const keys = opened.keys.map(({ publicKeyHex }) => didOf(publicKeyHex));
  const earlier = known as KeyHistory | undefined;
  if (!earlier || extendsHistory(opened.history, earlier)) return { history: opened.history, keys };
  if (extendsHistory(earlier, opened.history)) return { history: earlier, keys };
  throw new CodedError('bad_keys', "It disagrees with the key history that you gave before, or is another signer's.");
}

function withFile(trusted: VerifyOptions, file: Given): { trusted: VerifyOptions; applied: Applied } {
  const document = read(file);
  const [role, value, { trust }] = [roleIn(document), soleValue(document, 'It'), trusted];
  const refuse = (why: string): never => {
    throw new CodedError('bad_trust', why);
  };
  if (role === 'key history') {
    const { history, keys } = newerHistory(trusted.keyHistory, value);
    return { trusted: { ...trusted, keyHistory: history }, applied: { name: file.name, role, keys } };
  }
  if (role === 'trust file') {
    if (trusted.signer) refuse('You have also pinned a signer. Remove the pin or the trust file.');
    if (trust?.signers) refuse('You gave a trust file already. Remove one of the two.');
    const signers = trustFrom({ team: value })?.signers;
    return { trusted: { ...trusted, trust: { ...trust, signers } }, applied: { name: file.name, role } };
  }
  if (role !== 'witness policy') return refuse("It is not a key history, a team's trust file or a witness policy.");
  if (trust?.witnesses) refuse('You gave a witness policy already. Remove one of the two.');
  const witnesses = trustFrom({ witnesses: value })?.witnesses;
  return { trusted: { ...trusted, trust: { ...trust, witnesses } }, applied: { name: file.name, role } };
}

/** Applies the files one at a time, so that an error can name the file that caused it. */
export function trustIn(
  files: Given[],
  pin: string | undefined,
): { trusted: VerifyOptions; applied: Applied[]; unusable: Unusable[] } {
  let trusted: VerifyOptions = { signer: pin };
  const [applied, unusable]: [Applied[], Unusable[]] = [[], []];
  // Check the pin first, so that a bad pin is not blamed on a file.
  pinsOf(trusted);
  for (const [place, file] of files.entries()) {
    try {
      const next = withFile(trusted, file);
      pinsOf(next.trusted);
      trusted = next.trusted;
      applied.push(next.applied);
    } catch (error) {
      if (!(error instanceof CodedError)) throw error;
      unusable.push({ place, why: `${file.name} could not be used. ${error.message}` });
    }
  }
  return { trusted, applied, unusable };
}
