// The files that a session changed: a short list for the summary, in which each name leads to its diff and its calls.
import type { FileDiff } from '../../../shared/formats/account/annex.ts';
import { LINK_MODE } from '../../../shared/formats/account/changes.ts';
import { type SessionFile, sessionFiles } from '../../../shared/formats/account/overview.ts';
import { pathFrom } from '../../../shared/formats/account/words.ts';
import { objectIn, textIn } from '../../../shared/json.ts';
import { remembered } from '../../../shared/lazy.ts';
import { someLines } from '../../../shared/text.ts';
import { button, type Child, html, someOf } from '../../dom.ts';
import { briefCalls, type Row } from './call.ts';
import { diffView, lineCounts, sizeOf } from './diff.ts';

const [LISTED, SECTIONS] = [10, 100];
/** Diffs start open until their lines add up to this many. */
const OPEN_LINES = 600;

interface ShownFile extends SessionFile {
  name: string;
  diffs: FileDiff[];
}

function shownFiles(calls: Row[]): ShownFile[] {
  const diffs = new Map<string, FileDiff[]>();
  for (const diff of new Set(calls.flatMap((call) => call.diffs))) {
    const whole = `${diff.root}/${diff.path}`;
    diffs.set(whole, [...(diffs.get(whole) ?? []), diff]);
  }
  const files = sessionFiles(calls);
  const hasOneRoot = new Set(files.map(({ root }) => root).filter(Boolean)).size === 1;
  return files.map((file) => {
    const { project, home } = file.edits[0]?.call.details ?? {};
    const whole = file.root ? `${file.root}/${file.path}` : file.path;
    const name = file.root && hasOneRoot ? file.path : pathFrom(whole, textIn(project), textIn(home));
    return { ...file, name, diffs: diffs.get(whole) ?? [] };
  });
}

/** Describes a change that a diff does not show: to permissions, or to or from a link. */
function modeNote({ edits }: SessionFile): string | undefined {
  const [before, after] = [objectIn(edits[0]?.recorded.before).mode, objectIn(edits.at(-1)?.recorded.after).mode];
  if (after === LINK_MODE) return 'It is a symbolic link, and its line is where it leads.';
  if (typeof before !== 'number' || typeof after !== 'number' || before === after) return undefined;
  return before === LINK_MODE
    ? 'It was a symbolic link.'
    : `Its permissions went from ${before.toString(8)} to ${after.toString(8)}.`;
}

const NOTES: Partial<Record<SessionFile['change'], string>> = {
  named: 'A tool was asked to change it. Nobody looked at the file itself, so there is no diff.',
  temporary: 'It was made and then deleted.',
};

function fileInFull(file: ShownFile): HTMLElement {
  const { diffs, edits, change } = file;
  const drawn = new Set(diffs.flatMap(({ calls }) => calls));
  const lacksDiff =
    change !== 'named' && edits.some(({ call, recorded }) => recorded.change && !drawn.has(call.number));
  const notes = [
    NOTES[change],
    modeNote(file),
    diffs.length > 1 && 'It has several diffs, because something that is not shown changed it in between.',
    lacksDiff && 'Some of its changes have no diff on this page.',
  ];
  const heading = ({ calls }: FileDiff): Child =>
    diffs.length > 1 && html('h3', {}, `By ${someLines(calls.map((call) => `#${call}`)).join(', ')}`);
  return html(
    'div',
    {},
    ...notes.map((note) => note && html('p', { class: 'hint' }, note)),
    ...diffs.flatMap((diff) => [heading(diff), diffView(diff)]),
    html('h3', {}, 'Its calls'),
    briefCalls(
      edits.map(({ call }) => call as Row),
      5,
    ),
  );
}

const changeTag = ({ change }: SessionFile): HTMLElement => html('span', { class: `change ${change}` }, change);

function fileSection(file: ShownFile): { item: HTMLElement; summary: HTMLElement; open(): void } {
  const summary = html('summary', {}, changeTag(file), html('code', {}, file.name), ...lineCounts(file.diffs));
  const details = html('details', { class: 'file' }, summary);
  const draw = (): void => void (details.children.length === 1 && details.append(fileInFull(file)));
  details.addEventListener('toggle', draw);
  // Printing does not wait for the toggle event.
  function open(): void {
    draw();
    details.open = true;
  }
  return { item: html('li', {}, details), summary, open };
}

export function fileViews(calls: Row[]): { list: Child; card: Child } {
  const files = shownFiles(calls);
  if (files.length === 0) return { list: undefined, card: undefined };
  const sectionOf = remembered(fileSection);
  const sections = someOf(files, SECTIONS, (file) => sectionOf(file).item);
  let room = OPEN_LINES;
  for (const file of files.slice(0, SECTIONS)) {
    const size = 10 + sizeOf(file.diffs);
    if (size > room) continue;
    room -= size;
    sectionOf(file).open();
  }
  const card = html('section', { class: 'card changes' }, html('h2', {}, 'Changes'), sections);
  card.addEventListener('beforeprint', () => {
    for (const file of files) sectionOf(file).open();
  });

  function goTo(file: ShownFile): void {
    const { item, summary, open } = sectionOf(file);
    if (!item.isConnected) sections.querySelector<HTMLElement>(':scope > li > button')?.click();
    open();
    summary.focus({ preventScroll: true });
    summary.scrollIntoView();
  }
  const listed = (file: ShownFile): HTMLElement =>
    html(
      'li',
      {},
      changeTag(file),
      button(html('code', {}, file.name), () => goTo(file), { class: 'link-like' }),
      html('span', {}, ...lineCounts(file.diffs)),
    );
  return { list: someOf(files, LISTED, listed, 'file-list'), card };
}
