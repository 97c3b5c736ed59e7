// The keystore's part of `sovereign events`: reads the ledger from a position, and has heartbeats entered.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { firstKey } from '../../../shared/formats/keys/keys.ts';
import { entrySigner, parseEntry } from '../../../shared/formats/ledger/entry.ts';
import { asCodedError } from '../../../shared/host/failure.ts';
import type { JsonObject } from '../../../shared/json.ts';
import { didOf } from '../../../shared/signer.ts';
import type { Gate } from '../../gate/gate.ts';
import { beatIfDue, HEARTBEAT_MS, whoAndWhere } from '../../kinds/heartbeat.ts';
import { readLines } from '../../ledger/lines.ts';
import { type Account, withAccount } from '../account/read.ts';
import { operation } from '../operation.ts';
import { advance, BEGINNING, findAgain, hashOfLine, linesRead, type Position, positionSchema } from './position.ts';
import { entryRow, noticeRow, problemRow, type Source } from './rows.ts';

const BATCH_ROWS = 200;
const POLL_MS = 500;
/**
 * Send an empty batch this often, because the service notices that the command has exited only when it writes to it.
 */
const IDLE_MS = 5000;
const CHECK_MS = 60_000;

const requestSchema = z.object({
  position: positionSchema.default(BEGINNING),
  follow: z.boolean().default(false),
  withArguments: z.boolean().default(false),
  /** If set, each row is sent a second time after this many milliseconds. */
  repeatMs: z.int().positive().optional(),
});

export type StreamRequest = z.input<typeof requestSchema>;

export interface Batch {
  did: string | null;
  rows: JsonObject[];
  /** Where to resume once these rows are printed. It is absent if the cursor should not move yet. */
  position?: Position | undefined;
}

const sourceOf = ({ keystore }: Gate): Source => ({
  ...whoAndWhere(keystore.files),
  did: didOf(firstKey(keystore.keys().keys)),
});

/** The next rows after `from`, up to the line numbered `last`. */
function readBatch(
  gate: Gate,
  account: Account,
  { from, last, withArguments }: { from: Position; last: number; withArguments: boolean },
): { rows: JsonObject[]; position: Position } {
  const [source, { keys, keyHistory }] = [sourceOf(gate), gate.keystore.keys()];
  const reader = { account, source, withArguments, keyHistory: keys.length > 1 ? keyHistory : undefined };
  const rows: JsonObject[] = [];
  let { position, offset } = findAgain(account.fd, from);
  const [printed, resumesAfter] = [linesRead(from), linesRead(position)];
  if (resumesAfter < printed) {
    const message = `Entry ${printed}, which this stream printed, is no longer in the ledger. It was rolled back, restored or repaired.`;
    rows.push(noticeRow(source, from.seen.at(-1), { type: 'rollback', message, printed, resumesAfter }));
  }
  for (const line of readLines(account.fd, offset)) {
    // A line with no newline is still being written.
    if (!line.whole || rows.length >= BATCH_ROWS || linesRead(position) >= last) break;
    position = advance(position, line);
    const [number, hash] = [linesRead(position), hashOfLine(line.text)];
    const entry = parseEntry(line.text, number);
    if (entry && entrySigner(line.text, entry, keys)) {
      rows.push(entryRow(reader, entry, hash));
      continue;
    }
    const message = `Line ${number} of the ledger is not an entry that its key signed. Run "sovereign verify".`;
    rows.push(noticeRow(source, hash, { type: 'problem', code: 'ledger_damaged', message }));
  }
  return { rows, position };
}

/** Returns a value that changes whenever the file does. It costs one system call. */
function stampOf(file: string): string {
  const stats = fs.statSync(file, { bigint: true, throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeNs}`;
}

/** With `follow`, this ends only when the command has exited. */
export const streamEvents = operation<typeof requestSchema, void, Batch>(
  'events',
  requestSchema,
  async (request, access) => {
    const { follow, withArguments, repeatMs } = request;
    const gate = await access.unlocked();
    const source = sourceOf(gate);
    let toldAt = performance.now();

    async function tell(rows: JsonObject[], position?: Position): Promise<void> {
      await access.tell({ did: source.did, rows, position });
      toldAt = performance.now();
    }

    /** When each problem was last reported. One that lasts is reported as often as a heartbeat would be. */
    const reported = new Map<string, number>();

    /** Reports a failure as a row, because people watch the log system and not this process's error output. */
    async function orReport<T>(work: () => Promise<T>): Promise<T | undefined> {
      try {
        return await work();
      } catch (error) {
        const failure = asCodedError(error);
        if (performance.now() - (reported.get(failure.code) ?? -HEARTBEAT_MS) < HEARTBEAT_MS) return undefined;
        reported.set(failure.code, performance.now());
        await tell([problemRow(source, failure)]);
        return undefined;
      }
    }

    /** Gives the rows after `start`, and returns the position after them. */
    async function send(start: Position, isLastTime: boolean, last = Number.POSITIVE_INFINITY): Promise<Position> {
      for (let from = start; ; ) {
        // The ledger is opened afresh, since a repair replaces it, and a rotation adds a key.
        const batch = await orReport(() =>
          withAccount(gate, (account) => readBatch(gate, account, { from, last, withArguments })),
        );
        if (!batch) return from;
        if (batch.rows.length === 0) return batch.position;
        await tell(batch.rows, isLastTime ? batch.position : undefined);
        from = batch.position;
      }
    }

    let [ahead, behind] = [request.position, request.position];
    /**
     * The line that the first pass had reached at each time, oldest first. The second pass follows it after `repeatMs`.
     */
    const toRepeat: { at: number; line: number }[] = [];
    let [stamp, checkedAt] = ['', Number.NEGATIVE_INFINITY];
    for (;;) {
      if (performance.now() - checkedAt >= CHECK_MS) {
        await orReport(() => gate.transact((tx) => beatIfDue(tx, stamp === '')));
        // Reset the stamp so that the ledger is read again, in case the last read failed.
        [stamp, checkedAt] = ['checked', performance.now()];
      }
      const now = stampOf(gate.keystore.files.ledger);
      if (now !== stamp) {
        [stamp, ahead] = [now, await send(ahead, repeatMs === undefined)];
        if (repeatMs) toRepeat.push({ at: performance.now(), line: linesRead(ahead) });
      }
      if (!follow) return;
      const due = toRepeat
        .splice(0, toRepeat.findLastIndex(({ at }) => at + Number(repeatMs) <= performance.now()) + 1)
        .at(-1);
      if (due) behind = await send(behind, true, due.line);
      if (performance.now() - toldAt >= IDLE_MS) await tell([]);
      await sleep(POLL_MS);
    }
  },
);
