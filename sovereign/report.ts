// Writes the verifier page, filled with the owner's ledger or one session. Only the Swordsman's own command opens the keystore.
import fs from 'node:fs';
import { CodedError, errnoOf } from '../shared/errors.ts';
import { type SessionFacts, sessionFormat } from '../shared/formats/account/report.ts';
import { shortName } from '../shared/formats/account/step.ts';
import type { LedgerReport, ReportFacts } from '../shared/formats/ledger/report.ts';
import { pageWith } from '../shared/formats/ledger/report-page.ts';
import { reportDisclosures } from '../shared/formats/registry.ts';
import { type ReportVerdict, verifyReport } from '../shared/formats/verifiers.ts';
import { verifyAs } from '../shared/formats/verify.ts';
import { absolutePath, packagePath } from '../shared/host/settings.ts';
import { objectIn, textIn } from '../shared/json.ts';
import { msToIso } from '../shared/time.ts';
import { errorIn, type RunOptions, runSwordsman } from './swordsman/commands.ts';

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

const blankPage = (): string => fs.readFileSync(packagePath('dist', 'verifier.html'), 'utf8');

const timedName = (start: string): string => `${start}-${msToIso(Date.now()).replace(/:|\.\d+/g, '')}.html`;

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
  const ledger = options.blank ? undefined : await readLedger(options);
  if (!ledger) return { ok: true, file: writePage(options.out ?? 'verifier.html', blankPage(), 0o644), blank: true };
  const name = timedName('report');
  const file = writePage(options.out ?? name, pageWith(blankPage(), ledger), 0o600);
  const { ok, why, code, signer, omitted, entries, firstBad, checkpointed } = verifyReport(ledger);
  const verdict = { ok, why, code, signer, omitted, entries, firstBad, checkpointed };
  return { ...verdict, file, blank: false, walks: ledger.head !== undefined, discloses: reportDisclosures(ledger) };
}

export interface SessionOptions extends Pick<ReportOptions, 'out' | 'passphraseFile'> {
  session: string;
  since?: number;
  until?: number;
  withhold?: [first: number, last: number][];
  withholdTool?: string[];
  withholdText?: string[];
  withholdPrompts?: boolean;
}

export interface WrittenSession extends SessionFacts {
  ok: true;
  file: string;
  session: string;
  signer: string | null;
  /** What a reader is told that the page lacks. */
  notices: string[];
  /** The numbers of calls whose details are altered or missing, and so stand as withheld. */
  unreadable: number[];
  discloses: Record<string, string>;
}

function shareArguments(options: SessionOptions): string[] {
  const { session, since, until, withhold, withholdTool, withholdText, passphraseFile } = options;
  const flags = {
    session,
    since: since === undefined ? undefined : msToIso(since),
    until: until === undefined ? undefined : msToIso(until),
    withhold: withhold?.map((run) => run.join('-')),
    'withhold-tool': withholdTool,
    'withhold-text': withholdText,
    'passphrase-file': passphraseFile,
  };
  const given = Object.entries(flags).flatMap(([name, value = []]) => [value].flat().map((one) => `--${name}=${one}`));
  return ['share', ...given, ...(options.withholdPrompts ? ['--withhold-prompts'] : [])];
}

const SESSION_DISCLOSES = {
  'shown calls': sessionFormat.discloses,
  prompts: 'those that were recorded, unless withheld',
  'withheld calls': 'where each stood, whether it has an outcome, and its sandbox profile',
  ledger: 'its size, and no entry but the seal',
};

export async function writeSessionReport(
  options: SessionOptions,
  how: RunOptions = { interactive: true },
): Promise<WrittenSession> {
  if (options.out !== undefined) checkOut(options.out);
  const { failed, body } = await runSwordsman(shareArguments(options), how);
  if (!body) throw new CodedError('no_report', '"swordsman share" stopped early. Nothing was written.');
  if (failed) throw errorIn(body);
  const report = objectIn(body.report);
  const verdict = verifyAs(sessionFormat, { value: report }, {});
  if (!verdict.ok) throw new CodedError('ledger_damaged', `${verdict.why} Run "swordsman verify".`);
  const { signer, notices = [], calls, asked, denied, failed: failures, files, withheld, erased, confined } = verdict;
  const session = shortName(textIn(objectIn(verdict.payload).session));
  const file = writePage(options.out ?? timedName(`session-${session}`), pageWith(blankPage(), report), 0o600);
  const counts = { calls, asked, denied, failed: failures, files, withheld, erased, confined };
  const unreadable = body.unreadable as number[];
  return { ok: true, file, session, signer, ...counts, notices, unreadable, discloses: SESSION_DISCLOSES };
}
