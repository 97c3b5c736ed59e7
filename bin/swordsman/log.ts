import { type Command, Option } from 'commander';
import { JSON_FLAG, type JsonFlag, report, wholeNumber } from '../../shared/host/command.ts';
import { withPeriod } from '../../shared/host/period-flags.ts';
import { say } from '../../shared/host/terminal.ts';
import { counted, countedEntries } from '../../shared/text.ts';
import { exportOwnEvidence, readOwnLog } from '../../swordsman/owner/commands/ledger.ts';
import type { EvidenceExport } from '../../swordsman/owner/export-evidence.ts';
import { ENTRY_KINDS, type LedgerLog, type LogFilter, VERDICTS, verdictWord } from '../../swordsman/owner/log.ts';
import { UNSALTED } from './print.ts';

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
  sayTable(rows.map((row) => [`#${row.seq}`, toSeconds(row.at), row.kind, row.by, verdictWord(row), row.summary]));
  if (matched === 0) say('No entries.');
  if (matched > rows.length)
    say(`These are the last ${rows.length} of ${countedEntries(matched)}. --limit shows more.`);
  if (unreadable > 0) say(`${counted(unreadable, 'line')} could not be read. Run "sovereign verify".`);
  if (refusals.length === 0) return;
  say('');
  say('Recent refusals, which are not in the ledger:');
  sayTable(
    refusals.map(({ at, tool, code, message }) => [toSeconds(at), tool, code, message.split(/(?<=\.) /)[0] ?? '']),
  );
}

function sayExport({ records, files, unreadable, withheld }: EvidenceExport): void {
  say(`Exported ${counted(records, 'evidence record')}. Check with "sovereign verify FILE --signer KEY":`);
  for (const file of files) say(`  ${file}`);
  if (withheld > 0) say(`Left out ${counted(withheld, 'older record')}. ${UNSALTED}`);
  if (unreadable > 0) say(`${counted(unreadable, 'line')} could not be read. Run "sovereign verify".`);
}

async function log(flags: JsonFlag & LogFilter & { export?: string }): Promise<void> {
  if (flags.export !== undefined) report(flags, exportOwnEvidence(flags.export, flags), sayExport);
  else report(flags, await readOwnLog(flags), sayLog);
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
