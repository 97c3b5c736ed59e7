// From the bytes that were given to all that the page may show. A view gets nothing that a signature did not cover.
import { type Document, documentFromBytes } from '../shared/formats/document.ts';
import { type LedgerReport, REPORT_PROVES, verifyReport } from '../shared/formats/ledger/report.ts';
import { type DocumentOptions, type DocumentVerdict, verifyDocument } from '../shared/formats/verify.ts';
import { isObject, type JsonObject } from '../shared/json.ts';
import { counted } from '../shared/text.ts';
import { entryRow, type Picture, pictureOf, type Row, walkPicture } from './pictures.ts';

export interface Given {
  name: string;
  bytes: Uint8Array;
}

export interface Job {
  document: Given;
  proof?: Given;
  signer?: string;
}

export interface Finding {
  verdict: DocumentVerdict;
  /** What a reader must know beyond the verdict. */
  cautions: string[];
  pictures: Picture[];
}

const read = ({ name, bytes }: Given): Document => documentFromBytes(bytes, name);

/** Of any version, so that a later one is named as such. */
const isReport = ({ value, png }: Document): boolean =>
  !png && isObject(value) && typeof value.kind === 'string' && value.kind.startsWith('sovereign-suite.ledger-report/');

function inspectReport(
  report: unknown,
  { signer, proof }: DocumentOptions,
  onProgress: (share: number) => void,
): Finding {
  const passed: Row[] = [];
  const result = verifyReport(report, {
    signer,
    since: proof,
    onEntry(entry, shareDone) {
      passed.push(entryRow(entry));
      onProgress(shareDone);
    },
  });
  const { ok, omitted = 0, entries = 0, firstBad, checkpointed } = result;
  const verdict = { kind: 'ledger-report', ...result, ...(ok && { proves: REPORT_PROVES }) };
  const rows = passed.filter(({ number }) => firstBad === undefined || number < firstBad);
  const pictures: Picture[] = [];
  if (ok || rows.length > 0 || firstBad)
    pictures.push({ type: 'chain', of: 'entry', rows, last: omitted + entries, firstBad });
  if (!ok) return { verdict, cautions: [], pictures };

  const { head } = report as LedgerReport;
  if (head) pictures.push(walkPicture(head.key as JsonObject));
  const cautions = [
    omitted > 0 &&
      `These are the newest ${entries.toLocaleString('en-US')} of ${counted(omitted + entries, 'entry', 'entries')}. The older ones are here only as hashes.`,
    !checkpointed && 'The report has no checkpoint, so anyone who held it could have cut entries off its end.',
    head &&
      !rows.some(({ kind }) => kind === 'key') &&
      'The walks are signed, but their entry is not among those shown, so a later key may exist.',
  ];
  return { verdict, cautions: cautions.filter((caution) => typeof caution === 'string'), pictures };
}

/** Throws a `CodedError` for a file or a pin that cannot be read. */
export function inspect(job: Job, onProgress: (shareDone: number) => void = () => {}): Finding {
  const document = read(job.document);
  const options = { signer: job.signer, proof: job.proof && (read(job.proof).value ?? null) };
  if (isReport(document)) return inspectReport(document.value, options, onProgress);
  const verdict = verifyDocument(document, options);
  const picture = pictureOf(document, verdict, job.signer);
  return { verdict, cautions: [], pictures: picture ? [picture] : [] };
}
