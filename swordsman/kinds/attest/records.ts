// Reads the records that a blame or an attestation is based on. It finds them by tag, and never scans the ledger.
import path from 'node:path';
import type { Author, Blamed } from '../../../shared/commits.ts';
import type { Changes } from '../../../shared/formats/account/changes.ts';
import { entryDecision } from '../../../shared/formats/account/decision.ts';
import type { CallDetails, DetailsOf } from '../../../shared/formats/account/details.ts';
import { type EnteredStep, shortName, stepIn } from '../../../shared/formats/account/step.ts';
import type { CheckFacts, SessionFacts } from '../../../shared/formats/commits/statement.ts';
import { objectIn, textIn } from '../../../shared/json.ts';
import { DAYS_KEPT } from '../../../shared/watch.ts';
import type { RecordedChange, Saved } from '../../deriver/job.ts';
import type { View } from '../../gate/kind.ts';
import { hasGap } from '../call/gaps.ts';
import { stepsOf } from '../call/steps.ts';
import { readDetails } from '../call/store.ts';
import { readContent } from '../changes/store.ts';
import { commitKind } from './kind.ts';

/**
 * Older changes are ignored. Files are kept for `DAYS_KEPT` after a session's last change, and a session may last as
 * long again.
 */
const OLDEST_MS: number = 2 * DAYS_KEPT * 86_400_000;

/** The caller chooses its client's name, so the name is published only if it is a short plain word. */
const CLIENT_NAME = /^[a-z][a-z-]{0,23}$/;

/** Undefined if they were erased. */
function detailsOf<Type extends keyof DetailsOf>(
  view: View,
  step: EnteredStep | undefined,
): DetailsOf[Type] | undefined {
  const text = step && readDetails(view.files, view.dataKey(), step).text;
  return text ? JSON.parse(text) : undefined;
}

/**
 * The details of the call at entry `seq`. If `outcome` is given, they are returned only if it is that call's outcome.
 */
function callAt(view: View, seq: number, outcome?: EnteredStep): CallDetails | undefined {
  const [entry] = view.history.from(seq);
  const step = entry && stepIn(entry);
  const isItsCall = !outcome || (step?.session === outcome.session && step.n === outcome.of);
  return isItsCall ? detailsOf<'call'>(view, step) : undefined;
}

/** The folders that hold this one. An agent may have been started in any of them. */
function foldersAbove(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [] : [parent, ...foldersAbove(parent)];
}

/** The repository's path relative to `root`, if the recorded project was a folder above it. Otherwise it is empty. */
function prefixIn(root: string, folders: string[]): string {
  const inner = folders.includes(root) ? undefined : folders.find((folder) => foldersAbove(folder).includes(root));
  return inner ? `${path.relative(root, inner).replaceAll(path.sep, '/')}/` : '';
}

const movedHead = ({ refs, head }: Changes): boolean =>
  refs?.some(({ name, before }) => name === 'HEAD' || name === 'refs/stash' || before === head) ?? false;

/** The recorded changes to a repository with these worktrees, oldest first. */
export function changesIn(view: View, folders: string[]): RecordedChange[] {
  const store = { files: view.files, key: view.dataKey() };
  const found = new Map<number, RecordedChange>();
  for (const folder of new Set([...folders, ...folders.flatMap(foldersAbove)])) {
    for (const entry of view.history.tagged(commitKind.tags.changed(store.key, folder))) {
      if (Date.parse(entry.at) < view.now - OLDEST_MS) break;
      const step = stepIn(entry);
      const { changes, call, bringsIn } = detailsOf<'outcome'>(view, step) ?? {};
      if (!step || !changes || !call) continue;
      const { root, head } = changes;
      // Skip changes in another worktree of an outer repository, since that worktree does not contain ours.
      if (!folders.includes(folder) && root !== folder) continue;
      const { session } = step;
      const prefix = prefixIn(root, folders);
      const files = changes.files.flatMap(({ path: shown, truePath, before, after, movedIn }) => {
        const name = (truePath && readContent(store, session, root, truePath)?.toString()) || shown;
        const saved = (version: typeof before): Saved | undefined =>
          version && { session, name: version.content, size: version.size };
        const file = { path: name.slice(prefix.length), before: saved(before), after: saved(after), movedIn };
        return name.startsWith(prefix) ? [file] : [];
      });
      // A script that moved HEAD may have pulled in other people's lines.
      const brings = bringsIn ?? movedHead(changes);
      const command = brings ? textIn(objectIn(callAt(view, call, step)?.arguments).command) : undefined;
      found.set(entry.seq, { author: { session, call }, head: prefix ? undefined : head, files, brings, command });
    }
  }
  return [...found].sort(([a], [b]) => a - b).map(([, change]) => change);
}

