import { type Command, Option } from 'commander';
import type { Draft } from '../../shared/commits.ts';
import { CodedError } from '../../shared/errors.ts';
import { commitOf, findingsIn } from '../../shared/formats/commits/statement.ts';
import { findingsWords, shortId } from '../../shared/formats/commits/words.ts';
import { type JsonFlag, report } from '../../shared/host/command.ts';
import { canAsk, confirm } from '../../shared/host/confirm.ts';
import { note, say, sayOutcome } from '../../shared/host/terminal.ts';
import { counted } from '../../shared/text.ts';
import type { Access } from '../../sovereign/changes/owner.ts';
import { type Attested, attest } from '../../sovereign/commits/attest.ts';
import { commitsIn, repositoryAt, unpushedCommits } from '../../sovereign/commits/git.ts';
import { hasPrePush, installPrePush, prePushFile, sharesHooks } from '../../sovereign/commits/pre-push.ts';
import { defaultRemote, type Outgoing, pushNotes } from '../../sovereign/commits/push.ts';
import { withAccess } from './access.ts';

type Flags = JsonFlag &
  Access & { remote?: string; tips?: string[] } & Partial<Record<'push' | 'yes' | 'dryRun' | 'installHook', boolean>>;

const ALSO_DISCLOSED =
  "Each also holds your did and earlier keys, the time, this program's version and the size of your ledger. A pushed note cannot be taken back.";

const draftWords = ({ commit, findings }: Omit<Draft, 'tree'>): string[] => [
  shortId(commit),
  ...findingsWords(findings).map((line) => `  ${line}`),
];

function sayAttested(commits: Attested[]): void {
  const count = (state: Attested['state']): number => commits.filter((commit) => commit.state === state).length;
  if (commits.length === 0) say('There is no commit to attest. To attest commits that are pushed already, name them.');
  if (count('signed') > 0) sayOutcome(true, `Attested ${counted(count('signed'), 'commit')}.`);
  if (count('current') > 0) say(`Already attested, with nothing new to say: ${counted(count('current'), 'commit')}.`);
  if (count('unsigned') > 0) say('Nothing was signed.');
}

/** Returns how many attestations were sent, or undefined if none was allowed to be. */
async function push(top: string, signer: string, commits: Attested[], flags: Flags): Promise<number | undefined> {
  const remote = flags.remote ?? (await defaultRemote(top));
  async function review(outgoing: Outgoing[]): Promise<boolean> {
    const lacking = outgoing.map(({ statement }) => ({ commit: commitOf(statement), findings: findingsIn(statement) }));
    const drafts = [...lacking, ...commits.filter(({ state }) => state === 'unsigned')];
    if (drafts.length === 0) return !flags.dryRun;
    const preview = [
      'Everyone who can read the remote will be able to read this:',
      ...drafts.flatMap(draftWords),
      ALSO_DISCLOSED,
    ];
    for (const line of preview) (flags.json ? note : say)(line);
    if (flags.dryRun) return false;
    return flags.yes || flags.json || !canAsk() || confirm(`Push ${counted(drafts.length, 'attestation')}?`);
  }
  const tips = commits.map(({ commit }) => commit);
  return (await pushNotes(top, remote, { signer, tips }, review))?.length;
}

async function installHook(top: string, flags: Flags): Promise<void> {
  const file = await prePushFile(top);
  if (await sharesHooks(top))
    throw new CodedError(
      'hook_exists',
      'All your repositories share their hooks through core.hooksPath, so this one would publish notes from each. Run "sovereign attest --push" yourself, or set core.hooksPath for this repository.',
    );
  installPrePush(file, flags);
  report(flags, { ok: true, file }, () =>
    sayOutcome(true, `From now on "git push" attests your commits, and pushes their notes. Delete ${file} to stop.`),
  );
}

async function offerHook(top: string, flags: Flags): Promise<void> {
  if (hasPrePush(await prePushFile(top)) || (await sharesHooks(top))) return;
  if (flags.yes || !canAsk()) say('To have each "git push" do this, run "sovereign attest --install-hook".');
  else if (await confirm('Install a pre-push hook that does this at each "git push", without asking?'))
    await installHook(top, flags);
}

async function run(range: string | undefined, flags: Flags): Promise<void> {
  const top = await repositoryAt(process.cwd());
  if (flags.installHook) return installHook(top, flags);
  const ids = await (range === undefined ? unpushedCommits(top, flags.tips ?? ['HEAD']) : commitsIn(top, range));
  const { signer, commits } =
    ids.length > 0 || flags.push ? await attest(top, ids, flags) : { signer: '', commits: [] };
  if (!flags.json) {
    if (!flags.push) commits.flatMap(draftWords).forEach(say);
    sayAttested(commits);
  }
  const pushed = flags.push ? await push(top, signer, commits, flags) : undefined;
  const isDeclined = flags.push && !flags.dryRun && pushed === undefined;
  report(flags, { ok: !isDeclined, commits, pushed }, () => {
    if (flags.push) say(pushed ? `Pushed ${counted(pushed, 'attestation')}.` : 'Nothing was pushed.');
    else if (commits.length > 0 && !flags.dryRun) say('"git push" leaves notes behind. Add --push to send them.');
  });
  if (pushed && !flags.json) await offerHook(top, flags);
}

export function register(program: Command): void {
  const command = program
    .command('attest')
    .description('sign, for each commit, which lines an agent wrote and which checks ran')
    .argument('[RANGE]', 'a commit, or a range such as main..HEAD (default: those that are not pushed yet)')
    .option('--push', "show what the notes disclose, and add them to the remote's")
    .option('--remote <NAME>', 'where to push them (default: where "git push" would)')
    .option('--dry-run', 'show what would be signed, and stop')
    .option('--yes', 'do not ask before pushing')
    .addOption(
      new Option('--install-hook', 'have each "git push" attest and push').conflicts(['push', 'dryRun', 'remote']),
    )
    // The pre-push hook names the commits that git is pushing, which need not be HEAD.
    .addOption(new Option('--tips <COMMIT...>').hideHelp());
  withAccess(command).action(run);
}
