// Verifies a document. `sovereign verify`, the Mage's tools, the library and the page all come here.

import { CodedError } from '../errors.ts';
import { without } from '../json.ts';
import { pinnedKey } from '../signer.ts';
import { quoted } from '../text.ts';
import type { KeyRecordOptions } from './city/record.ts';
import { type Document, isResultWith } from './document.ts';
import { type Fault, type Format, fault, type Reading } from './format.ts';
import { ledgerDocumentIn, looksLikeCheckpoint } from './ledger/checkpoint.ts';
import { consistencyFormat, inclusionFormat } from './ledger/proof.ts';
import type { ReportOptions } from './ledger/report.ts';
import { type Witnessed, witnessedInWords, witnessingOf } from './ledger/witness-policy.ts';
import type { AttestationOptions } from './meeting/statement.ts';
import { DOCUMENT_KINDS, formatsFitting, type KnownFormat, summarise } from './registry.ts';
import { type Pins, pinsOf, type VerifyOptions } from './trust.ts';
import { failedVerdict, type Verdict, verdictOn } from './verdict.ts';

export interface DocumentOptions extends AttestationOptions, KeyRecordOptions, ReportOptions {
  /** The kind of document to insist on. */
  kind?: string;
  /**
   * An inclusion proof of this very record, a consistency proof that starts from this very checkpoint, or for a report a
   * checkpoint that was kept from earlier.
   */
  proof?: unknown;
}

export interface DocumentVerdict extends Verdict {
  /** The verdict on the proof, if one was given. */
  proof?: Verdict;
}

type VerdictOf<Of> =
  Of extends Format<infer Facts, never, infer Kind>
    ? DocumentVerdict & { kind: Kind } & (({ ok: true } & Facts) | ({ ok: false } & Partial<Facts>))
    : never;

/** Testing its `kind` narrows it to what that format reports. */
export type VerdictByKind = VerdictOf<KnownFormat> | (DocumentVerdict & { kind: 'unknown'; ok: false });

function whyUnknown({ value, otherPicture, isZip }: Document): string {
  if (isZip) return 'It is a zip archive. Unpack it, and give the file that is inside.';
  if (otherPicture) {
    return `It is a ${otherPicture} picture, and only a sigil's own PNG holds its signature. Ask its sender for that, as a file or in a zip.`;
  }
  if (typeof value === 'string' && !value.trim()) return 'It is empty. Ask its sender for another copy.';
  return 'It is not a signed record, receipt, sigil, card, checkpoint or proof of any kind known here. If it should be, check that it is whole and saved as UTF-8.';
}

/** A signature could then cover one reading of the document, while a person takes the other. */
function ambiguity(document: Document, kinds: string[]): Fault | undefined {
  const next = 'No honest signer writes that. Ask for the original.';
  if (document.page === 'ambiguous') {
    return fault('ambiguous', `The page holds more than one report, or hides the one that it holds. ${next}`);
  }
  if (document.repeatsMember) return fault('ambiguous', `It names a member twice. ${next}`);
  return kinds.length > 1
    ? fault('ambiguous', `It fits several formats at once: ${kinds.join(', ')}. ${next}`)
    : undefined;
}

/** The key history in a sigil, or in a saved tool result, beside a record whose own format has no room for it. */
const keysAround = ({ value, png }: Document): unknown =>
  png ? png.keys : isResultWith('keyHistory', value) ? value.keyHistory : undefined;

function read<Facts extends object, Options extends object>(
  format: Format<Facts, Options>,
  document: Document,
  options: Options & VerifyOptions,
  proofFollows = false,
): { reading: Reading<Facts>; verdict: Verdict & Facts; pins: Pins } {
  const pins = pinsOf(options, format.carriedKeys?.(document) ?? keysAround(document));
  const found = pins.fault
    ? { fault: pins.fault, facts: {} as Facts }
    : format.check(document, { ...options, pins, summarise });
  const kinds = new Set([format.kind, ...formatsFitting(document).map(({ kind }) => kind)]);
  const reading = { ...found, fault: found.fault ?? ambiguity(document, [...kinds]) };
  return { reading, verdict: verdictOn(format, reading, pins, proofFollows), pins };
}

/** Verifies a document that must be of this format. */
export function verifyAs<Facts extends object, Options extends object>(
  format: Format<Facts, Options>,
  document: Document,
  options: Options & VerifyOptions,
): Verdict & Facts {
  const { reading, verdict } = read(format, document, options);
  return withWitnesses(verdict, reading, options);
}

/** What would carry the cosignatures that a document lacks. A report takes no proof but its own. */
function askFor({ kind }: Verdict, { checkpoint }: Reading): string {
  const when = 'made after a "sovereign witness push"';
  if (kind.endsWith('-report')) return `Ask for a new report, ${when}.`;
  return checkpoint
    ? `Ask for a .tlog-proof ${when}.`
    : `Ask for its .tlog-proof, ${when}, and give that as its proof.`;
}

