// Writes the verifier page, filled with the owner's ledger. Only the Swordsman's own command opens the keystore.
import fs from 'node:fs';
import { type Command, Option } from 'commander';
import { execaNode } from 'execa';
import { CodedError, errnoOf } from '../shared/errors.ts';
import { type LedgerReport, type ReportVerdict, verifyReport } from '../shared/formats/ledger/report.ts';
import { pageWith } from '../shared/formats/ledger/report-page.ts';
import { JSON_FLAG, type JsonFlag, report, wholeNumber } from '../shared/host/command.ts';
import { absolutePath, commandPath, packagePath } from '../shared/host/settings.ts';
import { say, sayFields, sayOutcome } from '../shared/host/terminal.ts';
import { isObject, tryJson } from '../shared/json.ts';
import { counted } from '../shared/text.ts';
import { msToIso } from '../shared/time.ts';

interface Flags extends JsonFlag {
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
async function askSwordsman({ limit, walks, passphraseFile }: Flags): Promise<LedgerReport | undefined> {
  const args = ['report', '--json'];
  if (walks) args.push('--walks');
  if (limit !== undefined) args.push(`--limit=${limit}`);
  if (passphraseFile !== undefined) args.push(`--passphrase-file=${passphraseFile}`);
  const options = { reject: false, ipc: false, stdin: 'inherit', stderr: 'inherit' } as const;
  const { stdout, failed } = await execaNode(commandPath('swordsman'), args, options);
  const answer = tryJson(stdout);
  if (!isObject(answer)) throw new CodedError('no_report', '"swordsman report" stopped early. Nothing was written.');
  if (!failed) return answer as unknown as LedgerReport;
  if (answer.code === 'no_identity') return undefined;
  throw new CodedError(String(answer.code), String(answer.error ?? answer.refused));
}

type Written = Omit<ReportVerdict, 'pinned'> & { file: string; walks: boolean };

function sayWritten(
  { ok, why, file, signer, entries = 0, omitted = 0, checkpointed, walks }: Written,
  flags: Flags,
): void {
  sayOutcome(ok, ok ? `Wrote ${file}` : `Wrote ${file}, but the ledger does not verify. ${why}`);
  const held = counted(entries + omitted, 'entry', 'entries');
  const noWalks = flags.walks ? 'none could be read from the ledger' : 'left out; --walks adds them';
  sayFields({
    signer,
    ledger: omitted > 0 ? `the newest ${entries.toLocaleString('en-US')} of ${held}` : held,
    checkpoint: checkpointed === false ? 'none, as no passphrase was given' : checkpointed && 'signed just now',
    walks: walks ? 'included, with the name of every page' : noWalks,
  });
  say('Open it in a browser. Only you can read the file until you hand it over.');
}

async function run(flags: Flags): Promise<void> {
  if (flags.out !== undefined) checkOut(flags.out);
  const blankPage = fs.readFileSync(packagePath('dist', 'verifier.html'), 'utf8');
  const ledger = flags.blank ? undefined : await askSwordsman(flags);
  if (!ledger) {
    const file = writePage(flags.out ?? 'verifier.html', blankPage, 0o644);
    return report(flags, { ok: true, file, blank: true }, () => {
      sayOutcome(true, `Wrote the empty verifier to ${file}`);
      if (!flags.blank) say('There is no keystore, so there is no ledger to put in it. "swordsman init" makes one.');
    });
  }
  const name = `report-${msToIso(Date.now()).replace(/:|\.\d+/g, '')}.html`;
  const file = writePage(flags.out ?? name, pageWith(blankPage, ledger), 0o600);
  const { pinned: _, ...verdict } = verifyReport(ledger);
  const written = { ...verdict, file, blank: false, walks: ledger.head !== undefined };
  report(flags, written, () => sayWritten(written, flags));
}

export function register(program: Command): void {
  program
    .command('report')
    .description('write your ledger as one web page that verifies itself, to review or to hand to an auditor')
    .option('--out <FILE>', 'a new .html file (default: report-TIME.html)')
    .option('--limit <N>', 'how many of the newest entries (default: 1000)', wholeNumber)
    .option('--walks', 'add the head key, which names every page that was walked')
    .option('--passphrase-file <FILE>', 'have the Swordsman read the passphrase from its first line')
    .addOption(new Option('--blank', 'write the empty verifier').conflicts(['limit', 'walks', 'passphraseFile']))
    .option(...JSON_FLAG)
    .action(run);
}