/** For each of these calls, the prompt that came last before it, if that was recorded. */
export function promptsOf(view: View, authors: Author[]): Record<number, string> {
  const prompts: Record<number, string> = {};
  for (const session of new Set(authors.map((author) => author.session))) {
    const calls = new Set(authors.flatMap((author) => (author.session === session ? author.call : [])));
    for (const entry of view.history.tagged(commitKind.tags.prompts(session))) {
      const later = [...calls].filter((call) => call > entry.seq);
      const prompt = later.length > 0 && detailsOf<'prompt'>(view, stepIn(entry))?.prompt;
      for (const call of later) if (calls.delete(call) && prompt) prompts[call] = prompt;
    }
  }
  return prompts;
}

/** The id and short name of each of these calls' sessions. */
export function namesOf(view: View, authors: Author[]): Blamed['names'] {
  const calls = new Map(authors.map(({ session, call }) => [session, call]));
  return Object.fromEntries(
    Array.from(calls, ([id, call]) => {
      const sessionName = shortName(id);
      return [id, { session: callAt(view, call)?.session ?? sessionName, sessionName }];
    }),
  );
}

/** Each check that ran to its end on exactly this tree, with the result of its last run. */
export function checksOn(view: View, tree: string): CheckFacts[] {
  const checks = new Map<string, CheckFacts>();
  for (const entry of view.history.tagged(commitKind.tags.checked(view.dataKey(), tree))) {
    const step = stepIn(entry);
    const { outcome, unfinished, changes, call } = detailsOf<'outcome'>(view, step) ?? {};
    if (!step || !call || unfinished || changes?.tree !== tree || changes.files.length > 0) continue;
    const { runs = [], isAlone } = callAt(view, call, step)?.checks ?? {};
    // When a chain of commands fails, nothing says which of them did.
    const result = outcome === 'succeeded' ? 'passed' : outcome === 'failed' && isAlone ? 'failed' : undefined;
    if (!result) continue;
    for (const run of runs) {
      const name = JSON.stringify([run.command, run.folder]);
      const newest = checks.get(name) ?? { ...run, result, failedRuns: 0, session: step.session };
      checks.set(name, { ...newest, failedRuns: newest.failedRuns + Number(result === 'failed') });
    }
  }
  return [...checks.values()].reverse();
}

/** What an attestation says about a session, and the names of the outside sources that the session read. */
export function sessionFacts(view: View, id: string): { facts: SessionFacts; sources: string[] } {
  const counts = { calls: 0, asked: 0, denied: 0, notRecorded: 0, addressed: 0 };
  const [sources, modes] = [new Set<string>(), new Set<unknown>()];
  /** For each call's step number, whether its outcome records everything that it changed. */
  const isWhole = new Map<number | undefined, boolean>();
  let [client, confined] = ['unknown', true];
  for (const { entry, step } of stepsOf(view, id)) {
    if (step.type === 'outcome') {
      const ended = detailsOf<'outcome'>(view, step);
      isWhole.set(step.of, Boolean(ended && !ended.changes?.gap && ended.unfinished !== 'background'));
      for (const source of ended?.sources ?? []) sources.add(source);
      if (ended?.addressesAgent) counts.addressed++;
    }
    if (step.type !== 'call') continue;
    const [details, decision] = [detailsOf<'call'>(view, step), entryDecision(entry)];
    const isKnown =
      details && !details.unjudged && (isWhole.get(step.n) ?? !(details.mayWrite && decision === 'allow'));
    counts.calls++;
    if (decision === 'ask') counts.asked++;
    if (decision === 'deny') counts.denied++;
    if (!isKnown) counts.notRecorded++;
    modes.add(entry.record.mode);
    if (details && CLIENT_NAME.test(details.client)) client = details.client;
    confined &&= step.confined !== undefined;
  }
  const mode = modes.has('audit') ? 'audit' : modes.has('block') ? 'block' : 'unknown';
  return { facts: { id, client, confined, mode, ...counts, recordingWasOff: hasGap(view, id) }, sources: [...sources] };
}
