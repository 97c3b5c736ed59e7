// Makes the diffs of a session's page from the saved files, and leaves out the lines that a reader must not get.
import { isUtf8 } from 'node:buffer';
import { classifyPath } from '../../../guard/classify.ts';
import { CodedError } from '../../../shared/errors.ts';
import type { FileDiff, NoLines } from '../../../shared/formats/account/annex.ts';
import type { ChangedFile, Changes, Version } from '../../../shared/formats/account/changes.ts';
import type { Withheld } from '../../../shared/formats/account/report.ts';
import { embeddable } from '../../../shared/formats/ledger/report-page.ts';
import { MIB } from '../../../shared/limits.ts';
import type { KnownSecret } from '../../../shared/secrets/known.ts';
import { examine } from '../../examiner/examine.ts';
import { readContent, type Store } from '../../kinds/changes/store.ts';

const LARGEST_FILE = MIB;
const LARGEST_DIFF = MIB / 4;

/** A call that changed files, whether or not the page shows it. */
export interface ChangingCall {
  seq: number;
  /** The number of its outcome's step, which gives the order of the changes. */
  endedAt: number;
  changes: Changes;
  isShown: boolean;
}

/** A series of changes to one file, with no edit by anyone else in between. */
interface Stretch
  extends Pick<FileDiff, 'root' | 'path' | 'calls' | 'noLines'>,
    Pick<ChangedFile, 'before' | 'after'> {}

/** Returns the reason if a file's contents must never be shown. */
export function privacyOf(root: string, { path, ignored, movedIn }: ChangedFile): 'credential' | 'ignored' | undefined {
  if (classifyPath(`${root}/${path}`.replaceAll('\\', '/')).sensitive) return 'credential';
  // A file that was moved in from an unwatched place may have been a credential there.
  return ignored || movedIn ? 'ignored' : undefined;
}

const isSame = (a: Version | undefined, b: Version | undefined): boolean =>
  a && b ? a.content !== undefined && a.content === b.content : a === b;

/**
 * Groups the changes into stretches. A later diff of a file would show earlier lines as context, and a copy would show
 * them all. So if a change is hidden, so are later changes to that file and to any file that gets the same contents.
 */
function stretchesOf(calls: ChangingCall[]): Stretch[] {
  const stretches: Stretch[] = [];
  const open = new Map<string, Stretch>();
  /** Why something is hidden, keyed both by a file's full path and by the stored name of its contents. */
  const hidden = new Map<string, NoLines>();
  for (const { seq, changes, isShown } of calls.toSorted((a, b) => a.endedAt - b.endedAt)) {
    const { root, files } = changes;
    // Empty contents are skipped. Otherwise hiding one empty file would hide every other.
    const namesOf = ({ path, before, after }: ChangedFile): string[] =>
      [`${root}/${path}`, before?.size && before.content, after?.size && after.content].filter(
        (name) => typeof name === 'string',
      );
    const reasonFor = (file: ChangedFile): NoLines | undefined =>
      privacyOf(root, file) ??
      (isShown
        ? namesOf(file)
            .map((name) => hidden.get(name))
            .find(Boolean)
        : 'withheld');
    // A move is a deletion and an addition in one call, so a first pass notes what is hidden and a second builds the
    // stretches.
    for (const pass of ['note', 'show']) {
      for (const file of files) {
        const [noLines, whole] = [reasonFor(file), `${root}/${file.path}`];
        if (noLines) for (const name of namesOf(file)) hidden.set(name, noLines);
        if (pass === 'note' || !isShown) continue;
        const last = open.get(whole);
        if (last && last.noLines === noLines && (noLines || isSame(last.after, file.before))) {
          Object.assign(last, { after: file.after }).calls.push(seq);
          continue;
        }
        const stretch = { root, path: file.path, calls: [seq], noLines, before: file.before, after: file.after };
        stretches.push(stretch);
        open.set(whole, stretch);
      }
    }
  }
  return stretches;
}

export interface DiffRequest {
  store: Store;
  session: string;
  known: KnownSecret[];
  /** Whether the owner withholds a diff that has this text. */
  isWithheld(text: string): boolean;
  isIncluded(seq: number): boolean;
  /** The bytes that the page has left. */
  room: number;
}

function textsOf({ root, before, after }: Stretch, { store, session }: DiffRequest): string[] | NoLines {
  const texts: string[] = [];
  for (const version of [before, after]) {
    if (version && version.size > LARGEST_FILE) return 'large';
    const bytes = version ? version.content && readContent(store, session, root, version.content) : Buffer.alloc(0);
    if (!bytes) return 'unsaved';
    if (bytes.includes(0) || !isUtf8(bytes)) return 'binary';
    texts.push(bytes.toString());
  }
  return texts;
}

type Lines = Pick<FileDiff, 'hunks' | 'noLines'> & { keptOff?: Withheld };

async function linesOf(stretch: Stretch, request: DiffRequest): Promise<Lines> {
  const texts = stretch.noLines ?? textsOf(stretch, request);
  if (typeof texts === 'string') return { noLines: texts };
  const [before = '', after = ''] = texts;
  const made = await examine('pageDiff', before, after, request.known).catch((error) => {
    if (error instanceof CodedError) return undefined;
    throw error;
  });
  if (!made) return { noLines: 'large' };
  const [seq, what] = [stretch.calls[0] as number, `the diff of ${stretch.path}`];
  if (request.isWithheld(made.hunks.flatMap(({ lines }) => lines.map((line) => line.slice(1))).join('\n'))) {
    return { noLines: 'withheld', keptOff: { seq, why: 'asked', what } };
  }
  if (made.suspicion && !stretch.calls.some(request.isIncluded)) {
    return { noLines: 'secret', keptOff: { seq, why: 'secret', what: `${what}: it seems to hold ${made.suspicion}` } };
  }
  return { hunks: made.hunks };
}

/** An annex is JSON inside JSON, so its quotes are escaped twice. */
const costOf = (value: unknown): number => Buffer.byteLength(embeddable(JSON.stringify(value)));

export async function makeDiffs(
  calls: ChangingCall[],
  request: DiffRequest,
): Promise<{ diffs: FileDiff[]; keptOff: Withheld[] }> {
  const [diffs, keptOff]: [FileDiff[], Withheld[]] = [[], []];
  const stretches = stretchesOf(calls);
  const bare = ({ root, path, calls }: Stretch): FileDiff => ({ root, path, calls, noLines: 'large' });
  let room = request.room - costOf(stretches.map(bare));
  for (const stretch of stretches) {
    const {
      hunks,
      noLines,
      keptOff: told,
    } = await linesOf(room > 0 ? stretch : { ...stretch, noLines: stretch.noLines ?? 'large' }, request);
    if (told) keptOff.push(told);
    const cost = hunks ? costOf(hunks) : 0;
    const fits = !hunks || cost <= Math.min(room, LARGEST_DIFF);
    if (fits) room -= cost;
    diffs.push(fits ? { ...bare(stretch), hunks, noLines } : bare(stretch));
  }
  return { diffs, keptOff };
}
