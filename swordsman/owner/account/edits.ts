// Gathers the changes that the owner has chosen, with their contents, for a diff or an undo.
import path from 'node:path';
import { CodedError } from '../../../shared/errors.ts';
import type { MovedRef, Version } from '../../../shared/formats/account/changes.ts';
import { MIB } from '../../../shared/limits.ts';
import type { Caveats, Choice, Chosen, Edit } from '../../../shared/undo.ts';
import { readContent, type Shelf, UNDO_SHELF } from '../../kinds/changes/store.ts';
import type { Undo } from '../../kinds/changes/undos.ts';
import { stepNumbered } from './calls.ts';
import { inPeriod } from './filter.ts';
import { type Account, locate, openCall, type RecordedCall } from './read.ts';
import { findSession } from './sessions.ts';

const MOST_AT_ONCE = 128 * MIB;

const rootOf = ({ ended }: RecordedCall): string | undefined => ended?.changes?.root;
const hasChanges = ({ ended }: RecordedCall): boolean => Boolean(ended?.changes?.files.length || ended?.changes?.refs);
const isWithin = (file: string, folder: string): boolean =>
  !/^\.\.([/\\]|$)|^[a-z]:/i.test(path.relative(folder, file));

function lastSessionIn(account: Account, project: string): string {
  for (const located of locate(account)) {
    const call = located.outcome && openCall(account, located);
    if (call && rootOf(call) === project && hasChanges(call)) return call.sessionName;
  }
  throw new CodedError(
    'no_session',
    `No recorded call has changed a file in ${project}. "sovereign sessions" lists where agents have worked.`,
  );
}

function callNumbered(account: Account, seq: number): RecordedCall {
  const step = stepNumbered(account, seq);
  if (step.type === 'call') return step;
  throw new CodedError('no_call', `Entry ${seq} is a prompt or a message, and no call. "sovereign calls" lists those.`);
}

/** Returns the chosen calls in the order in which they ended, because that is when their changes were recorded. */
export function chosenCalls(account: Account, choice: Choice): RecordedCall[] {
  const { project, call: numbers, since, until } = choice;
  const named = choice.session === undefined ? undefined : findSession(account, choice.session);
  const isOpen = [numbers, since, until].every((given) => given === undefined);
  const session = named ?? (isOpen ? lastSessionIn(account, project) : undefined);
  const calls = new Map((numbers ?? []).map((seq) => callNumbered(account, seq)).map((call) => [call.seq, call]));
  for (const located of numbers ? [] : locate(account, { session })) {
    const call = located.step.type === 'call' && inPeriod(located.entry.at, choice) && openCall(account, located);
    if (call && (session || (rootOf(call) ?? call.details?.project) === project)) calls.set(call.seq, call);
  }
  const fits = (call: RecordedCall): boolean =>
    inPeriod(call.at, choice) && (session ?? call.sessionName) === call.sessionName;
  return [...calls.values()].filter(fits).sort((a, b) => a.lastSeq - b.lastSeq);
}

/** Returns the project that the command was typed in, unless the calls changed only other projects. */
export function rootAmong(calls: RecordedCall[], project: string): string {
  const roots = calls.filter(hasChanges).map(rootOf);
  return roots.includes(project) ? project : (roots.at(-1) ?? project);
}

function caveatsOf(calls: RecordedCall[], root: string): Caveats {
  const numbers = (fits: (call: RecordedCall) => unknown): number[] => calls.filter(fits).map(({ seq }) => seq);
  const ran = calls.filter(({ outcome }) => outcome);
  const refs = new Map<string, MovedRef>();
  for (const call of calls.filter((call) => rootOf(call) === root)) {
    for (const ref of call.ended?.changes?.refs ?? []) {
      // If a branch was created and then deleted, report its last commit as `before`.
      const earlier = refs.get(ref.name);
      refs.set(ref.name, { ...ref, before: earlier && (earlier.before || ref.after) ? earlier.before : ref.before });
    }
  }
  const named = ran.flatMap(({ details }) =>
    (details?.files ?? []).filter((file) => !isWithin(file, details?.project ?? root)),
  );
  const projects = ran.filter(hasChanges).flatMap((call) => rootOf(call) ?? []);
  return {
    gaps: ran.flatMap(({ seq, ended }): Caveats['gaps'] => (ended?.changes?.gap ? [[seq, ended.changes.gap]] : [])),
    unreported: numbers(({ details, decision, outcome }) => details?.mayWrite && decision === 'allow' && !outcome),
    erased: numbers(({ state, outcome }) => state !== 'kept' && outcome),
    overlapped: numbers(({ ended }) => ended?.changes?.overlapped),
    refs: [...refs.values()].filter(({ before, after }) => before !== after),
    outside: [
      ...new Set([...named.filter((file) => !isWithin(file, root)), ...projects.filter((other) => other !== root)]),
    ],
    sentTo: [...new Set(ran.flatMap(({ details }) => details?.sentTo ?? []))],
  };
}

