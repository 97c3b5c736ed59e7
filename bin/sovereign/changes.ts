// The commands that show and take back what agents changed.
import { type Command, InvalidArgumentError } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { type JsonFlag, report } from '../../shared/host/command.ts';
import { canAsk, confirm } from '../../shared/host/confirm.ts';
import { withPeriod } from '../../shared/host/period-flags.ts';
import { note, say, sayCaution, sayJson, sayOutcome, styled } from '../../shared/host/terminal.ts';
import { counted, printable } from '../../shared/text.ts';
import type { Action, Chosen } from '../../shared/undo.ts';
import { doubtsOf } from '../../sovereign/changes/caveats.ts';
import { type Access, choiceOf, type Selection, withSavedFiles } from '../../sovereign/changes/owner.ts';
import { type FileDiff, patchBytes, patchOf } from '../../sovereign/changes/patch.ts';
import { type Preview, takeBack } from '../../sovereign/changes/undo.ts';
import { withAccess } from './access.ts';

type Flags = JsonFlag & Access & Selection;

const COLOURS = { '+': 'green', '-': 'red', '@': 'cyan' } as const;
const VERBS = { added: 'restore', modified: 'change', deleted: 'delete' };

/** For a terminal, on which a file's text must stay text. A pipe gets the exact bytes. */
function sayDiff({ header, body, added }: FileDiff): void {
  for (const line of header) console.log(styled('bold', line.trimEnd()));
  for (const bytes of added === null ? ['The file is binary.'] : body) {
    const line = Buffer.from(bytes, 'latin1').toString().replaceAll('\t', '    ').replace(/\r$/, '␍');
    const colour = COLOURS[line[0] as keyof typeof COLOURS];
    console.log(colour ? styled(colour, line) : printable(line));
  }
}

function sayStat(diffs: FileDiff[]): void {
  const width = diffs.reduce((most, { path }) => Math.min(60, Math.max(most, path.length)), 0);
  const total = (count: 'added' | 'removed'): string =>
    counted(
      diffs.reduce((sum, diff) => sum + (diff[count] ?? 0), 0),
      'line',
    );
  for (const { path, change, added, removed } of diffs) {
    const lines = added === null ? 'binary' : `${styled('green', `+${added}`)} ${styled('red', `-${removed}`)}`;
    console.log(`${change.padEnd(8)}  ${printable(path.padEnd(width))}  ${lines}`);
  }
  say(
    `${counted(new Set(diffs.map(({ path }) => path)).size, 'file')} changed: ${total('added')} added, ${total('removed')} removed.`,
  );
}

async function diff(paths: string[], flags: Flags & { stat?: boolean }): Promise<void> {
  const chosen = await withSavedFiles(flags, (ask) => ask<Chosen>(choiceOf('diff', { ...flags, paths })));
  const { diffs, unsaved, entangled } = patchOf(chosen);
  const notes = [
    ...unsaved.map((name) => `${name} changed too, but a version of it was not saved, or has been erased.`),
    ...entangled.map((name) => `${name} has several diffs, because someone else edited the same lines in between.`),
    ...chosen.caveats.outside.map((name) => `${name} is outside ${chosen.root}, and is not shown.`),
    ...doubtsOf(chosen.caveats),
  ];
  if (flags.json) {
    const files = diffs.map(({ path, change, added, removed }) => ({ path, change, added, removed }));
    return sayJson({
      root: chosen.root,
      files,
      unsaved,
      notes,
      patch: flags.stat ? undefined : patchBytes(diffs).toString(),
    });
  }
  if (diffs.length + unsaved.length === 0) note('No change to a file is recorded for those calls.');
  else if (flags.stat) sayStat(diffs);
  else if (process.stdout.isTTY) diffs.forEach(sayDiff);
  else process.stdout.write(patchBytes(diffs));
  notes.forEach(note);
}

function sayPlan({ root, files, obstacles, notes }: Preview): void {
  if (obstacles.length > 0) {
    for (const { path, reason } of obstacles) sayOutcome(false, `${path}: ${reason}.`);
    return;
  }
  if (files.length > 0) say(`In ${root}:`);
  for (const { path, change, merged } of files)
    say(`  ${VERBS[change].padEnd(7)}  ${path}${merged ? '  (later edits stay)' : ''}`);
  notes.forEach(sayCaution);
}

async function reverse(action: Action, flags: Flags & { yes?: boolean; dryRun?: boolean }): Promise<void> {
  const { yes, dryRun, json } = flags;
  if (!yes && !dryRun && (json || !canAsk()))
    throw new CodedError(
      'bad_usage',
      'There is no terminal to ask in. Add --dry-run to see the plan, or --yes to carry it out.',
    );
  let declined = false;
  async function review(preview: Preview, canWrite: boolean): Promise<boolean> {
    if (!json) sayPlan(preview);
    if (dryRun || !canWrite) return false;
    declined =
      !yes &&
      !(await confirm(
        `${action === 'undo' ? 'Undo' : 'Redo'} the changes to ${counted(preview.files.length, 'file')}?`,
      ));
    return !declined;
  }
  const done = await withSavedFiles(flags, (ask) => takeBack(ask, choiceOf(action, flags), review));
  report(flags, { ...done, ok: done.ok && !declined }, ({ written, files, obstacles }) => {
    const wayOut =
      action === 'undo'
        ? 'To undo the rest, add --except PATH for each file above.'
        : 'Put those files back as the undo left them, and try again.';
    if (obstacles.length > 0) say(`Nothing was written. ${wayOut}`);
    else if (!written) say(files.length > 0 ? 'Nothing was written.' : `There is nothing to ${action}.`);
    else if (action === 'redo') sayOutcome(true, `Redid the changes to ${counted(files.length, 'file')}.`);
    else sayOutcome(true, `Undid the changes to ${counted(files.length, 'file')}. "sovereign redo" takes that back.`);
  });
}

function callNumbers(text: string, earlier: number[] = []): number[] {
  if (/^#?\d{1,15}$/.test(text)) return [...earlier, Number(text.replace('#', ''))];
  throw new InvalidArgumentError('Give a number from "sovereign calls".');
}

const withChoices = (command: Command): Command =>
  withPeriod(
    command
      .argument('[paths...]', 'only these files or folders')
      .option(
        '--session <ID>',
        `"last", a session's name or the client's id (default: the last to change this project)`,
      )
      .option('--call <N>', 'only this call, by its number in "sovereign calls"; can be repeated', callNumbers),
  ).option('--except <PATH>', 'leave out this file or folder; can be repeated', (path, earlier: string[] = []) => [
    ...earlier,
    path,
  ]);

const withConsent = (command: Command): Command =>
  command.option('--dry-run', 'show what would be written, and stop').option('--yes', 'do not ask first');

export function register(program: Command): void {
  // For --help this file is loaded once for each of its commands.
  if (program.commands.some((known) => known.name() === 'diff')) return;
  const command = (name: string, description: string): Command => program.command(name).description(description);
  withAccess(
    withChoices(command('diff', 'show what an agent changed, as a patch')).option(
      '--stat',
      'list the files, and count their lines',
    ),
  ).action(diff);
  withAccess(
    withConsent(withChoices(command('undo', "take back an agent's changes, and keep everyone else's"))),
  ).action((paths, flags) => reverse('undo', { ...flags, paths }));
  withAccess(withConsent(command('redo', 'take back the last undo in this project'))).action((flags) =>
    reverse('redo', flags),
  );
}
