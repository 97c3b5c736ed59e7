// The summary that is printed after a bake: what was left out, and why.
import { counted, someLines } from '../shared/text.ts';
import { addTo } from './layout.ts';
import type { FileNotice } from './sources/draft.ts';

const MAX_NAMED = 10;

function amountOf(notices: FileNotice[]): string {
  const folders = notices.filter(({ file }) => file.endsWith('/')).length;
  const counts = { file: notices.length - folders, folder: folders };
  return Object.entries(counts)
    .flatMap(([noun, count]) => (count > 0 ? counted(count, noun) : []))
    .join(' and ');
}

/** The rarest reasons come first, so that a thousand pictures do not bury one unreadable note. */
function byReason(notices: FileNotice[]): string[] {
  const groups = new Map<string, FileNotice[]>();
  for (const notice of notices) addTo(groups, notice.reason, notice);
  return [...groups]
    .sort(([, a], [, b]) => a.length - b.length)
    .flatMap(([reason, group]) => {
      const names = group.map(({ file, where }) => (where ? `${file} (${where})` : file));
      return [`  ${amountOf(group)}: ${reason}`, ...someLines(names, MAX_NAMED).map((name) => `    ${name}`)];
    });
}

export function leftOutLines({ skipped, omitted }: Record<'skipped' | 'omitted', FileNotice[]>): string[] {
  const lines: string[] = [];
  if (skipped.length > 0) lines.push(`Left out ${amountOf(skipped)}:`, ...byReason(skipped));
  const notes = new Set(omitted.map(({ file }) => file)).size;
  if (notes > 0) lines.push(`Left out parts of ${counted(notes, 'note')}:`, ...byReason(omitted));
  if (lines.some((line) => /^ +and \d+ more$/.test(line))) lines.push('Add --json to list them all.');
  return lines.length > 0 ? lines : ['Nothing was left out.'];
}
