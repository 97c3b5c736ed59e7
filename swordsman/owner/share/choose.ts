// Decides which of a session's calls a page shows. It leaves out those that the owner withholds or that seem to hold a
// secret.
import { CodedError } from '../../../shared/errors.ts';
import type { Annex } from '../../../shared/formats/account/annex.ts';
import type { Changes } from '../../../shared/formats/account/changes.ts';
import { isConversation } from '../../../shared/formats/account/gaps.ts';
import type { Withheld } from '../../../shared/formats/account/report.ts';
import { shortName } from '../../../shared/formats/account/step.ts';
import { gistOfRow } from '../../../shared/formats/account/timeline.ts';
import { oneLine } from '../../../shared/formats/account/words.ts';
import { embeddable, MAX_REPORT_BYTES } from '../../../shared/formats/ledger/report-page.ts';
import { isObject, type JsonObject, listIn, objectIn, textIn, valuesIn, without } from '../../../shared/json.ts';
import { MIB } from '../../../shared/limits.ts';
import { quoted, shortened } from '../../../shared/text.ts';
import { readDetails } from '../../kinds/call/store.ts';
import { storedSecrets } from '../../secrets/known.ts';
import { suspectSecrets } from '../../secrets/sharing.ts';
import { folded, inPeriod, isTool, type Period } from '../account/filter.ts';
import { type Account, type Located, locate } from '../account/read.ts';
import { type ChangingCall, makeDiffs, privacyOf } from './diffs.ts';

type Run = [first: number, last: number];

export interface ShareRequest extends Period {
  session: string;
  /** Ranges of call numbers, as the page and `sovereign calls` show them. */
  withhold?: Run[];
  withholdTool?: string[];
  withholdText?: string[];
  /** Calls to show though they seem to hold a secret. */
  include?: Run[];
  withPrompts?: boolean;
}

/** A call with its outcome, or a prompt or message. */
interface Candidate {
  seq: number;
  type: string;
  /** The stored text of each part that can be read, by its step's number. An outcome is shown only with its call. */
  stored: [n: number, text: string][];
  details: JsonObject[];
  isUnreadable: boolean;
}

function candidateOf({ files, key }: Account, { entry, step, outcome }: Located): Candidate {
  const parts = [step, ...(outcome ? [outcome.step] : [])];
  const stored: Candidate['stored'] = [];
  for (const part of parts) {
    const { text } = readDetails(files, key, part);
    if (text === undefined) break;
    stored.push([part.n, text]);
  }
  const details = stored.map(([, text]) => without(JSON.parse(text), 'salt', 'at'));
  return { seq: entry.seq, type: step.type, stored, details, isUnreadable: stored.length < parts.length };
}

/** Every text that showing a candidate would disclose. */
function textsOf({ details }: Candidate): string[] {
  const values = [...valuesIn(details)].filter((value) => typeof value === 'string' || typeof value === 'number');
  const names = [...valuesIn(details[0]?.arguments)].filter(isObject).flatMap(Object.keys);
  return [...values.map(String), ...names];
}

const toolOf = ({ details }: Candidate): string => textIn(details[0]?.tool);

const changesOf = ({ details }: Candidate): Changes | undefined => details[1]?.changes as Changes | undefined;

const inRuns = (seq: number, runs: Run[] = []): boolean => runs.some(([first, last]) => seq >= first && seq <= last);

interface Rule {
  flag: string;
  fits(candidate: Candidate): boolean;
  fitsDiff?(text: string): boolean;
}

function rulesOf({ withhold = [], withholdTool = [], withholdText = [] }: ShareRequest): Rule[] {
  const byNumber = ([first, last]: Run): Rule => ({
    flag: `--withhold ${first === last ? first : `${first}-${last}`}`,
    fits: ({ seq }) => inRuns(seq, [[first, last]]),
  });
  const byTool = (name: string): Rule => ({
    flag: `--withhold-tool ${quoted(name)}`,
    fits: (candidate) => isTool(toolOf(candidate), name),
  });
  const byText = (text: string): Rule => ({
    flag: `--withhold-text ${quoted(text)}`,
    fits: (candidate) => textsOf(candidate).some((held) => folded(held).includes(folded(text))),
    fitsDiff: (diff) => folded(diff).includes(folded(text)),
  });
  return [...withhold.map(byNumber), ...withholdTool.map(byTool), ...withholdText.map(byText)];
}

export const tooLargeForPage = (): CodedError =>
  new CodedError(
    'too_large',
    `That is more than a page holds (${MAX_REPORT_BYTES / MIB} MiB). Make a page of each part of the session, with ` +
      '--since and --until, or leave out a busy tool with --withhold-tool.',
  );

/**
 * The parts that an agent, a tool or a person wrote. The rest is not searched, since our own hashes would look like
 * secrets.
 */
function writtenIn({ details: [own = {}, outcome = {}] }: Candidate): unknown[] {
  const particulars = listIn(own.findings).map((finding) => objectIn(finding).private);
  const parts = [own.arguments, own.prompt, objectIn(outcome.result).excerpt, ...particulars];
  return parts.filter((part) => part !== undefined);
}

/**
 * A file tool's arguments contain what it wrote. So if a file's diff is private, the call that wrote it is private too.
 */
function privateWriteIn(candidate: Candidate): string | undefined {
  const changes = candidate.details[0]?.files ? changesOf(candidate) : undefined;
  const written = changes?.files.filter(({ change, movedIn }) => change !== 'deleted' && !movedIn);
  const privacy = changes && written?.map((file) => privacyOf(changes.root, file)).find(Boolean);
  return privacy && `the contents of ${privacy === 'ignored' ? 'an ignored file' : 'a file of credentials'}`;
}

