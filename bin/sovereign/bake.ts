import type { Command } from 'commander';
import type { BakeReport } from '../../bake/bake.ts';
import type { Changes } from '../../bake/changes.ts';
import { leftOutLines } from '../../bake/left-out.ts';
import type { FileNotice } from '../../bake/sources/draft.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { createProgress, note, say, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { counted, printable, shellWord, someLines } from '../../shared/text.ts';
import { type BakeListener, type BakeOptions, runBake } from '../../sovereign/bake.ts';

function noteNotices(label: string, notices: FileNotice[]): void {
  for (const { file, reason } of notices) note(`${label} ${file}: ${reason}`);
}

type Flags = JsonFlag & BakeOptions;

function sayChanges(changes: Changes | null): void {
  const lists = Object.entries(changes ?? {}).filter(([, pages]) => pages.length > 0);
  if (changes && lists.length === 0) say('  No page has changed since the last bake.');
  for (const [how, pages] of lists) say(`  ${pages.length} ${how}: ${someLines(pages, 8).join(', ')}`);
}

function sayReport({ out, pages, postured, links, sites, changes, skipped, omitted, warnings }: BakeReport): void {
  noteNotices('Warning for', warnings);
  sayOutcome(true, `Baked ${counted(pages, 'page')} with ${counted(links, 'link')} into ${out}`);
  sayFields({
    sites: sites.map((site) => `${site.id} (${site.pages})`).join(', '),
    postured: postured || null,
    warnings: warnings.length || null,
  });
  sayChanges(changes);
  say(`To give it to your agent, run: sovereign setup --bake ${shellWord(out)}`);
  for (const line of leftOutLines({ skipped, omitted })) say(line);
}

function sayBakedAgain({ warnings, pages, changes, skipped, omitted }: BakeReport): void {
  noteNotices('Warning for', warnings);
  sayOutcome(true, `Baked ${counted(pages, 'page')} again.`);
  sayChanges(changes);
  for (const line of leftOutLines({ skipped, omitted })) say(line);
}

/** A watch prints one line of JSON for each bake. */
const sayLine = (value: object): void => console.log(printable(JSON.stringify(value)));

const inTerminal = (flags: Flags): BakeListener => ({
  progress: createProgress(),
  baked: (result) => (flags.json && flags.watch ? sayLine(result) : report(flags, result, sayReport)),
  skipped: (notices) => noteNotices('Skipped', flags.json ? [] : notices),
  warn: note,
  watching: () => note('Watching for changes. Press Ctrl-C to stop.'),
  bakedAgain: flags.json ? sayLine : sayBakedAgain,
  failedAgain: flags.json
    ? sayLine
    : ({ message, code }) => sayOutcome(false, `${message} [${code}] The last bake stays.`),
});

export function register(program: Command): void {
  program
    .command('bake')
    .description('turn notes or a wiki into a snapshot that your agent can search and cite')
    .argument(
      '<SOURCE>',
      'a folder of Markdown, text and PDF files, such as an Obsidian vault, or a FedWiki farm, site or export file',
    )
    .requiredOption('--out <DIR>', 'a new or empty folder, or an earlier bake to replace')
    .option('--watch', 'keep running, and bake again whenever SOURCE changes')
    .option(...JSON_FLAG)
    .action((source: string, flags: Flags) => runBake(source, flags, inTerminal(flags)));
}
