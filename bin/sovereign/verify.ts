import { type Command, Option } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { findingsWords, shortId } from '../../shared/formats/commits/words.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { say, sayOutcome } from '../../shared/host/terminal.ts';
import { quoted } from '../../shared/text.ts';
import { repositoryAt } from '../../sovereign/commits/git.ts';
import { headline, LIMITS, markdownOf, problemWords } from '../../sovereign/commits/summary.ts';
import {
  type Demands,
  optionsFor,
  type RangeVerdict,
  type Signers,
  verifyCommits,
} from '../../sovereign/commits/verify.ts';

type Flags = JsonFlag & Signers & Demands & { commits?: string; markdown?: boolean };

function sayRange(verdict: RangeVerdict): void {
  for (const { commit, signers, findings } of verdict.commits) {
    if (!findings) continue;
    say(`${shortId(commit)}, signed by ${signers.join(' and ')}`);
    for (const line of findingsWords(findings)) say(`  ${line}`);
  }
  sayOutcome(verdict.ok, headline(verdict));
  for (const problem of verdict.problems) say(`  ${problemWords(problem, quoted)} [${problem.code}]`);
  if (verdict.ok) say(LIMITS);
}

async function verifyRange(range: string, flags: Flags): Promise<void> {
  const options = await optionsFor(flags);
  const verdict = await verifyCommits(await repositoryAt(process.cwd()), range, options, flags);
  report(flags, verdict, flags.markdown ? () => console.log(markdownOf(verdict)) : sayRange);
}

function verify(flags: Flags): Promise<void> {
  if (flags.commits !== undefined) return verifyRange(flags.commits, flags);
  throw new CodedError(
    'bad_usage',
    'Say what to verify, as in --commits origin/main..HEAD. For a file, use "sovereign verify".',
  );
}

export function register(program: Command): void {
  program
    .command('verify')
    .description('check that each commit of a range has a good attestation')
    .option('--commits <RANGE>', 'a commit, or a range such as origin/main..HEAD')
    .option('--signer <KEY>', 'insist on this signer: a did:key or public key')
    .option('--keys <FILE>', 'the signer\'s newest key history, from "sovereign key history --json"')
    .option('--trust <FILE>', "insist instead on one of the signers in a team's trust file")
    .option(
      '--passed <COMMAND>',
      'insist that this check passed on the last commit; can be repeated',
      (command, earlier: string[] = []) => [...earlier, command],
    )
    .option('--confined', 'insist that every session ran inside "sovereign run"')
    .addOption(new Option('--markdown', 'print a summary for a pull request').conflicts('json'))
    .option(...JSON_FLAG)
    .action(verify);
}
