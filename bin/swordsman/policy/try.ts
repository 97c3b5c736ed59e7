// policy try.
import type { Command } from 'commander';
import { report, wholeNumber } from '../../../shared/host/command.ts';
import { say, sayCaution } from '../../../shared/host/terminal.ts';
import { textIn } from '../../../shared/json.ts';
import { counted, shortened } from '../../../shared/text.ts';
import { type CandidateFlags, readCandidate } from '../../../swordsman/owner/commands/policy-show.ts';
import { type Trial, tryPolicy } from '../../../swordsman/owner/commands/policy-try.ts';
import type { Change } from '../../../swordsman/owner/replay.ts';
import { whileShowing } from '../print.ts';
import { type Flags, keyedCommand, ORGANISATION_FLAG } from './print.ts';

function sayChange({ seq, count, project, tool, arguments: given, before, after, rules }: Change): void {
  const what = textIn(given.command ?? given.file_path ?? given.url) || JSON.stringify(given);
  say('');
  say(`${`${before} → ${after}`.padEnd(18)} ${tool}  ${shortened(what, 200)}`);
  say(
    `${' '.repeat(19)}${[rules.join(', '), project, `#${seq}${count > 1 ? ` and ${count - 1} like it` : ''}`].filter(Boolean).join(' · ')}`,
  );
}

function sayReplay({ replayed, inexact, skipped, changed, changes, unread }: Trial, limit: number): void {
  if (replayed === 0) say('No call is recorded. "sovereign policy set recordCalls true" records them from now on.');
  else say(`Of ${counted(replayed, 'recorded call')}, ${changed || 'none'} would be decided differently.`);
  changes.slice(0, limit).forEach(sayChange);
  if (changes.length > 0) say('');
  if (changes.length > limit) say(`${changes.length - limit} more are not shown. Raise --limit, or use --json.`);
  if (inexact > 0)
    sayCaution(
      `${counted(inexact, 'call')} had a secret masked or a long text cut, and may be judged unlike the real one.`,
    );
  if (skipped > 0) sayCaution(`Left out, as erased or altered: ${counted(skipped, 'call')}.`);
  for (const project of unread) sayCaution(`The team's policy of ${project} could not be read, and was left out.`);
  if (replayed > 0) say('Your policy is unchanged.');
}

async function tryFile(
  file: string,
  flags: Flags & CandidateFlags & { project?: string; limit: number },
): Promise<void> {
  const candidate = await readCandidate(file, flags);
  const trial = await whileShowing((show) => tryPolicy(candidate, flags, show));
  report(flags, trial, (result) => sayReplay(result, flags.limit));
}

export function registerTry(policy: Command): void {
  keyedCommand(policy, 'try', 'show which recorded calls another policy would decide differently')
    .argument('<FILE>', "a whole policy, an organisation's, or a team's, which is tried as if you trusted it")
    .option(...ORGANISATION_FLAG)
    .option('--project <DIR>', 'that project, and not this one')
    .option('--limit <N>', 'how many of the most frequent changes', wholeNumber, 30)
    .action(tryFile);
}
