// What the ledger's list and a session's timeline share: local times, and why a call was stopped.
import { clockOf } from '../../shared/formats/account/words.ts';
import { type JsonObject, listIn, objectIn, textIn } from '../../shared/json.ts';
import { html } from '../dom.ts';

export const localZone = (): string => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Such as `2026-03-01 14:30:05`, which the filters read back. Empty for a time beyond the calendar. */
export function localTime(ms: number | undefined): string {
  const time = new Date(ms ?? Number.NaN);
  if (!time.toJSON()) return '';
  const day = [time.getFullYear(), time.getMonth() + 1, time.getDate()].map((part) => String(part).padStart(2, '0'));
  return `${day.join('-')} ${clockOf(time.toJSON())}`;
}

/** `partOf` gives the part of the call that a finding is about. */
export function findingViews(findings: unknown, partOf?: (finding: JsonObject) => string | undefined): HTMLElement[] {
  return listIn(findings)
    .map(objectIn)
    .map(({ rule, reason, safer, at, private: particulars }) =>
      html(
        'div',
        { class: 'reason' },
        partOf?.({ at }) && html('bdi', {}, html('strong', {}, 'In this part: '), html('code', {}, partOf({ at }))),
        html('bdi', {}, textIn(reason), ' ', html('code', { class: 'rule' }, textIn(rule))),
        textIn(particulars) && html('bdi', {}, textIn(particulars)),
        textIn(safer) && html('bdi', {}, html('strong', {}, 'Safer: '), textIn(safer)),
      ),
    );
}
