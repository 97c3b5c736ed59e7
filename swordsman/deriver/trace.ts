// Lists, in the Agent Trace format, the lines that each commit adds and that an agent wrote.
import { SESSION_URI, type TracedFile } from '../../shared/formats/commits/statement.ts';
import { type History, loadHistory } from './history.ts';
import type { RecordedChange, Supplies, Traced } from './job.ts';
import type { Line } from './match.ts';
import { type ChangedBlob, openRepository, type Repository } from './objects.ts';

/** How many commits are traced together. Each request for objects starts git, so they are batched. */
const AT_ONCE = 16;

/** `lines` has undefined for each line that is not to be listed. */
function tracedFile(path: string, lines: (Line | undefined)[]): TracedFile[] {
  const sessions = new Map<string, TracedFile['conversations'][number]['ranges']>();
  for (const [i, line] of lines.entries()) {
    if (!line?.by) continue;
    const ranges = sessions.get(line.by.session) ?? [];
    const last = ranges.at(-1);
    if (last?.end_line === i) last.end_line++;
    else
      sessions
        .set(line.by.session, ranges)
        .get(line.by.session)
        ?.push({ start_line: i + 1, end_line: i + 1 });
  }
  const conversations = Array.from(sessions, ([session, ranges]) => ({
    url: SESSION_URI + session,
    contributor: { type: 'ai' as const },
    ranges,
  }));
  return conversations.length > 0 ? [{ path, conversations }] : [];
}

type Reader = (path: string, blob: string | undefined) => Promise<Line[] | undefined>;

/** One commit's version of a file is the next one's parent, so each is read once. */
function readerOf(history: History, repository: Repository): Reader {
  const known = new Map<string, ReturnType<Reader>>();
  return (path, blob) => {
    if (!blob || !history.mayKnow(path)) return Promise.resolve([]);
    const name = `${blob} ${path}`;
    const lines = known.get(name) ?? repository.blob(blob).then((content) => content && history.linesOf(path, content));
    known.set(name, lines);
    return lines;
  };
}

async function traceBlobs(
  changed: ChangedBlob[],
  read: Reader,
): Promise<{ files: TracedFile[]; sessions: string[]; unread: string[] }> {
  const [now, before] = await Promise.all([
    Promise.all(changed.map(({ path, blob }) => read(path, blob))),
    Promise.all(changed.map(({ path, before }) => Promise.all(before.map((blob) => read(path, blob))))),
  ]);
  // A line that a parent already had, in any file, belongs to an earlier commit.
  const [inherited, present] = [new Set(before.flat(2)), new Set(now.flat())];
  const added = now.map((lines = []) => lines.map((line) => (inherited.has(line) ? undefined : line)));
  const writers = added.flat().flatMap((line) => line?.by?.session ?? []);
  const removers = [...inherited].flatMap((line) => (present.has(line) ? [] : (line?.removedBy ?? [])));
  return {
    files: changed.flatMap(({ path }, i) => tracedFile(path, added[i] ?? [])),
    sessions: [...writers, ...removers],
    // If a parent's version cannot be read, its lines look as if this commit added them, so the file is reported as
    // unread.
    unread: changed.flatMap(({ path }, i) => (now[i] && before[i]?.every(Boolean) ? [] : path)),
  };
}

export async function traceCommits(changes: RecordedChange[], ids: string[], supplies: Supplies): Promise<Traced[]> {
  const repository = openRepository(supplies);
  const commits = await Promise.all(
    ids.map(async (id) => {
      const commit = await repository.commit(id);
      return { id, ...commit, changed: await repository.changedBy(commit) };
    }),
  );
  const paths = commits.flatMap(({ changed }) => changed.map(({ path }) => path));
  const history = await loadHistory(changes, paths, supplies, repository);
  const read = readerOf(history, repository);
  const recorded = new Set(changes.flatMap(({ files }) => files.map(({ path }) => path)));

  async function trace({ id, tree, parents, changed }: (typeof commits)[number]): Promise<Traced> {
    const { files, sessions, unread } = await traceBlobs(changed, read);
    const own = new Set(changed.map(({ path }) => path));
    // Calls that changed these files on top of a parent count too, even if they wrote no line, as when they replaced a
    // picture.
    const onTop = changes.filter(
      ({ head = '', files }) => parents.includes(head) && files.some(({ path }) => own.has(path)),
    );
    const unreadFiles = new Set([...unread.filter((path) => recorded.has(path)), ...[...own].filter(history.lacks)])
      .size;
    const behind = new Set([...sessions, ...onTop.map(({ author }) => author.session)]);
    return { commit: id, tree, files, unreadFiles, sessions: [...behind] };
  }

  const traced: Traced[] = [];
  for (let at = 0; at < commits.length; at += AT_ONCE)
    traced.push(...(await Promise.all(commits.slice(at, at + AT_ONCE).map(trace))));
  return traced;
}
