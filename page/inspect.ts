// From the bytes that were given to all that the page may show. A view gets nothing that a signature did not cover.
import { type Document, documentFromBytes } from '../shared/formats/document.ts';
import type { LedgerReport } from '../shared/formats/ledger/report.ts';
import type { ReportVerdict } from '../shared/formats/verifiers.ts';
import { type DocumentVerdict, verifyDocument } from '../shared/formats/verify.ts';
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

/** Throws a `CodedError` for a file or a pin that cannot be read. */
export function inspect(job: Job, onProgress: (shareDone: number) => void = () => {}): Finding {
  const document = read(job.document);
  const passed: Row[] = [];
  const { payload: _, ...verdict } = verifyDocument(document, {
    signer: job.signer,
    proof: job.proof && (read(job.proof).value ?? null),
    onEntry(entry, shareDone) {
      passed.push(entryRow(entry));
      onProgress(shareDone);
    },
  });
  const pictures =
    verdict.kind === 'ledger-report'
      ? reportPictures(document.value as LedgerReport, verdict, passed)
      : [pictureOf(document, verdict, job.signer)];
  return { verdict, cautions: verdict.notices ?? [], pictures: pictures.filter((picture) => picture !== undefined) };
}

function reportPictures({ head }: LedgerReport, verdict: ReportVerdict, passed: Row[]): (Picture | undefined)[] {
  const { ok, omitted = 0, entries = 0, firstBad } = verdict;
  const rows = passed.filter(({ number }) => firstBad === undefined || number < firstBad);
  const chain = { type: 'chain', of: 'entry', rows, last: omitted + entries, firstBad } as const;
  return [ok || rows.length > 0 || firstBad ? chain : undefined, ok && head ? walkPicture(head.key) : undefined];
}
