// Writes the verifier page, filled with the owner's ledger or one session. Only the Swordsman's own command opens the keystore.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError, errnoOf } from '../shared/errors.ts';
import { type SessionFacts, sessionFormat, type Withheld } from '../shared/formats/account/report.ts';
import { shortName } from '../shared/formats/account/step.ts';
import type { LedgerReport, ReportFacts } from '../shared/formats/ledger/report.ts';
import { embeddable, MAX_REPORT_BYTES, pageWith } from '../shared/formats/ledger/report-page.ts';
import { reportDisclosures } from '../shared/formats/registry.ts';
import { type ReportVerdict, verifyReport } from '../shared/formats/verifiers.ts';
import { type DocumentVerdict, verifyAs, verifyDocument } from '../shared/formats/verify.ts';
import { readInputDocument } from '../shared/host/input.ts';
import { absolutePath, packagePath, readSettings } from '../shared/host/settings.ts';
import { type JsonObject, objectIn, textIn } from '../shared/json.ts';
import { MIB, tooLarge } from '../shared/limits.ts';
import { msToIso } from '../shared/time.ts';
import { askSwordsman, type CommandOptions, errorIn, isFailure } from './swordsman/commands.ts';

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

/** The default path of a page. It is not in the working folder, where it could be committed by mistake. */
function defaultFile(name: string): string {
  const folder = path.join(readSettings().home, 'reports');
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const start = path.join(folder, `${name}-${msToIso(Date.now()).replace(/:|\.\d+/g, '')}`);
  let file = `${start}.html`;
  for (let copy = 2; fs.existsSync(file); copy++) file = `${start}-${copy}.html`;
  return file;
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

function askForReport(args: string[], how: CommandOptions): Promise<JsonObject> {
  return askSwordsman(args, how).catch(() => {
    throw new CodedError('no_report', `"swordsman ${args[0]}" stopped early. Nothing was written.`);
  });
}

/** Undefined if there is no keystore. The Swordsman shares our terminal, so a passphrase never enters this process. */
async function readLedger({ limit, walks, passphraseFile }: ReportOptions): Promise<LedgerReport | undefined> {
  const args = ['report'];
  if (walks) args.push('--walks');
  if (limit !== undefined) args.push(`--limit=${limit}`);
  if (passphraseFile !== undefined) args.push(`--passphrase-file=${passphraseFile}`);
  const body = await askForReport(args, { interactive: true });
  if (!isFailure(body)) return body as unknown as LedgerReport;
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

async function writeReport(options: ReportOptions): Promise<WrittenVerifier | WrittenReport> {
  if (options.out !== undefined) checkOut(options.out);
  const ledger = options.blank ? undefined : await readLedger(options);
  if (!ledger) {
    const out = options.out ?? (options.blank ? 'verifier.html' : defaultFile('verifier'));
    return { ok: true, file: writePage(out, blankPage(), 0o644), blank: true };
  }
  const file = writePage(options.out ?? defaultFile('report'), pageWith(blankPage(), ledger), 0o600);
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
  include?: [first: number, last: number][];
  withPrompts?: boolean;
}

export interface WrittenSession extends SessionFacts {
  ok: true;
  file: string;
  session: string;
  signer: string | null;
  /** The notices that tell a reader what the page leaves out. */
  notices: string[];
  /** The numbers of calls whose details are altered or missing. The page shows them as withheld. */
  unreadable: number[];
  /** Each call or prompt that was kept off the page, and why. */
  keptOff: Withheld[];
  discloses: Record<string, string>;
}

function shareArguments(options: SessionOptions): string[] {
  const { session, since, until, withhold, withholdTool, withholdText, include, passphraseFile } = options;
  const flags = {
    session,
    since: since === undefined ? undefined : msToIso(since),
    until: until === undefined ? undefined : msToIso(until),
    withhold: withhold?.map((run) => run.join('-')),
    'withhold-tool': withholdTool,
    'withhold-text': withholdText,
    include: include?.map((run) => run.join('-')),
    'passphrase-file': passphraseFile,
  };
  const given = Object.entries(flags).flatMap(([name, value = []]) => [value].flat().map((one) => `--${name}=${one}`));
  return ['share', ...given, ...(options.withPrompts ? ['--with-prompts'] : [])];
}

const sessionDisclosures = ({ withPrompts }: SessionOptions): Record<string, string> => ({
  'shown calls': sessionFormat.discloses,
  prompts: withPrompts ? "yours, and the agent's messages" : 'left out; --with-prompts adds them',
  'withheld calls': 'the number of each, whether it has an outcome, and its sandbox profile',
  ledger: 'its size, and no entry but the seal',
});

export async function writeSessionReport(
  options: SessionOptions,
  how: CommandOptions = { interactive: true },
): Promise<WrittenSession> {
  if (options.out !== undefined) checkOut(options.out);
  const body = await askForReport(shareArguments(options), how);
  if (isFailure(body)) throw errorIn(body);
  const report = objectIn(body.report);
  const verdict = verifyAs(sessionFormat, { value: report }, {});
  if (!verdict.ok) throw new CodedError('ledger_damaged', `${verdict.why} Run "sovereign verify".`);
  const {
    signer,
    notices = [],
    calls,
    asked,
    denied,
    failed: failures,
    files,
    withheld,
    erased,
    confined,
    whole,
  } = verdict;
  const session = shortName(textIn(objectIn(verdict.payload).session));
  const file = writePage(options.out ?? defaultFile(`session-${session}`), pageWith(blankPage(), report), 0o600);
  const counts = { calls, asked, denied, failed: failures, files, withheld, erased, confined, whole };
  const keptOff = body.keptOff as Withheld[];
  const unreadable = body.unreadable as number[];
  return {
    ok: true,
    file,
    session,
    signer,
    ...counts,
    notices,
    unreadable,
    keptOff,
    discloses: sessionDisclosures(options),
  };
}

export type RedrawnPage = Pick<DocumentVerdict, 'ok' | 'kind' | 'code' | 'why' | 'signer' | 'notices'> & {
  file: string;
  from: string;
};

/** Puts the data of someone else's page into this copy of the verifier. None of their markup or script comes along. */
async function redrawPage(from: string, out: string | undefined): Promise<RedrawnPage> {
  if (out !== undefined) checkOut(out);
  const document = await readInputDocument(from, readSettings().privateFolders);
  const { ok, kind, code = 'wrong_kind', why, signer, notices } = verifyDocument(document);
  // An ambiguous report is refused too, because writing it out again would pick one meaning and hide the ambiguity.
  if (!kind.endsWith('-report')) {
    const cause = kind === 'unknown' ? why : 'It is another kind of document, which "sovereign verify" checks.';
    throw new CodedError(code, `${from} holds no report that can be drawn. ${cause}`);
  }
  if (Buffer.byteLength(embeddable(document.value)) > MAX_REPORT_BYTES) {
    throw tooLarge(`The report in ${from}`, `${MAX_REPORT_BYTES / MIB} MiB`);
  }
  const file = writePage(out ?? defaultFile('received'), pageWith(blankPage(), objectIn(document.value)), 0o600);
  return { ok, kind, ...(!ok && { code, why }), signer, notices, file, from };
}

export type PageOptions = ReportOptions & Partial<SessionOptions> & { from?: string; withholdPrompts?: boolean };

const SESSION_OPTIONS = [
  'since',
  'until',
  'withhold',
  'withholdTool',
  'withholdText',
  'withholdPrompts',
  'include',
  'withPrompts',
] as const;

/**
 * Writes one session's page with `session`, redraws someone else's page with `from`, and otherwise writes the ledger's.
 */
export async function writeChosenPage(
  options: PageOptions,
): Promise<WrittenSession | RedrawnPage | WrittenVerifier | WrittenReport> {
  const { session, from, out } = options;
  if (session !== undefined) return writeSessionReport({ ...options, session });
  if (SESSION_OPTIONS.some((name) => options[name] !== undefined)) {
    const flags = '--since, --until, --include, --with-prompts and the --withhold flags';
    throw new CodedError('bad_usage', `${flags} are for one session. Add --session.`);
  }
  return from === undefined ? writeReport(options) : redrawPage(from, out);
}
