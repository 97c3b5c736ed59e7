import { type Command, Option } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { findingsWords, shortId } from '../../shared/formats/commits/words.ts';
import { CHECKPOINT_FLAG, JSON_FLAG, report } from '../../shared/host/command.ts';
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
import { passOn } from '../../sovereign/swordsman/pass-on.ts';
import { type DocumentFlags, verifyDocumentFile, withDocumentFlags, withSignerFlags } from '../verify/document.ts';

type Flags = DocumentFlags & Signers & Demands & { commits?: string; markdown?: boolean; checkpoint?: string };

/** The three things that the command can check, as a message names them. */
const FORMS = { ledger: 'the ledger', document: 'a FILE', commits: '--commits' } as const;
type Form = keyof typeof FORMS;

/** The headings of the flags in `--help`. A flag's heading also decides which forms accept it. */
const LEDGER = 'For the ledger:';
const SIGNERS = 'For a FILE or for commits:';
const DOCUMENT = 'For a FILE:';
const COMMITS = 'For commits:';
const FORMS_UNDER: Record<string, Form[]> = {
  [LEDGER]: ['ledger'],
  [SIGNERS]: ['document', 'commits'],
  [DOCUMENT]: ['document'],
  [COMMITS]: ['commits'],
};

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

/** If a flag such as `--signer` were ignored, a pass would seem to prove more than was checked. */
function refuseOtherFlags(command: Command, form: Form): void {
  for (const option of command.options) {
    const forms = FORMS_UNDER[option.helpGroupHeading ?? ''];
    if (!forms || forms.includes(form) || command.getOptionValue(option.attributeName()) === undefined) continue;
    const uses = forms.map((other) => FORMS[other]).join(' or ');
    throw new CodedError(
      'bad_usage',
      `${option.long} goes with ${uses}, and not with ${FORMS[form]}. See "sovereign verify --help".`,
    );
  }
}

function verifyLedger({ checkpoint, json }: Flags): Promise<void> {
  const against = checkpoint === undefined ? [] : [`--checkpoint=${checkpoint}`];
  return passOn('verify', ['verify', ...against, ...(json ? ['--json'] : [])]);
}

function verify(file: string | undefined, flags: Flags, command: Command): Promise<void> {
  if (file !== undefined) {
    if (flags.commits !== undefined) throw new CodedError('bad_usage', 'Give a FILE or --commits, but not both.');
    refuseOtherFlags(command, 'document');
    return verifyDocumentFile(file, flags);
  }
  refuseOtherFlags(command, flags.commits === undefined ? 'ledger' : 'commits');
  return flags.commits === undefined ? verifyLedger(flags) : verifyRange(flags.commits, flags);
}

export function register(program: Command): void {
  const command = program
    .command('verify')
    .description('check your ledger, a signed FILE, or the signed commits of a range')
    .argument(
      '[FILE]',
      'a signed document such as a report, or - for standard input; without it, the ledger is checked',
    )
    .option(...JSON_FLAG);
  command.optionsGroup(LEDGER).option(...CHECKPOINT_FLAG);
  withSignerFlags(command.optionsGroup(SIGNERS));
  withDocumentFlags(command.optionsGroup(DOCUMENT));
  command
    .optionsGroup(COMMITS)
    .option('--commits <RANGE>', 'a commit, or a range such as origin/main..HEAD')
    .option(
      '--passed <COMMAND>',
      'insist that this check passed on the last commit; can be repeated',
      (command, earlier: string[] = []) => [...earlier, command],
    )
    .option('--confined', 'insist that every session ran inside "sovereign run"')
    .addOption(new Option('--markdown', 'print a summary for a pull request').conflicts('json'))
    .action(verify);
}
