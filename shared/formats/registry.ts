// Every format that a verifier knows. A new one is a line here.

import type { JsonObject } from '../json.ts';
import { sessionFormat } from './account/report.ts';
import { stepFormat } from './account/step.ts';
import { citationFormat, commitmentFormat } from './citation.ts';
import { cardFormat } from './city/card.ts';
import { cityKeyFormat, keyRecordFormat } from './city/record.ts';
import { commitCommitmentFormat, commitFormat } from './commits/envelope.ts';
import { canonFormat, deltaFormat, masterFormat, networkFormat } from './delta/receipts.ts';
import type { Document } from './document.ts';
import { evidenceFormat, intentFormat } from './evidence/ccs.ts';
import { evidenceChainFormat } from './evidence/chain.ts';
import { l1Format } from './evidence/l1.ts';
import { summaryOf } from './format.ts';
import { heartbeatFormat } from './heartbeat.ts';
import { keyHistoryFormat } from './keys/history.ts';
import { checkpointFormat } from './ledger/checkpoint.ts';
import { parseEntry } from './ledger/entry.ts';
import { consentFormat, policyChangeFormat, repairFormat, undoFormat } from './ledger/owner-records.ts';
import { consistencyFormat, inclusionFormat } from './ledger/proof.ts';
import { type LedgerReport, reportFormat } from './ledger/report.ts';
import { relationshipFormat } from './meeting/relationship.ts';
import {
  addressFormat,
  attestationFormat,
  carrierFormat,
  carrierNoteFormat,
  psiFinishFormat,
  psiOfferFormat,
  psiReplyFormat,
} from './meeting/statement.ts';

/** Their order decides nothing. */
export const FORMATS = [
  keyRecordFormat,
  cityKeyFormat,
  cardFormat,
  citationFormat,
  commitmentFormat,
  commitFormat,
  commitCommitmentFormat,
  keyHistoryFormat,
  checkpointFormat,
  inclusionFormat,
  consistencyFormat,
  reportFormat,
  sessionFormat,
  consentFormat,
  policyChangeFormat,
  repairFormat,
  undoFormat,
  stepFormat,
  heartbeatFormat,
  networkFormat,
  canonFormat,
  masterFormat,
  deltaFormat,
  evidenceFormat,
  evidenceChainFormat,
  intentFormat,
  l1Format,
  relationshipFormat,
  attestationFormat,
  addressFormat,
  carrierFormat,
  carrierNoteFormat,
  psiOfferFormat,
  psiReplyFormat,
  psiFinishFormat,
];

export type KnownFormat = (typeof FORMATS)[number];

export const DOCUMENT_KINDS = FORMATS.map(({ kind }) => kind);

export function formatsFitting(document: Document): KnownFormat[] {
  // A picture's `value` is the key that it carries, and a key may hold anything.
  return document.png ? [keyRecordFormat] : FORMATS.filter((format) => format.fits(document));
}

/** The format of a ledger entry's record. Undefined for one from a newer release. */
function formatOf(record: JsonObject): KnownFormat | undefined {
  const [format, another] = formatsFitting({ value: record });
  return another ? undefined : format;
}

/** One line about a record, for logs and pages. */
export function summarise(record: JsonObject): string {
  const format = formatOf(record);
  return format ? summaryOf(format, record) : '';
}

/** What a report tells whoever is given it, by the kind of record. */
export function reportDisclosures({ entries, head }: LedgerReport): Record<string, string> {
  const records = [...entries.map((line) => parseEntry(line, 0)?.record), head?.key];
  const formats = new Set([reportFormat, ...records.map((record) => record && formatOf(record))]);
  return Object.fromEntries([...formats].flatMap((format) => (format ? [[format.kind, format.discloses]] : [])));
}
