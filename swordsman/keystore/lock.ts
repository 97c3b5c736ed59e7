// The keystore's lock. A process creates a claim file and then lists the folder. It holds the lock if no other claim is
// there, and otherwise removes its own. If two processes compete, the one that lists later always sees the other.
//
// A claim never expires, because a process on a sleeping laptop will wake up and write. A claim is removed only if its
// process is provably dead. Names are never reused, so removing one cannot affect a live holder.
//
// Waiting processes take numbered tickets, and make their claims in that order. A ticket only keeps the queue fair and
// never grants the lock, so any process may delete a ticket that blocks the queue.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../shared/errors.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { isBeacon, isClaim, isDead, pidOf, withClaim } from './claim.ts';

/**
 * How long one holder may keep the others waiting. There is no limit on the total wait while the lock changes hands.
 */
const PATIENCE_MS = 3000;
/** If the lock stays free this long, the tickets ahead are assumed to belong to dead or paused processes. */
const TURN_MS = 250;
const LONGEST_SLEEP_MS = 25;

const TICKET = /^(\d{12})\.\w+\.ticket$/;

interface Listing {
  claims: string[];
  /** The tickets in queue order. */
  tickets: string[];
  beacons: string[];
}

function list(folder: string): Listing {
  const names = ifPresent(() => fs.readdirSync(folder));
  if (!names) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const only = (test: (name: string) => boolean): string[] => (names ?? []).filter(test).sort();
  return { claims: only(isClaim), tickets: only((name) => TICKET.test(name)), beacons: only(isBeacon) };
}

function remove(folder: string, names: string[]): void {
  for (const name of names) ifPresent(() => fs.unlinkSync(path.join(folder, name)));
}

function ticketAfter(last: string | undefined): string {
  const number = Number(TICKET.exec(last ?? '')?.[1] ?? 0) + 1;
  return `${String(number).padStart(12, '0')}.${randomBytes(6).toString('hex')}.ticket`;
}

function busy(folder: string, claim: string): Refusal {
  const pid = pidOf(claim);
  const holder = pid === undefined ? 'A process in another container, sandbox or machine' : `Process ${pid}`;
  return new Refusal(
    'busy',
    `${holder} holds the keystore. Try again; if it is paused, the owner can resume or end it. If it has ended, the ` +
      `owner can delete ${path.join(folder, claim)}.`,
    { retryAfterMs: 1000 },
  );
}

/** Returns a function that says for how many milliseconds it has been given the same value. */
function stopwatch(): (value: string | undefined) => number {
  let last = { value: undefined as string | undefined, since: performance.now() };
  return (value) => {
    if (value !== last.value) last = { value, since: performance.now() };
    return performance.now() - last.since;
  };
}

type Work<T> = (assertHeld: () => void) => T;

/** Runs `work` under the lock. Returns undefined without running it if another process also has a claim. */
function tryHolding<T>(folder: string, work: Work<T>): { result: T } | undefined {
  return withClaim(folder, (own) => {
    if (list(folder).claims.some((claim) => claim !== own)) return undefined;
    const assertHeld = (): void => {
      if (fs.existsSync(path.join(folder, own))) return;
      throw new Refusal('busy', 'The lock was removed from under this signing. Try again.');
    };
    return { result: work(assertHeld) };
  });
}

async function inTurn<T>(folder: string, ticket: string, work: Work<T>): Promise<T> {
  const [heldFor, stalledFor] = [stopwatch(), stopwatch()];
  for (;;) {
    const { claims, tickets } = list(folder);
    if (!tickets.includes(ticket)) fs.closeSync(fs.openSync(path.join(folder, ticket), 'w', 0o600));
    const ahead = tickets.filter((other) => other < ticket);
    const [holder] = claims;
    const [held, stalled] = [heldFor(holder), stalledFor(holder ?? ahead[0])];
    if (holder !== undefined) {
      // Only the first in the queue checks at once whether the holder is dead. If all did, they would slow the holder.
      if ((ahead.length === 0 || held > TURN_MS) && (await isDead(folder, holder))) remove(folder, [holder]);
      else if (held > PATIENCE_MS) throw busy(folder, holder);
    } else if (ahead.length === 0) {
      const done = tryHolding(folder, work);
      if (done) return done.result;
    } else if (stalled > TURN_MS) {
      // A process that is still alive will put its ticket back.
      remove(folder, ahead);
    }
    // The delay is partly random, so that processes which collided do not retry at the same moment.
    await sleep(Math.min(1 + ahead.length + held / 10, LONGEST_SLEEP_MS) * (0.5 + Math.random()));
  }
}

/** Deletes the beacons of killed processes. A beacon is made just before its claim, so a new one is kept a minute. */
function sweep(folder: string, beacons: string[]): void {
  const madeAt = (name: string): number =>
    fs.statSync(path.join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  remove(
    folder,
    beacons.filter((name) => Date.now() - madeAt(name) > 60_000),
  );
}

/**
 * Runs `work` while holding the lock. `work` must be synchronous, which also stops this process's own requests from
 * overlapping. It should call `assertHeld` just before it writes.
 */
export async function withLock<T>(keystore: string, work: Work<T>): Promise<T> {
  const folder = path.join(keystore, 'lock');
  const { claims, tickets, beacons } = list(folder);
  if (claims.length === 0 && tickets.length === 0) {
    sweep(folder, beacons);
    const done = tryHolding(folder, work);
    if (done) return done.result;
  }
  const ticket = ticketAfter(tickets.at(-1));
  try {
    return await inTurn(folder, ticket, work);
  } finally {
    remove(folder, [ticket]);
  }
}
