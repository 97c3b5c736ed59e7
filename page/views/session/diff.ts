// A change to one file, line by line, with the line numbers before and after.
import { type FileDiff, type Hunk, NO_LINES } from '../../../shared/formats/account/annex.ts';
import { type Child, html, visible } from '../../dom.ts';

const STYLES: Record<string, string> = { '+': 'plus', '-': 'minus', '\\': 'between' };

const linesOf = (diffs: FileDiff[]): string[] => diffs.flatMap(({ hunks = [] }) => hunks.flatMap(({ lines }) => lines));

export const sizeOf = (diffs: FileDiff[]): number => linesOf(diffs).length;

/** Such as `+3 −1`. */
export function lineCounts(diffs: FileDiff[]): Child[] {
  const lines = linesOf(diffs);
  const [added, removed] = ['+', '-'].map((sign) => lines.filter((line) => line.startsWith(sign)).length);
  return [
    Boolean(added) && html('span', { class: 'count-added' }, `+${added}`),
    Boolean(removed) && html('span', { class: 'count-removed' }, `−${removed}`),
  ];
}

/** A line is never clipped, since its end may be the change. */
function lineView(style: string, numbers: (number | false)[], sign: string, text: string): HTMLElement {
  const code = html('span');
  code.textContent = text.replace(/[^\t]+/g, visible);
  const cells = numbers.map((number) => html('span', {}, number !== false && String(number)));
  return html('div', { class: style }, ...cells, html('span', {}, sign), code);
}

function* hunkLines({ oldStart, newStart, lines }: Hunk): Generator<HTMLElement> {
  let [before, after] = [oldStart, newStart];
  // Windows line ends are marked only where some lines lack them, since they may then be the change.
  const isMixed = lines.some((line) => !line.endsWith('\r') && !line.startsWith('\\'));
  for (const line of lines) {
    const sign = line.charAt(0);
    const numbers = [(sign === ' ' || sign === '-') && before++, (sign === ' ' || sign === '+') && after++];
    yield lineView(STYLES[sign] ?? '', numbers, sign, line.slice(1).replace(/\r$/, isMixed ? '␍' : ''));
  }
}

export function diffView({ hunks = [], noLines }: FileDiff): HTMLElement {
  if (noLines) return html('p', { class: 'hint' }, NO_LINES[noLines]);
  if (hunks.length === 0) return html('p', { class: 'hint' }, 'No line differs, unless in a secret that is masked.');
  const view = html('div', { class: 'diff', dir: 'ltr' });
  for (const [i, hunk] of hunks.entries()) {
    if (i > 0) view.append(lineView('between', [false, false], '', '⋯'));
    for (const line of hunkLines(hunk)) view.append(line);
  }
  return view;
}
