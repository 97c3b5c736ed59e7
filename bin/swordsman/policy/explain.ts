// policy explain.
import { type Command, Option } from 'commander';
import { DECIDED } from '../../../shared/call.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../../shared/host/command.ts';
import { say, sayCaution, sayOutcome } from '../../../shared/host/terminal.ts';
import {
  type ExplainFlags,
  type Explanation,
  explainCommand,
} from '../../../swordsman/owner/commands/policy-explain.ts';

const CONCLUSIONS = { allow: 'It would be allowed.', ask: 'A person would be asked.', deny: 'It would be denied.' };

function sayExplanation({ decision, wouldHave, folder, effects, findings, hasOwnExitCode }: Explanation): void {
  say(`Run in ${folder}, the command:`);
  for (const { text } of effects) say(`  ${text}`);
  if (effects.length === 0) say('  does nothing that the guard can see');
  if (!hasOwnExitCode) say('It can exit with 0 even if its main program fails.');
  for (const { rule, action, reason, safer, effect, decidedBy } of findings) {
    say('');
    say(`${action.padEnd(5)}  ${rule}: ${reason}`);
    say(`       The command ${effect}.`);
    say(`       This was decided by ${decidedBy}.`);
    if (safer && action !== 'allow') say(`       Safer: ${safer}`);
  }
  say('');
  if (wouldHave) sayCaution(`Audit mode lets it pass. It would otherwise be ${DECIDED[wouldHave]}.`);
  else if (decision === 'ask') sayCaution(CONCLUSIONS.ask);
  else
    sayOutcome(
      decision === 'allow',
      `${CONCLUSIONS[decision]}${findings.length === 0 ? ' No rule or permission applies.' : ''}`,
    );
}

export function registerExplain(policy: Command): void {
  policy
    .command('explain')
    .description('say what a shell command would do, and what your policy makes of it')
    .argument('<COMMAND>', "in quotes, such as 'rm -rf data'; it is not run")
    .option('--dir <DIR>', 'as if it ran in that folder, and not in this one')
    .addOption(new Option('--shell <SHELL>', 'the shell that it is written for').choices(['bash', 'powershell', 'cmd']))
    .option(...JSON_FLAG)
    .action(async (command: string, flags: JsonFlag & ExplainFlags) =>
      report(flags, await explainCommand(command, flags), sayExplanation),
    );
}
