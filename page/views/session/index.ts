// One session: what it came to, then its diffs, and then each call in order.
import type { FileDiff } from '../../../shared/formats/account/annex.ts';
import { shortName } from '../../../shared/formats/account/step.ts';
import { type ShownStep, timelineOf } from '../../../shared/formats/account/timeline.ts';
import { type JsonObject, textIn } from '../../../shared/json.ts';
import { shortened } from '../../../shared/text.ts';
import { isoToMs } from '../../../shared/time.ts';
import { html, visible } from '../../dom.ts';
import type { Finding } from '../../inspect.ts';
import type { Row } from './call.ts';
import { fileViews } from './files.ts';
import { settingOf, summaryCard } from './summary.ts';
import { timelineCard } from './timeline.ts';

function rowsOf({ steps, diffs }: JsonObject): Row[] {
  const rows = timelineOf(steps as ShownStep[]).map(
    (row): Row => ({ ...row, time: isoToMs(row.details?.at), diffs: [] }),
  );
  const calls = new Map(rows.filter(({ type }) => type === 'call').map((call) => [call.number, call]));
  for (const diff of diffs as FileDiff[]) for (const number of new Set(diff.calls)) calls.get(number)?.diffs.push(diff);
  return rows;
}

export function sessionTitle({ session, steps }: JsonObject): string {
  const parts = [`Session ${shortName(textIn(session))}`, shortened(settingOf(timelineOf(steps as ShownStep[])), 80)];
  return visible(parts.filter(Boolean).join(': '));
}

export function sessionView(payload: JsonObject, { verdict }: Finding): HTMLElement {
  const rows = rowsOf(payload);
  const { list, card } = fileViews(rows.filter(({ type }) => type === 'call'));
  return html(
    'div',
    { class: 'stack' },
    summaryCard(payload, rows, list, verdict.whole === true),
    card,
    timelineCard(rows),
  );
}
