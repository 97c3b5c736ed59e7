// Sums up a session's calls: the files that they changed, their last test, and where data came from and went.
import path from 'node:path';
import { type Change, netChange } from '../../../shared/formats/account/changes.ts';
import { type LastTest, lastTestFinder } from '../../../shared/formats/account/last-test.ts';
import type { RecordedCall } from './read.ts';

export interface Work {
  /**
   * The absolute path of every changed file. Where changes were not watched, it lists the files that tools were
   * asked to change.
   */
  files: string[];
  /** The watched changes, without files that were created and then deleted. Paths are relative to their project. */
  changed: { path: string; change: Change }[];
  /** The members of `files` that a tool was asked to change, but where no change was watched for. */
  unwatched: string[];
  /** How many calls may have changed more than is listed, and how many overlapped with another session's. */
  gaps: number;
  overlapped: number;
  lastTest: LastTest | null;
  /** Where strangers' text came from, and the hosts and servers that calls sent data to. */
  sources: string[];
  sentTo: string[];
}

/** Pass the calls to `add` newest first. It keeps only totals, so memory does not grow with the calls' details. */
export function workTally(): { add(call: RecordedCall): void; total(): Work } {
  const [files, sources, sentTo] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const changes = new Map<string, { path: string; first: Change; last: Change }>();
  const counts = { gaps: 0, overlapped: 0 };
  const tests = lastTestFinder();

  function add(call: RecordedCall): void {
    const { details, ended, outcome, decision } = call;
    const seen = ended?.changes;
    tests.add(call);
    if (seen?.gap || (details?.mayWrite && decision === 'allow' && !outcome)) counts.gaps++;
    if (seen?.overlapped) counts.overlapped++;
    for (const { path: name, change } of seen?.files ?? []) {
      const file = path.join(seen?.root ?? '', name);
      files.add(file);
      changes.set(file, { path: name, first: change, last: changes.get(file)?.last ?? change });
    }
    const isWatched = (file: string): boolean =>
      seen !== undefined && !seen.gap && [seen.root, details?.project].some((top) => file.startsWith(`${top}/`));
    if (outcome && outcome !== 'failed') for (const file of details?.files ?? []) if (!isWatched(file)) files.add(file);
    for (const source of ended?.sources ?? []) sources.add(source);
    if (outcome || decision === 'allow') for (const host of details?.sentTo ?? []) sentTo.add(host);
  }

  function total(): Work {
    const changed = [...changes.values()].flatMap(({ path, first, last }) => {
      const change = netChange(first, last);
      return change ? { path, change } : [];
    });
    return {
      files: [...files].sort(),
      changed: changed.sort((a, b) => (a.path < b.path ? -1 : 1)),
      unwatched: [...files].filter((file) => !changes.has(file)).sort(),
      ...counts,
      lastTest: tests.found(),
      sources: [...sources].sort(),
      sentTo: [...sentTo].sort(),
    };
  }
  return { add, total };
}
