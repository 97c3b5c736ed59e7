import type { Command } from 'commander';
import type { BakeReport } from '../../bake/bake.ts';
import type { FileNotice } from '../../bake/sources/draft.ts';
import { CodedError } from '../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { createProgress, note, say, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { counted } from '../../shared/text.ts';

function noteNotices(label: string, notices: FileNotice[]): void {
  for (const { file, reason } of notices) note(`${label} ${file}: ${reason}`);
}

function sayReport({ out, pages, postured, links, sites, skipped, warnings }: BakeReport): void {
  noteNotices('Skipped', skipped);
  noteNotices('Warning for', warnings);
  sayOutcome(true, `Baked ${counted(pages, 'page')} with ${counted(links, 'link')} into ${out}`);
  sayFields({
    sites: sites.map((site) => `${site.id} (${site.pages})`).join(', '),
    postured,
    skipped: skipped.length || null,
    warnings: warnings.length || null,
  });
  say('To walk it, set AGENTPRIVACY_GUIDE_SITE to that folder for both servers.');
}

async function run(source: string, flags: JsonFlag & { out: string }): Promise<void> {
  // An unset shell variable must not stand for the current folder.
  if (!source || !flags.out) throw new CodedError('bad_usage', 'SOURCE and --out must not be empty. Give both paths.');
  const { bake } = await import('../../bake/bake.ts');
  const { show, clear } = createProgress();
  try {
    const result = bake({ source, out: flags.out, privateFolders: readSettings().privateFolders, progress: show });
    clear();
    report(flags, result, sayReport);
  } catch (error) {
    clear();
    if (error instanceof CodedError && !flags.json) noteNotices('Skipped', (error.extra.skipped ?? []) as FileNotice[]);
    throw error;
  }
}

export function register(program: Command): void {
  program
    .command('bake')
    .description('turn notes or a wiki into a knowledge base that the servers can walk')
    .argument('<SOURCE>', 'a Markdown folder or Obsidian vault, or a FedWiki farm, site or export file')
    .requiredOption('--out <DIR>', 'a new or empty folder, or an earlier bake to replace')
    .option(...JSON_FLAG)
    .action(run);
}
