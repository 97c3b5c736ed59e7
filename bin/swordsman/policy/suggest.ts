// policy suggest.
import type { Command } from 'commander';
import { report, wholeNumber } from '../../../shared/host/command.ts';
import { say, sayCaution } from '../../../shared/host/terminal.ts';
import { textIn } from '../../../shared/json.ts';
import { counted, shortened, visible } from '../../../shared/text.ts';
import { type Suggestions, suggestPermissions, type Tally } from '../../../swordsman/owner/commands/policy-suggest.ts';
import { allowCommand, meaningOf } from './allowance.ts';
import { type Flags, keyedCommand } from './print.ts';

function sayCounts({ approved, acceptedInClient, notRun, seq }: Tally): void {
  const ways = [
    approved && `${approved} through "sovereign approve"`,
    acceptedInClient && `${acceptedInClient} in your client`,
  ];
  say('');
  say(
    `You let this run ${counted(approved + acceptedInClient, 'time')}: ${ways.filter(Boolean).join(', ')}. The newest call is #${seq}.`,
  );
  if (notRun > 0)
    sayCaution(`It was also asked about and did not run ${counted(notRun, 'time')}. You may have refused it.`);
}

function saySuggestions({ isRecording, suggestions, withheld }: Suggestions, least: number, sudo: string): void {
  for (const suggestion of suggestions) {
    sayCounts(suggestion);
    say(`  ${sudo}${allowCommand(suggestion.permission)}`);
    say(`  ${meaningOf(suggestion.permission)}`);
  }
  for (const call of withheld) {
    sayCounts(call);
    say(visible(`  ${call.tool}  ${shortened(textIn(call.arguments.command) || JSON.stringify(call.arguments), 160)}`));
    say(`  No permission is suggested. ${call.whyNot}`);
  }
  if (suggestions.length + withheld.length > 0) say('');
  if (suggestions.length > 0) say('Your policy is unchanged. To add a permission, run its command.');
  else say(`There is nothing to suggest. A call is suggested once you have approved it ${counted(least, 'time')}.`);
  if (!isRecording)
    sayCaution('Calls are not being recorded. "sovereign policy set recordCalls true" records them from now on.');
}

async function suggest(flags: Flags & { min: number }): Promise<void> {
  const found = await suggestPermissions(flags.min, flags);
  const sudo = found.needsSudo ? 'sudo ' : '';
  const suggestions = found.suggestions.map((item) => ({ ...item, command: sudo + allowCommand(item.permission) }));
  report(flags, { ...found, suggestions }, () => saySuggestions(found, flags.min, sudo));
}

export function registerSuggest(policy: Command): void {
  keyedCommand(policy, 'suggest', 'propose permissions for the calls that you keep approving')
    .option('--min <N>', 'how often a call must have been approved', wholeNumber, 3)
    .action(suggest);
}