/** Holds a good verdict to the caller's witness policy, if there is one. */
function withWitnesses<Given extends Verdict>(verdict: Given, reading: Reading, { trust }: VerifyOptions): Given {
  if (!verdict.ok || !trust?.witnesses) return verdict;
  const { shortfall, witnessed, checked } = witnessingOf(reading.checkpoint, trust.witnesses);
  if (shortfall) return overruled(verdict, reading, fault('not_witnessed', `${shortfall} ${askFor(verdict, reading)}`));
  const unsigned = [...(verdict.unsigned ?? [])];
  for (const name of checked) {
    const index = unsigned.findIndex((member) => member.endsWith(`signature of ${name}`));
    if (index >= 0) unsigned.splice(index, 1);
  }
  return witnessedBy({ ...verdict, unsigned }, witnessed);
}

function witnessedBy<Given extends Verdict>(verdict: Given, witnessed: Witnessed | undefined): Given {
  if (!witnessed) return verdict;
  return { ...verdict, witnessed, says: [...(verdict.says ?? []), witnessedInWords(witnessed)] };
}

/** The same verdict, turned into a failure. Nothing that only a good verdict may say stays in it. */
function overruled<Good extends Verdict>(good: Good, { goodFacts = {} }: Reading, { code, why }: Fault): Good {
  const { payload: _, unsigned, summary, says, notices, proves, signerName, ...facts } = good;
  return { ...without(facts, ...Object.keys(goodFacts)), ok: false, standing: 'failed', code, why } as Good;
}

/** Ties a good document to the ledger of its own signer. */
function withProof(
  good: Verdict,
  document: Document,
  reading: Reading,
  pins: Pins,
  options: DocumentOptions,
): DocumentVerdict {
  if (good.signer === null)
    return overruled(good, reading, fault('wrong_proof', 'It is unsigned, so it is in no ledger.'));
  const [proof, since] = [{ value: options.proof }, ledgerDocumentIn(document.value)];
  const key = pinnedKey(good.signer);
  const { until, earlier } = pins.endOf(key)?.given ?? {};
  const trust = { signers: [{ key, keys: pins.historyOf(key), until, earlier }], witnesses: options.trust?.witnesses };
  const { payload: _, ...verdict } = looksLikeCheckpoint(since)
    ? verifyAs(consistencyFormat, proof, { trust, since })
    : verifyAs(inclusionFormat, proof, { trust, record: reading.record ?? null, recordSigner: key });
  // Its signer came from the document, so it is pinned only if that was.
  const standing = verdict.ok && !good.pinned ? 'unpinned' : verdict.standing;
  // A proof that a retired key made cannot show that anything came before that key's end.
  const notices = [reading.gaps, verdict.notices, reading.notices].flatMap((lines) => lines ?? []);
  const doubt = standing === 'partial' && { standing, notices };
  const both = { ...good, ...doubt, proof: { ...verdict, standing, pinned: good.pinned } } as const;
  if (verdict.ok) return witnessedBy(both, verdict.witnessed);
  const code = verdict.code === 'not_witnessed' || verdict.code === 'signer_ended' ? verdict.code : 'wrong_proof';
  return overruled(both, reading, fault(code, verdict.why as string));
}

function demandedKind(kind: string | undefined): string | undefined {
  const name = kind?.trim().toLowerCase();
  if (name === undefined || DOCUMENT_KINDS.some((known) => known === name)) return name;
  throw new CodedError(
    'bad_input',
    `${quoted(name)} is not a kind of document. Use one of: ${DOCUMENT_KINDS.join(', ')}.`,
  );
}

/** Recognises a document by its marks and checks it. Use `documentFromBytes` to read one from a file. */
export function verifyDocument(document: Document, options: DocumentOptions = {}): VerdictByKind {
  return verdictOnAny(document, options) as VerdictByKind;
}

function verdictOnAny(document: Document, options: DocumentOptions): DocumentVerdict {
  const [pins, demanded] = [pinsOf(options), demandedKind(options.kind)];
  const fitting: Format<object, DocumentOptions>[] = formatsFitting(document);
  const [format] = fitting;
  const unclear = ambiguity(
    document,
    fitting.map(({ kind }) => kind),
  );
  if (unclear || !format)
    return failedVerdict('unknown', unclear ?? fault('unknown_format', whyUnknown(document)), pins);
  if (demanded !== undefined && demanded !== format.kind) {
    return failedVerdict(format.kind, fault('wrong_kind', `Its kind is ${format.kind}, not ${demanded}.`), pins);
  }

  const needsProof = options.proof !== undefined && !format.answers?.includes('proof');
  const { reading, verdict, pins: known } = read(format, document, options, needsProof);
  if (!verdict.ok) return verdict;
  if ((options.audience ?? options.nonce) !== undefined && !format.answers?.includes('audience')) {
    const why = 'An audience or nonce was expected, and it is not an attestation.';
    return overruled(verdict, reading, fault('wrong_kind', why));
  }
  return needsProof ? withProof(verdict, document, reading, known, options) : withWitnesses(verdict, reading, options);
}