/**
 * A finding about untrusted text quotes the result that it came from, as "call 12". If that call is withheld, this one
 * is too.
 */
function quotesWithheld({ details }: Candidate, withheld: Set<number>): string | undefined {
  const particulars = listIn(details[0]?.findings).map((finding) => textIn(objectIn(finding).private));
  const named = [...particulars.join('\n').matchAll(/\bcall (\d+)/g)].map(([, number]) => Number(number));
  const source = named.find((seq) => withheld.has(seq));
  return source === undefined ? undefined : `words from the result of #${source}, which is withheld`;
}

export interface Choice extends Pick<Annex, 'diffs' | 'salt'> {
  /** The details to show, keyed by step number. */
  shown: Map<number, string>;
  /** The number of the first step in the period. */
  first: number;
  /** The numbers of calls whose details are altered or missing. The report can only list them as withheld. */
  unreadable: number[];
  keptOff: Withheld[];
}

interface Sorted extends Pick<Choice, 'first' | 'keptOff'> {
  /** Oldest first. */
  wanted: Candidate[];
  changing: Omit<ChangingCall, 'isShown'>[];
  /** The rules that have matched no call. */
  unmatched: Set<Rule>;
}

/** Applies the owner's flags to the steps up to entry `lastSeq`. */
function applyRules(account: Account, { session, lastSeq }: Scope, rules: Rule[], request: ShareRequest): Sorted {
  const sorted: Sorted = { wanted: [], keptOff: [], changing: [], first: 0, unmatched: new Set(rules) };
  let size = 0;
  for (const located of locate(account, { session })) {
    if (located.entry.seq > lastSeq) continue;
    const candidate = candidateOf(account, located);
    const [{ seq }, changes] = [candidate, changesOf(candidate)];
    if (changes?.files.length) sorted.changing.push({ seq, changes, endedAt: located.outcome?.step.n ?? 0 });
    const fitting = rules.filter(({ fits }) => fits(candidate));
    for (const rule of fitting) sorted.unmatched.delete(rule);
    if (!inPeriod(located.entry.at, request)) continue;
    sorted.first = located.step.n;
    if (located.forgotten || (isConversation(candidate) && !request.withPrompts)) continue;
    if (fitting.length > 0) {
      const what = `${toolOf(candidate) || candidate.type} ${gistOfRow({ details: candidate.details[0] ?? {} })}`;
      sorted.keptOff.push({ seq, why: 'asked', what: shortened(oneLine(what), 80) });
      continue;
    }
    sorted.wanted.push(candidate);
    for (const [, text] of candidate.stored) size += text.length;
    if (size > MAX_REPORT_BYTES) throw tooLargeForPage();
  }
  sorted.wanted.reverse();
  return sorted;
}

interface Scope {
  /** The ledger's name for the session. */
  session: string;
  lastSeq: number;
}

/** What a step takes up in a report beside its details, with room to spare. */
const STEP_BYTES = 200;

export async function choose(account: Account, scope: Scope, request: ShareRequest): Promise<Choice> {
  const rules = rulesOf(request);
  const { wanted, keptOff, changing, first, unmatched } = applyRules(account, scope, rules, request);
  const known = storedSecrets({ files: account.files, dataKey: () => account.key });
  const suspected = await suspectSecrets(wanted.map(writtenIn), known);
  const isIncluded = (seq: number): boolean => inRuns(seq, request.include);
  const shown = new Map<number, string>();
  const withheld = new Set(keptOff.map(({ seq }) => seq));
  for (const [i, candidate] of wanted.entries()) {
    const { seq, type, stored } = candidate;
    const held = isIncluded(seq)
      ? undefined
      : (suspected[i] ?? privateWriteIn(candidate) ?? quotesWithheld(candidate, withheld));
    if (held) withheld.add(seq);
    if (held) keptOff.push({ seq, why: 'secret', what: `${toolOf(candidate) || type}: it seems to hold ${held}` });
    else for (const [n, text] of stored) shown.set(n, text);
  }

  function isWithheld(diff: string): boolean {
    const fitting = rules.filter(({ fitsDiff }) => fitsDiff?.(diff));
    for (const rule of fitting) unmatched.delete(rule);
    return fitting.length > 0;
  }
  const used = Buffer.byteLength(embeddable([...shown.values()])) + STEP_BYTES * (shown.size + 2 * keptOff.length);
  const { diffs, keptOff: ofDiffs } = await makeDiffs(
    changing.map((call) => ({ ...call, isShown: shown.has(call.endedAt) })),
    { store: account, session: scope.session, known, isWithheld, isIncluded, room: MAX_REPORT_BYTES - MIB - used },
  );

  // A flag that matches nothing is probably mistyped, and the page would then show what the owner meant to withhold.
  const [missed] = unmatched;
  const list = `"sovereign calls --session ${shortName(scope.session)}" lists them`;
  if (missed) throw new CodedError('no_match', `${missed.flag} fits no call of this session. ${list}.`);
  if (first === 0) throw new CodedError('no_match', `The session has no call in that period. ${list}.`);

  // Derive the diffs' salt from these details, whose own salts `forget` erases. After that, even the key holder cannot
  // test a guess about a diff. The same choice of calls gives the same salt, so an earlier seal can be reused.
  const salts = changing.map(({ endedAt }) => shown.get(endedAt) ?? '').join('\n');
  return {
    shown,
    first,
    diffs,
    salt: diffs.length > 0 ? account.key.hash(`annex\n${salts}`) : undefined,
    unreadable: wanted.filter(({ isUnreadable }) => isUnreadable).map(({ seq }) => seq),
    keptOff: [...keptOff, ...ofDiffs].sort((a, b) => a.seq - b.seq),
  };
}
