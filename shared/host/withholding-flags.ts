// The flags that keep calls out of a session's report. `sovereign report` takes them too, and hands them on.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { withPeriod } from './period-flags.ts';

type Run = [first: number, last: number];

function runs(text: string, earlier: Run[] = []): Run[] {
  const given = text.split(',').map((part): Run => {
    const [, first, last = first] = /^\s*#?(\d+)(?:-#?(\d+))?\s*$/.exec(part) ?? [];
    if (Number(first) <= Number(last)) return [Number(first), Number(last)];
    throw new InvalidArgumentError('Give numbers that "sovereign calls" shows, such as 10,14-20.');
  });
  return [...earlier, ...given];
}

function words(text: string, earlier: string[] = []): string[] {
  if (!text.trim()) throw new InvalidArgumentError('It is empty.');
  return [...earlier, text];
}

export function withWithholding(command: Command): Command {
  return withPeriod(command)
    .option(
      '--withhold <NUMBERS>',
      'withhold these calls, as the page and "sovereign calls" number them: 10,14-20',
      runs,
    )
    .option('--withhold-tool <TOOL>', "withhold this tool's calls (repeatable)", words)
    .option('--withhold-text <TEXT>', 'withhold calls and prompts that hold this text (repeatable)', words)
    .option('--include <NUMBERS>', 'show these calls, though they seem to hold a secret', runs)
    .option('--with-prompts', "show your prompts and the agent's messages")
    .addOption(new Option('--withhold-prompts', 'leave them out, as is the default').conflicts('withPrompts'));
}
