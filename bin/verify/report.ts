// A report's part in `sovereign verify`: what its signed data says, which its sender's page may not draw.

import { DECIDED } from '../../shared/call.ts';
import { entryDecision } from '../../shared/formats/account/decision.ts';
import { lastTestWords } from '../../shared/formats/account/last-test.ts';
import { lastTestIn } from '../../shared/formats/account/overview.ts';
import {
  gistOfRow,
  partAtFault,
  type ShownStep,
  statusOfRow,
  timelineOf,
  wasStopped,
} from '../../shared/formats/account/timeline.ts';
import { oneLine } from '../../shared/formats/account/words.ts';
import type { DocumentVerdict } from '../../shared/formats/verify.ts';
import { say } from '../../shared/host/terminal.ts';
import { isPartialSession } from '../../shared/host/verify-file.ts';
import { type JsonObject, listIn, objectIn, textIn } from '../../shared/json.ts';
import { counted, shortened } from '../../shared/text.ts';

const MAX_LISTED = 50;

/** A session's last test, and if it is partial its counts, as the lower bounds that they are. */
export function sessionFields(verdict: DocumentVerdict): JsonObject {
  if (verdict.kind !== 'session-report') return {};
  const rows = timelineOf(objectIn(verdict.payload).steps as ShownStep[]);
  const test = lastTestIn(rows.filter(({ type }) => type === 'call'));
  const facts: JsonObject = { ...verdict };
  const names = isPartialSession(verdict) ? ['calls', 'asked', 'denied', 'failed', 'files'] : [];
  return {
    ...Object.fromEntries(names.map((name) => [name, `at least ${facts[name]}`])),
    [isPartialSession(verdict) ? 'last test shown' : 'last test']:
      test && `${shortened(oneLine(test.command), 100)}: ${lastTestWords(test)}`,
  };
}

interface Stopped {
  number: unknown;
  status: string;
  what: string;
  findings: unknown;
}

function stoppedInSession({ steps }: JsonObject): Stopped[] {
  return timelineOf(steps as ShownStep[])
    .filter(wasStopped)
    .map((row) => ({
      number: row.number,
      status: statusOfRow(row)[1],
      what: `${textIn(row.details?.tool)} ${partAtFault(row, objectIn(listIn(row.details?.findings)[0])) ?? gistOfRow(row)}`,
      findings: row.details?.findings,
    }));
}

function stoppedInLedger({ entries }: JsonObject): Stopped[] {
  return listIn(entries).flatMap((entry) => {
    const { seq, record: signed, notes } = objectIn(entry);
    const record = objectIn(signed);
    const decision = entryDecision({ record, notes: objectIn(notes) }) ?? 'allow';
    if (decision === 'allow' || objectIn(notes).probe) return [];
    return { number: seq, status: DECIDED[decision], what: textIn(record.tool), findings: record.findings };
  });
}

export function sayStopped({ kind, payload }: DocumentVerdict): void {
  if (!kind.endsWith('-report')) return;
  const stopped = (kind === 'session-report' ? stoppedInSession : stoppedInLedger)(objectIn(payload));
  if (stopped.length === 0) return;
  say(`  ${counted(stopped.length, 'call')} in it ${stopped.length === 1 ? 'was' : 'were'} denied or asked about:`);
  for (const { number, status, what, findings } of stopped.slice(0, MAX_LISTED)) {
    say(`    #${number}  ${status}  ${shortened(oneLine(what), 160)}`);
    for (const finding of listIn(findings).slice(0, 3))
      say(`        ${shortened(textIn(objectIn(finding).reason), 300)}`);
  }
  if (stopped.length > MAX_LISTED) say(`    and ${stopped.length - MAX_LISTED} more, which --json lists`);
}
