// Checks that each commit of a range has a good attestation. It needs no key and no network.
import { CodedError } from '../../shared/errors.ts';
import { shortName } from '../../shared/formats/account/step.ts';
import {
  type CommitStatement,
  commitOf,
  type Findings,
  findingsIn,
  type TracedFile,
} from '../../shared/formats/commits/statement.ts';
import { shortId } from '../../shared/formats/commits/words.ts';
import { soleValue } from '../../shared/formats/document.ts';
import { pinsOf, type VerifyOptions } from '../../shared/formats/trust.ts';
import { trustFrom } from '../../shared/formats/trust-file.ts';
import { readInputDocument } from '../../shared/host/input.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { localKeys } from '../../shared/host/store-history.ts';
import { commitsIn, gitLines, isShallow, UNSHALLOW } from './git.ts';
import { listNotes, NOTES, oldestFirst, openLine, readNotes } from './notes.ts';

/** `trust` and `keys` name files. */
export type Signers = Partial<Record<'signer' | 'trust' | 'keys', string>>;

export interface Demands {
  passed?: string[];
  confined?: boolean;
}

/**
 * `why` never quotes an attestation's free text. `command` is set if the problem is about a check that `--passed`
 * named.
 */
export interface Problem {
  code: string;
  why: string;
  commit?: string;
  command?: string;
}

export interface VerifiedCommit {
  commit: string;
  ok: boolean;
  /** The names that the trust file gives them, or else their dids. */
  signers: string[];
  /** What its good attestations say together. */
  findings?: Findings;
}

export interface RangeVerdict {
  ok: boolean;
  /** Oldest first. */
  commits: VerifiedCommit[];
  problems: Problem[];
}

const NOT_FETCHED = `This clone has no attestations, since git does not fetch notes unless it is told to. Run "git fetch origin ${NOTES}:${NOTES}". If the remote has none either, the author must run "sovereign attest --push".`;
const ATTEST_AGAIN =
  'A rebase, an amend or a squash makes a new commit, which its author must attest again: "sovereign attest --push RANGE".';

export async function optionsFor({ signer, trust, keys }: Signers): Promise<VerifyOptions> {
  if ((signer === undefined) === (trust === undefined))
    throw new CodedError(
      'bad_usage',
      'Anyone can make a key, so say whose to accept: give either --signer or --trust.',
    );
  const settings = readSettings();
  const read = async (file: string | undefined): Promise<unknown> =>
    file === undefined ? undefined : soleValue(await readInputDocument(file, settings.privateFolders), file);
  const options = {
    signer,
    trust: trustFrom({ team: await read(trust) }),
    keyHistory: await read(keys),
    ...localKeys(settings),
  };
  // Parse the pinned keys now, so that a bad one is an error even if there is no note to verify.
  pinsOf(options);
  return options;
}

/**
 * Merges a commit's attestations. A later one updates a session or a check, but never hides a line, a session or a host
 * that an earlier one named.
 */
function mergeFindings(statements: CommitStatement[]): Findings {
  const all = statements.toSorted(oldestFirst).map(findingsIn);
  const newestBy = <Item>(items: Item[], name: (item: Item) => string): Item[] => [
    ...new Map(items.map((item) => [name(item), item])).values(),
  ];
  const files = new Map<string, TracedFile>();
  for (const { path, conversations } of all.flatMap((one) => one.files))
    files.set(path, {
      path,
      conversations: newestBy([...(files.get(path)?.conversations ?? []), ...conversations], JSON.stringify),
    });
  return {
    files: [...files.values()],
    unreadFiles: Math.max(...all.map((one) => one.unreadFiles)),
    sessions: newestBy(
      all.flatMap((one) => one.sessions),
      ({ id }) => id,
    ),
    hosts: [...new Set(all.flatMap((one) => one.hosts))],
    otherSources: Math.max(...all.map((one) => one.otherSources)),
    checks: newestBy(
      all.flatMap((one) => one.checks),
      ({ command, folder }) => `${folder}\0${command}`,
    ),
  };
}

