import type { Command } from 'commander';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { createProgress, say, sayCaution, sayFields } from '../../shared/host/terminal.ts';
import { counted, withCommas } from '../../shared/text.ts';
import { type Replay, replay, type Stop } from '../../sovereign/replay/replay.ts';

const MOST_SHOWN = 10;

function sayStop({ at, decision, session, call, findings }: Stop): void {
  say('');
  say(`${decision}  ${at?.slice(0, 16).replace('T', ' ') ?? ''}  session ${session.slice(0, 8)}`);
  say(`  ${call}`);
  for (const { rule, reason, private: more } of findings)
    say(`  ${[reason, more, `[${rule}]`].filter(Boolean).join(' ')}`);
}

function sayReplay(result: Replay, stops: Stop[], all: boolean): void {
  const { calls, transcripts, paths, policy, skippedLines, unreadable, needFiles } = result;
  for (const file of unreadable) sayCaution(`${file} could not be opened.`);
  if (calls.length === 0) {
    say(`No calls were found in ${paths.join(' or ')}. Give the path of a transcript, or of a folder of them.`);
    return;
  }
  const count = (decision: string): number => stops.filter((stop) => stop.decision === decision).length;
  say(
    `Replayed ${counted(calls.length, 'call')} from ${counted(transcripts, 'transcript')} under ${policy === 'owner' ? 'your' : 'the default'} policy. Nothing was run or recorded.`,
  );
  const rate = ((1000 * count('asked')) / calls.length).toFixed(1);
  say(
    `The guard would have denied ${withCommas(count('denied'))} and asked about ${withCommas(count('asked'))}, which is ${rate} questions in 1,000 calls.`,
  );
  const rules = new Map<string, number>();
  for (const { rule } of stops.flatMap(({ findings }) => findings)) rules.set(rule, (rules.get(rule) ?? 0) + 1);
  sayFields(Object.fromEntries([...rules].sort(([, a], [, b]) => b - a)));
  const newest = stops.toSorted((a, b) => (a.at ?? '').localeCompare(b.at ?? ''));
  for (const stop of all ? newest : newest.slice(-MOST_SHOWN)) sayStop(stop);
  say('');
  if (!all && stops.length > MOST_SHOWN) say(`Those are the newest ${MOST_SHOWN}. Add --all for the rest.`);
  say('Each question was taken as answered yes.');
  say(`These rules cannot be applied in full without the files as they were: ${needFiles.join(', ')}.`);
  say('They are counted as questions here, though the hook asks only if something would be lost.');
  say('Links were not followed, and only the secrets that a transcript shows were known.');
  if (skippedLines > 0)
    say(
      `${counted(skippedLines, 'line')} held no message that we know, and ${skippedLines === 1 ? 'was' : 'were'} skipped.`,
    );
}

export function register(program: Command): void {
  program
    .command('replay')
    .description('show what the guard would have stopped in your past sessions; it runs and records nothing')
    .argument('[PATH...]', "transcripts, or folders of them (default: your clients' own)")
    .option('--all', 'show every call that would have been stopped')
    .option(...JSON_FLAG)
    .action(async (paths: string[], flags: JsonFlag & { all?: boolean }) => {
      const progress = createProgress();
      const { result, stops } = await replay(paths, (done, total, calls) =>
        progress.show(
          `Replaying: ${Math.min(100, Math.floor((100 * done) / (total || 1)))}%, ${counted(calls, 'call')}`,
        ),
      ).finally(progress.clear);
      report(flags, result, () => sayReplay(result, stops, flags.all === true));
    });
}
