import { type Command, Option } from 'commander';
import { JSON_FLAG, type JsonFlag, report, wholeNumber } from '../../shared/host/command.ts';
import { withPeriod } from '../../shared/host/period-flags.ts';
import { say } from '../../shared/host/terminal.ts';
import { counted } from '../../shared/text.ts';
import { type EvidenceExport, exportEvidence } from '../../swordsman/owner/export-evidence.ts';
import { ENTRY_KINDS, type LedgerLog, type LogFilter, readLog, VERDICTS } from '../../swordsman/owner/log.ts';
import { entries, ownGate, ownHost } from './owner.ts';

const toSeconds = (at: string): string => at.replace(/\.\d+/, '');

function sayTable(rows: string[][]): void {
  const widths = rows.reduce<number[]>((most, row) => row.map((cell, i) => Math.max(cell.length, most[i] ?? 0)), []);
  for (const row of rows)
    say(
      row
        .map((cell, i) => cell.padEnd(widths[i] ?? 0))
        .join('  ')
        .trimEnd(),
    );
}

function sayLog({ entries: rows, matched, unreadable, refusals }: LedgerLog): void {
  sayTable(
    rows.map(({ seq, at, kind, by, verdict, asked, summary }) => [
      `#${seq}`,
      toSeconds(at),
      kind,
      by,
      asked ? 'asked' : verdict,
      summary,
    ]),
  );
  if (matched === 0) say('No entries.');
  if (matched > rows.length) say(`These are the last ${rows.length} of ${entries(matched)}. --limit shows more.`);
  if (unreadable > 0) say(`${counted(unreadable, 'line')} could not be read. Run "swordsman verify".`);
  if (refusals.length === 0) return;
  say('');
  say('Recent refusals, which are not in the ledger:');
  sayTable(
    refusals.map(({ at, tool, code, message }) => [toSeconds(at), tool, code, message.split(/(?<=\.) /)[0] ?? '']),
  );
}

function sayExport({ records, files, unreadable }: EvidenceExport): void {
  say(`Exported ${counted(records, 'evidence record')}. Check with "mage verify FILE --signer KEY":`);
  for (const file of files) say(`  ${file}`);
  if (unreadable > 0) say(`${counted(unreadable, 'line')} could not be read. Run "swordsman verify".`);
}

function log(flags: JsonFlag & LogFilter & { export?: string }): void {
  const { keystore } = ownGate();
  keystore.identity();
  if (flags.export !== undefined) report(flags, exportEvidence(keystore.files, flags.export, flags), sayExport);
  else report(flags, readLog(keystore, flags, ownHost().settings.home), sayLog);
}

export function registerLog(program: Command): void {
  withPeriod(program.command('log'), 'utc')
    .description('show what was signed, and what was recently refused')
    .addOption(new Option('--kind <KIND>', 'only entries of this kind').choices(ENTRY_KINDS))
    .addOption(new Option('--verdict <VERDICT>', 'only this verdict').choices(VERDICTS))
    .option('--limit <N>', 'how many of the newest entries', wholeNumber, 50)
    .addOption(
      new Option('--export <FILE>', 'write the evidence chain to a new .json file').conflicts([
        'kind',
        'verdict',
        'limit',
      ]),
    )
    .option(...JSON_FLAG)
    .action(log);
}
