// The verdict on a range of commits, as Markdown for a pull request.
import { shortName } from '../../shared/formats/account/step.ts';
import type { Findings, SessionFacts } from '../../shared/formats/commits/statement.ts';
import { checkWords, linesIn, type Quote, shortId } from '../../shared/formats/commits/words.ts';
import { counted, shortened, visible, withCommas } from '../../shared/text.ts';
import type { Problem, RangeVerdict } from './verify.ts';

const MOST_ITEMS = 50;

export const LIMITS =
  "Other lines are of unknown origin: an agent that ran without the hook leaves no record. A check's result is the client's word.";

/**
 * Formats a name as inline code that cannot inject Markdown. If it has unusual characters, all punctuation becomes HTML
 * entities.
 */
function code(given: string): string {
  const text = visible(shortened(given, 300));
  if (/^[\w ./@+=:,'-]+$/.test(text)) return `\`${text}\``;
  return `<code>${text.replace(/[^\p{L}\p{N} /]/gu, (mark) => `&#${mark.codePointAt(0)};`)}</code>`;
}

export const problemWords = ({ why, commit, command }: Problem, quote: Quote): string =>
  [commit && `${shortId(commit)}:`, why, command && quote(command)].filter(Boolean).join(' ');

export function headline({ ok, commits }: RangeVerdict): string {
  const good = commits.filter((commit) => commit.ok).length;
  const attested = `${withCommas(good)} of ${counted(commits.length, 'commit')} ${commits.length === 1 ? 'has' : 'have'} a good attestation`;
  return ok ? `${attested}.` : `It does not verify. ${attested}.`;
}

function concernsOf({ id, client, confined, mode, ...session }: SessionFacts): string[] {
  const concerns = [
    !confined && 'ran outside the sandbox',
    mode === 'audit' && 'ran in audit mode, which stops nothing',
    session.denied > 0 && `had ${counted(session.denied, 'call')} denied`,
    session.asked > 0 && `had ${counted(session.asked, 'call')} asked about`,
    session.notRecorded > 0 && `has ${counted(session.notRecorded, 'call')} not fully recorded`,
    session.recordingWasOff && 'went on while recording was off',
    session.addressed > 0 && `read ${counted(session.addressed, 'result')} that spoke to the agent`,
  ].filter(Boolean);
  return concerns.length > 0 ? [`Session ${shortName(id)} (${code(client)}) ${concerns.join('; ')}.`] : [];
}

function worthALook(all: Findings[]): string[] {
  const sessions = all.flatMap((one) => one.sessions).sort((a, b) => a.calls - b.calls);
  const hosts = [...new Set(all.flatMap((one) => one.hosts))];
  const unread = all.reduce((sum, one) => sum + one.unreadFiles, 0);
  return [
    ...[...new Map(sessions.map((session) => [session.id, session])).values()].flatMap(concernsOf),
    ...(hosts.length > 0
      ? [`The agent read outside text from ${hosts.slice(0, MOST_ITEMS).map(code).join(', ')}.`]
      : []),
    ...(all.some((one) => one.otherSources > 0)
      ? ['The agent read outside text from sources that are not named.']
      : []),
    ...(unread > 0 ? [`${counted(unread, 'file')} that an agent changed could not be read as lines.`] : []),
  ];
}

function section(title: string, items: string[], otherwise?: string): string[] {
  const more = items.length > MOST_ITEMS ? [`And ${withCommas(items.length - MOST_ITEMS)} more.`] : [];
  const body = [...items.slice(0, MOST_ITEMS), ...more].map((item) => `- ${item}`).join('\n') || otherwise;
  return body ? [`#### ${title}`, body] : [];
}

export function markdownOf(verdict: RangeVerdict): string {
  const { commits, problems } = verdict;
  const all = commits.flatMap(({ findings }) => findings ?? []);
  const lines = new Map<string, number>();
  for (const file of all.flatMap((one) => one.files))
    lines.set(file.path, (lines.get(file.path) ?? 0) + linesIn([file]));
  const files = [...lines]
    .sort(([, a], [, b]) => b - a)
    .map(([path, count]) => `${code(path)}: ${counted(count, 'line')}`);
  const signers = [...new Set(commits.flatMap((commit) => commit.signers))];
  const checks = (commits.at(-1)?.findings?.checks ?? []).map((check) => checkWords(check, code));
  return [
    `### ${headline(verdict)}`,
    ...(signers.length > 0 ? [`Signed by ${signers.map(code).join(', ')}.`] : []),
    ...section(
      'Why it fails',
      problems.map((problem) => problemWords(problem, code)),
    ),
    ...(all.length > 0 ? section('Lines that an agent added', files, 'None is known.') : []),
    ...(all.length > 0 ? section('Checks on the last commit', checks, 'None is recorded.') : []),
    ...section('Worth a look', worthALook(all)),
    LIMITS,
  ].join('\n\n');
}
