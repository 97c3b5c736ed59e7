// Writes the verifier page, filled with the owner's ledger. Only the Swordsman's own command opens the keystore.
import fs from 'node:fs';
import { CodedError, errnoOf } from '../shared/errors.ts';
import type { LedgerReport, ReportFacts } from '../shared/formats/ledger/report.ts';
import { pageWith } from '../shared/formats/ledger/report-page.ts';
import { reportDisclosures } from '../shared/formats/registry.ts';
import { type ReportVerdict, verifyReport } from '../shared/formats/verifiers.ts';
import { absolutePath, packagePath } from '../shared/host/settings.ts';
import { msToIso } from '../shared/time.ts';
import { errorIn, runSwordsman } from './swordsman/commands.ts';

export interface ReportOptions {
  out?: string;
  blank?: boolean;
  walks?: boolean;
  limit?: number;
  passphraseFile?: string;
}

const outExists = (file: string): CodedError =>
  new CodedError('out_exists', `${file} exists, and is never replaced. Give --out another name.`);

/** Checked before a passphrase is asked for. */
function checkOut(out: string): void {
  if (!/\.html?$/i.test(out)) throw new CodedError('bad_usage', 'Give --out a file name that ends in .html.');
  if (fs.existsSync(absolutePath(out))) throw outExists(absolutePath(out));
}

function writePage(out: string, page: string, mode: number): string {
  const file = absolutePath(out);
  try {
    fs.writeFileSync(file, page, { flag: 'wx', mode });
  } catch (error) {
    if (errnoOf(error) === 'ENOSPC') fs.rmSync(file, { force: true });
    throw errnoOf(error) === 'EEXIST' ? outExists(file) : error;
  }
  return file;
}

/** Undefined if there is no keystore. The Swordsman shares our terminal, so a passphrase never enters this process. */
async function readLedger({ limit, walks, passphraseFile }: ReportOptions): Promise<LedgerReport | undefined> {
  const args = ['report'];
  if (walks) args.push('--walks');
  if (limit !== undefined) args.push(`--limit=${limit}`);
  if (passphraseFile !== undefined) args.push(`--passphrase-file=${passphraseFile}`);
  const { failed, body } = await runSwordsman(args, { interactive: true });
  if (!body) throw new CodedError('no_report', '"swordsman report" stopped early. Nothing was written.');
  if (!failed) return body as unknown as LedgerReport;
  if (body.code === 'no_identity') return undefined;
  throw errorIn(body);
}

export type WrittenReport = Pick<ReportVerdict, 'ok' | 'why' | 'code' | 'signer' | keyof ReportFacts> & {
  file: string;
  blank: false;
  walks: boolean;
  /** What the page tells whoever is given it, by the kind of record. */
  discloses: Record<string, string>;
};

/** The page with no ledger in it. */
export interface WrittenVerifier {
  ok: true;
  file: string;
  blank: true;
}

export async function writeReport(options: ReportOptions): Promise<WrittenVerifier | WrittenReport> {
  if (options.out !== undefined) checkOut(options.out);
  const blankPage = fs.readFileSync(packagePath('dist', 'verifier.html'), 'utf8');
  const ledger = options.blank ? undefined : await readLedger(options);
  if (!ledger) return { ok: true, file: writePage(options.out ?? 'verifier.html', blankPage, 0o644), blank: true };
  const name = `report-${msToIso(Date.now()).replace(/:|\.\d+/g, '')}.html`;
  const file = writePage(options.out ?? name, pageWith(blankPage, ledger), 0o600);
  const { ok, why, code, signer, omitted, entries, firstBad, checkpointed } = verifyReport(ledger);
  const verdict = { ok, why, code, signer, omitted, entries, firstBad, checkpointed };
  return { ...verdict, file, blank: false, walks: ledger.head !== undefined, discloses: reportDisclosures(ledger) };
}
