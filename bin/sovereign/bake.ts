import type { Command } from 'commander';
import type { BakeReport } from '../../bake/bake.ts';
import type { Changes } from '../../bake/changes.ts';
import type { FileNotice } from '../../bake/sources/draft.ts';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { createProgress, note, say, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { counted, printable, shellWord, someLines } from '../../shared/text.ts';

function noteNotices(label: string, notices: FileNotice[]): void {
  for (const { file, reason } of notices) note(`${label} ${file}: ${reason}`);
}

type Flags = JsonFlag & { out: string; watch?: boolean };

function sayChanges(changes: Changes | null): void {
  const lists = Object.entries(changes ?? {}).filter(([, pages]) => pages.length > 0);
  if (changes && lists.length === 0) say('  No page has changed since the last bake.');
  for (const [how, pages] of lists) say(`  ${pages.length} ${how}: ${someLines(pages, 8).join(', ')}`);
}

function sayReport({ out, pages, postured, links, sites, changes, skipped, warnings }: BakeReport): void {
  noteNotices('Skipped', skipped);
  noteNotices('Warning for', warnings);
  sayOutcome(true, `Baked ${counted(pages, 'page')} with ${counted(links, 'link')} into ${out}`);
  sayFields({
    sites: sites.map((site) => `${site.id} (${site.pages})`).join(', '),
    postured: postured || null,
    skipped: skipped.length || null,
    warnings: warnings.length || null,
  });
  sayChanges(changes);
  say(`To give it to your agent, run: sovereign setup --bake ${shellWord(out)}`);
}

async function bakeOnce(source: string, flags: Flags): Promise<BakeReport> {
  const [{ bake }, { rememberOrigin }] = await Promise.all([
    import('../../bake/bake.ts'),
    import('../../bake/origin.ts'),
  ]);
  const { home, privateFolders } = readSettings();
  const { show, clear } = createProgress();
  let result: BakeReport;
  try {
    result = bake({ source, out: flags.out, privateFolders, progress: show });
  } catch (error) {
    clear();
    if (error instanceof CodedError && !flags.json) noteNotices('Skipped', (error.extra.skipped ?? []) as FileNotice[]);
    throw error;
  }
  clear();
  try {
    // The manual is baked by a build, which must leave nothing in its user's home.
    if (result.out !== readSettings({}).bake) rememberOrigin(home, result.source, result.out);
  } catch (error) {
    if (!errnoOf(error)) throw error;
    note(`${home} cannot be written (${errnoOf(error)}), so doctor will not notice when this bake is stale.`);
  }
  return result;
}

/** Runs until it is interrupted. After the first bake, one that fails leaves the last in place, and the watch goes on. */
async function watch(source: string, flags: Flags): Promise<never> {
  const [{ realSource }, { nextChange, stampOf }] = await Promise.all([
    import('../../bake/bake.ts'),
    import('../../bake/watch.ts'),
  ]);
  const real = realSource(source);
  const look = (): string => stampOf(real, readSettings().privateFolders);
  const sayLine = (value: object): void => console.log(printable(JSON.stringify(value)));
  // Taken first, so that an edit made during a bake starts another.
  let stamp = look();
  (flags.json ? sayLine : sayReport)(await bakeOnce(source, flags));
  note('Watching for changes. Press Ctrl-C to stop.');
  for (;;) {
    stamp = await nextChange(look, stamp);
    try {
      const result = await bakeOnce(source, flags);
      if (flags.json) sayLine(result);
      else {
        noteNotices('Warning for', result.warnings);
        sayOutcome(true, `Baked ${counted(result.pages, 'page')} again.`);
        sayChanges(result.changes);
      }
    } catch (error) {
      const failure = asCodedError(error);
      if (flags.json) sayLine(failure);
      else sayOutcome(false, `${failure.message} [${failure.code}] The last bake stays.`);
    }
  }
}

async function run(source: string, flags: Flags): Promise<void> {
  // An unset shell variable must not stand for the current folder.
  if (!source || !flags.out) throw new CodedError('bad_usage', 'SOURCE and --out must not be empty. Give both paths.');
  if (flags.watch) await watch(source, flags);
  report(flags, await bakeOnce(source, flags), sayReport);
}

export function register(program: Command): void {
  program
    .command('bake')
    .description('turn notes or a wiki into a snapshot that your agent can search and cite')
    .argument('<SOURCE>', 'a Markdown folder or Obsidian vault, or a FedWiki farm, site or export file')
    .requiredOption('--out <DIR>', 'a new or empty folder, or an earlier bake to replace')
    .option('--watch', 'keep running, and bake again whenever SOURCE changes')
    .option(...JSON_FLAG)
    .action(run);
}