const isSameVersion = (a?: Version, b?: Version): boolean =>
  a?.mode === b?.mode && a?.size === b?.size && a?.content === b?.content;

function contentsOf(
  account: Account,
  root: string,
  edits: Edit[],
  shelfOf: (name: string) => Shelf,
): Chosen['contents'] {
  const versions = edits.flatMap(({ before, after }) => [before, after]);
  const sizes = new Map(versions.flatMap((version) => (version?.content ? [[version.content, version.size]] : [])));
  if ([...sizes.values()].reduce((sum, size) => sum + size, 0) > MOST_AT_ONCE)
    throw new CodedError(
      'too_large',
      `Those changes hold over ${MOST_AT_ONCE / MIB} MiB. Name some of the paths, or fewer calls.`,
    );
  return Object.fromEntries(
    [...sizes.keys()].flatMap((name) => {
      const bytes = readContent(account, shelfOf(name), root, name);
      return bytes ? [[name, bytes.toString('base64')]] : [];
    }),
  );
}

/** Collects the calls' edits. It leaves out the changes that `undos` have already reverted. */
export function editsOf(account: Account, calls: RecordedCall[], root: string, choice: Choice, undos: Undo[]): Chosen {
  const undone = new Set(undos.flatMap(({ plan }) => plan?.undone.map((change) => change.join(' ')) ?? []));
  const isIn = (name: string, places: string[]): boolean =>
    places.some((place) => isWithin(path.join(root, name), place));
  const { paths = [], except = [] } = choice;
  const edits: Edit[] = [];
  const newest = new Map<string, Edit>();
  const shelves = new Map<string | undefined, Shelf>();
  for (const { seq, sessionName, ended, confined } of calls.filter((call) => rootOf(call) === root)) {
    for (const { before, after, movedIn, truePath, path: shown } of ended?.changes?.files ?? []) {
      const name = (truePath && readContent(account, sessionName, root, truePath)?.toString()) || shown;
      if (undone.has(`${seq} ${name}`) || isIn(name, except) || (paths.length > 0 && !isIn(name, paths))) continue;
      shelves.set(before?.content, sessionName).set(after?.content, sessionName);
      const last = newest.get(name);
      if (last && !last.movedIn && !movedIn && isSameVersion(last.after, before)) {
        last.after = after;
        last.calls.push(seq);
        last.confined ||= confined !== undefined;
      } else {
        const edit = { path: name, before, after, calls: [seq], movedIn, confined: confined !== undefined };
        edits.push(edit);
        newest.set(name, edit);
      }
    }
  }
  const contents = contentsOf(account, root, edits, (name) => shelves.get(name) ?? '');
  return { root, edits, contents, caveats: caveatsOf(calls, root) };
}

/** Returns what an earlier undo or redo wrote, so that it can be reverted or, with `toFinish`, completed. */
export function editsOfUndo(account: Account, root: string, { seq, action, plan }: Undo, toFinish: boolean): Chosen {
  if (!plan)
    throw new CodedError(
      'no_match',
      `What the last ${action} replaced has been erased, or is too old to be kept. Nothing was written.`,
    );
  const edits = plan.edits.map((edit) => (toFinish ? { ...edit, before: edit.after, after: edit.before } : edit));
  const contents = contentsOf(account, root, edits, () => UNDO_SHELF);
  return { root, edits, contents, caveats: caveatsOf([], root), [toFinish ? 'finishes' : 'of']: seq };
}