function verifyCommit(
  commit: string,
  lines: string[] | null,
  options: VerifyOptions,
): { verified: VerifiedCommit; problem?: Problem } {
  const opened = [...new Set(lines)].flatMap((line) => openLine(line, options) ?? []);
  const own = opened.filter(({ statement }) => statement && commitOf(statement) === commit);
  const good = own.filter(({ verdict }) => verdict.standing === 'verified');
  const signers = [
    ...new Set(good.map(({ verdict }) => verdict.signerName ?? verdict.identity ?? String(verdict.signer))),
  ];
  if (good.length > 0)
    return {
      verified: {
        commit,
        ok: true,
        signers,
        findings: mergeFindings(good.flatMap(({ statement }) => statement ?? [])),
      },
    };

  const failed = (code: string, why: string) => ({
    verified: { commit, ok: false, signers },
    problem: { code, why, commit },
  });
  const bad = opened.findLast(({ verdict }) => !verdict.ok)?.verdict;
  const other = opened.at(-1)?.statement;
  if (!lines) return failed('too_large', 'Its note is too large to read.');
  if (own.length > 0)
    return failed('retired_key', 'The key that attested it has been retired. Its author must attest it again.');
  if (bad?.code === 'wrong_signer') return failed(bad.code, `It is attested by ${bad.signer}, whom you do not trust.`);
  if (bad)
    return failed(
      String(bad.code),
      bad.code === 'malformed' ? 'Its attestation is malformed.' : `Its attestation does not verify. ${bad.why}`,
    );
  if (other)
    return failed('other_commit', `Its note attests another commit, ${shortId(commitOf(other))}. ${ATTEST_AGAIN}`);
  return failed(
    'not_attested',
    `It has no attestation. Either the notes here are out of date, or it was never attested. ${ATTEST_AGAIN}`,
  );
}

/** The demands that these commits do not meet. */
export function unmet(commits: VerifiedCommit[], { passed = [], confined }: Demands): Problem[] {
  const { commit, findings } = commits.at(-1) as VerifiedCommit;
  const checks = passed.flatMap((command): Problem[] => {
    const wanted = command.trim().replace(/\s+/g, ' ');
    const check = findings?.checks.find((one) => one.command === wanted && one.folder === '');
    if (check?.result === 'passed') return [];
    const why = check
      ? 'This check failed on the last commit:'
      : "No agent is known to have run this check on exactly the last commit's files, alone and from the top folder:";
    return [{ code: check ? 'check_failed' : 'check_missing', why, commit, command }];
  });
  const loose = commits.flatMap(({ commit, findings }) =>
    (findings?.sessions ?? [])
      .filter((session) => confined && (!session.confined || session.recordingWasOff))
      .map((session) => ({
        code: 'not_confined',
        why: session.confined
          ? `Session ${shortName(session.id)} went on while recording was off, so it may have left the sandbox.`
          : `Session ${shortName(session.id)} ran outside the sandbox of "sovereign run".`,
        commit,
      })),
  );
  return [...checks, ...loose];
}

/** A shallow clone shows a commit without its parents, so a range that reaches one may lack commits. */
async function isCutShort(top: string, commits: string[]): Promise<boolean> {
  if (!(await isShallow(top))) return false;
  return (
    (await gitLines(top, ['rev-list', '--stdin', '--no-walk', '--max-parents=0'], `${commits.join('\n')}\n`)).length > 0
  );
}

export async function verifyCommits(
  top: string,
  range: string,
  options: VerifyOptions,
  demands: Demands,
): Promise<RangeVerdict> {
  const ids = await commitsIn(top, range);
  if (ids.length === 0)
    return {
      ok: false,
      commits: [],
      problems: [{ code: 'no_commits', why: 'The range holds no commit, so nothing was checked.' }],
    };
  const notes = await readNotes(top, ids);
  const checked = ids.map((commit) => verifyCommit(commit, notes.get(commit) ?? null, options));
  const commits = checked.map(({ verified }) => verified);
  const hasNotes = (await listNotes(top)).size > 0;
  const problems = [
    ...(range.includes('..') && (await isCutShort(top, ids)) ? [{ code: 'shallow', why: UNSHALLOW }] : []),
    ...(hasNotes
      ? [...checked.flatMap(({ problem }) => problem ?? []), ...unmet(commits, demands)]
      : [{ code: 'no_notes', why: NOT_FETCHED }]),
  ];
  return { ok: problems.length === 0, commits, problems };
}
