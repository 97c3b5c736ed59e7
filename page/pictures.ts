// What each kind of document has to show, as plain data. A signer can sign any shape, so no member is taken for granted.
import { type CityKey, deriveKey, stepsOf, walksOf } from '../shared/formats/city/key.ts';
import { isVertex } from '../shared/formats/city/lattice.ts';
import { recordIn } from '../shared/formats/city/record.ts';
import { receiptIn } from '../shared/formats/delta/saved.ts';
import type { Document } from '../shared/formats/document.ts';
import type { Entry } from '../shared/formats/ledger/entry.ts';
import { verifyEvidenceChain } from '../shared/formats/verifiers.ts';
import type { DocumentVerdict } from '../shared/formats/verify.ts';
import { isObject, type JsonObject } from '../shared/json.ts';
import { counted } from '../shared/text.ts';
import { isoToMs } from '../shared/time.ts';

export interface WalkPicture {
  type: 'walk';
  glyphs: string;
  lit: number[];
  walked: number[];
  walks: { name: string; steps: { page: string; vertex?: number }[] }[];
}

export interface ScorePicture {
  type: 'score';
  claim: string;
  score?: number;
  narrative: string;
  sources: string[];
  measurements: { name: string; verdict: string; explanation: string }[];
}

export interface Row {
  number: number;
  /** In milliseconds, by the signer's clock. */
  time?: number;
  kind: string;
  verdict: string;
  summary: string;
  record: JsonObject;
}

export interface ChainPicture {
  type: 'chain';
  of: 'entry' | 'record';
  /** Those that passed. Nothing is shown of the first bad one, or of any after it. */
  rows: Row[];
  last: number;
  firstBad?: number | undefined;
}

export interface TreePicture {
  type: 'tree';
  size: number;
  /** The entry that is proved, or the size of the earlier tree. */
  seq?: number;
  sinceSize?: number;
}

export type Picture = WalkPicture | ScorePicture | ChainPicture | TreePicture;

const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');
const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const numberOf = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined);
const joined = (parts: string[], by: string): string => parts.filter(Boolean).join(by);

export function walkPicture(verified: JsonObject): WalkPicture {
  const key = verified as CityKey;
  const { glyphs, lit, walked } = deriveKey(key);
  const walks = stepsOf(key).map((steps, i) => ({
    name: textOf(objectOf(walksOf(key)[i]).name),
    steps: steps.map(({ site, slug, vertex }) => ({
      page: joined([textOf(site), textOf(slug)], ' / '),
      vertex: isVertex(vertex) ? vertex : undefined,
    })),
  }));
  return { type: 'walk', glyphs, lit, walked, walks };
}

/** Reads only members that the receipt's hash covers, and never the unsigned view beside it in a saved result. */
function networkScore({ claim, narrative, payload }: JsonObject, score: number | undefined): ScorePicture {
  const { base, measurements } = objectOf(payload);
  return {
    type: 'score',
    claim: textOf(objectOf(claim).text),
    score,
    narrative: textOf(narrative),
    sources: listOf(objectOf(base).sources).map(textOf),
    measurements: listOf(measurements)
      .filter(isObject)
      .map(({ type, verdict, explanation }) => ({
        name: textOf(type),
        verdict: textOf(verdict),
        explanation: textOf(explanation),
      })),
  };
}

/** Goes by the record's members, so that a new kind of entry says what it can. */
function summaryOf({ kappa, walks, claim, claim_id, tool, caller, findings, would_have, fault }: JsonObject): string {
  const rules = listOf(findings).map((finding) => textOf(objectOf(finding).rule));
  const parts = [
    textOf(kappa) && `${counted(numberOf(walks) ?? 0, 'walk')}, as ${textOf(kappa).slice(0, 19)}…`,
    textOf(objectOf(claim).text) || textOf(claim_id),
    joined([textOf(tool), textOf(caller)], ' for '),
    joined(rules, ', '),
    textOf(would_have) && 'only audit mode let it through',
    textOf(fault),
  ];
  return joined(parts, ' · ');
}

export function entryRow({ seq, at, kind, by, record, bare }: Entry): Row {
  // A bare record's signature covers only these members, so others could have been added to it.
  const signed = bare ? { kappa: record.kappa, prior: record.prior, at, walks: record.walks } : record;
  const summary = joined([summaryOf(signed), by === 'owner' ? 'by the owner' : ''], ' · ');
  return { number: seq, time: isoToMs(at), kind, verdict: textOf(signed.verdict) || 'signed', summary, record: signed };
}

function evidenceRow(value: unknown, index: number): Row {
  const record = objectOf(value);
  const seconds = numberOf(record.issued_at);
  return {
    number: index + 1,
    time: seconds === undefined ? isoToMs(record.issued_at) : seconds * 1000,
    kind: textOf(record.channel) || 'evidence',
    verdict: textOf(record.verdict),
    summary: summaryOf(record),
    record,
  };
}

function chainPicture(chain: unknown[], firstBad: number | undefined, signer: string | undefined): ChainPicture {
  // A broken chain's verdict does not say whether its good part is the pinned signer's. Its first record does.
  const good = firstBad === undefined || verifyEvidenceChain(chain.slice(0, 1), { signer }).ok;
  const rows = good ? chain.slice(0, firstBad && firstBad - 1).map(evidenceRow) : [];
  return { type: 'chain', of: 'record', rows, last: chain.length, firstBad };
}

/** Undefined for a kind that has no picture, and for whatever did not verify, except the good start of a chain. */
export function pictureOf(
  document: Document,
  verdict: DocumentVerdict,
  signer: string | undefined,
): Picture | undefined {
  const facts: JsonObject = { ...verdict };
  const firstBad = numberOf(facts.firstBad);
  if (verdict.kind === 'evidence-chain' && (verdict.ok || firstBad)) {
    return chainPicture(listOf(document.value), firstBad, signer);
  }
  if (!verdict.ok) return undefined;
  const score = numberOf(facts.vScore);
  switch (verdict.kind) {
    case 'key-record':
      return recordIn(document).keys.filter(isObject).map(walkPicture)[0];
    case 'network-receipt':
      return networkScore(objectOf(receiptIn(document.value)), score);
    case 'canon-receipt':
      return { type: 'score', claim: textOf(facts.claimId), score, narrative: '', sources: [], measurements: [] };
    case 'evidence-record':
    case 'l1-receipt':
      return chainPicture([document.value], undefined, signer);
    case 'checkpoint':
    case 'inclusion-proof':
    case 'consistency-proof': {
      const seq = numberOf(objectOf(facts.entry).seq);
      return { type: 'tree', size: Number(facts.size), seq, sinceSize: numberOf(facts.sinceSize) };
    }
    default:
      return undefined;
  }
}
