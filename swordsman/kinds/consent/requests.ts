// Operations that wait for the owner's answer. They stay out of the ledger, because an agent can make any number.

import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Narrowest } from '../../../guard/permissions/narrowest.ts';
import { CodedError, Refusal } from '../../../shared/errors.ts';
import { makeFolder } from '../../../shared/host/disk.ts';
import { ifPresent } from '../../../shared/host/files.ts';
import { sameJson, tryJson } from '../../../shared/json.ts';
import { bytesToText, textToBytes } from '../../../shared/text.ts';
import { isoToMs, msToIso } from '../../../shared/time.ts';
import { type AnswerStatus, hashOfOperation, lastAnswer, type Operation } from '../../gate/consent.ts';
import type { View } from '../../gate/kind.ts';
import { readText, writeUnderLock } from '../../keystore/keystore.ts';
import { organisationIn } from '../organisation.ts';

const FORMAT = 'sovereign-suite.consent-request/2';
/** It has no session, and its sealed part is the list of details alone. */
const FORMAT_1 = 'sovereign-suite.consent-request/1';

export const WAIT_MS = 3_600_000;
/** More than this, and the owner would stop reading them. */
const MAX_WAITING = 16;
const MAX_LAPSED = 32;
/** How long after it was made a lapsed request is still listed, unless the organisation keeps details for less. */
const DAYS_LISTED = 7;
const DAY_MS = 24 * 3_600_000;

/** The kind of a request to let a tool call pass. */
export const CALL = 'call';

/** Labelled lines that the owner reads beside the facts, and that may hold secrets. */
export type Details = [label: string, text: string][];

/** The encrypted part of a request about a call. It never enters the ledger, where it could not be erased. */
export interface Contents {
  details: Details;
  /** What was worked out when the call was stopped. A request of version 1 has none of it. */
  offer?: Narrowest & {
    /** False if the client gave no id for the session, so that it cannot be told from others. */
    hasSession: boolean;
    /** The `restrictionsOf` the policy under which the permission was tried. */
    restrictions: string;
  };
}

const requestSchema = z.object({
  format: z.enum([FORMAT, FORMAT_1]),
  id: z.string(),
  at: z.string(),
  tool: z.string(),
  kind: z.string(),
  action: z.string(),
  facts: z.record(z.string(), z.unknown()),
  /** The ledger's name for the session of a call. */
  session: z.string().optional(),
  /** The contents, encrypted, and bound to the facts and the session. */
  sealed: z.string().optional(),
});

type StoredRequest = z.output<typeof requestSchema>;

export type PublicRequest = Omit<StoredRequest, 'sealed'>;

/** `details` is null while they cannot be decrypted. */
export type Request = PublicRequest & { details?: Details | null; offer?: Contents['offer'] };

export interface RequestStatus {
  id: string;
  status: AnswerStatus | 'pending';
  expiresAt: string;
}

const fileOf = ({ files }: View, id: string): string => path.join(files.requests, `${id}.json`);
const madeAt = ({ at }: PublicRequest): number => Number(isoToMs(at));

/** A date in the future counts as an age too, so that a clock which was set back keeps nothing alive. */
export const ageOf = (request: PublicRequest, now: number): number => Math.abs(now - madeAt(request));

export const isWaiting = (request: PublicRequest, now: number): boolean => ageOf(request, now) <= WAIT_MS;

export const lapsesAt = (request: PublicRequest): string => msToIso(madeAt(request) + WAIT_MS);

const pending = (request: PublicRequest): RequestStatus => ({
  id: request.id,
  status: 'pending',
  expiresAt: lapsesAt(request),
});

const boundTo = (request: PublicRequest): string =>
  [hashOfOperation(request.kind, request), request.session].filter(Boolean).join(' ');

function onDisk({ files }: View): StoredRequest[] {
  const names = ifPresent(() => fs.readdirSync(files.requests)) ?? [];
  return names
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => requestSchema.safeParse(tryJson(readText(path.join(files.requests, name)) ?? '')).data ?? []);
}

export const removeRequest = (view: View, id: string): void => fs.rmSync(fileOf(view, id), { force: true });

/** The requests that have no answer, oldest first. Those that lapsed too long ago, or are too many, are removed here. */
function unanswered(view: View): StoredRequest[] {
  const all = onDisk(view)
    .filter(({ id }) => !lastAnswer(view.history, 'request', id, view.now))
    .sort((a, b) => madeAt(a) - madeAt(b));
  const lapsed = all.filter((request) => !isWaiting(request, view.now));
  const days = Math.min(DAYS_LISTED, organisationIn(view.policy)?.keep_details?.most_days ?? DAYS_LISTED);
  const listed = lapsed.filter((request) => ageOf(request, view.now) <= days * DAY_MS).slice(-MAX_LAPSED);
  const gone = lapsed.filter((request) => !listed.includes(request));
  for (const { id } of gone) removeRequest(view, id);
  return all.filter((request) => !gone.includes(request));
}

/** Every request that holds a call's arguments, whether or not it still waits. */
export const callRequests = (view: View): PublicRequest[] => onDisk(view).filter((request) => request.kind === CALL);

function opened(view: View, { sealed, ...request }: StoredRequest): Request {
  if (sealed === undefined) return request;
  try {
    const plain = view.dataKey().decrypt(Buffer.from(sealed, 'base64'), boundTo(request));
    if (!plain) return { ...request, details: null };
    const contents = JSON.parse(bytesToText(plain));
    return { ...request, ...(request.format === FORMAT_1 ? { details: contents } : contents) };
  } catch (error) {
    if (error instanceof Refusal && error.code === 'locked') return { ...request, details: null };
    throw error;
  }
}

/** Those that wait and those that have lapsed, oldest first. */
export const openRequests = (view: View): Request[] => unanswered(view).map((request) => opened(view, request));

/** Makes room for one more request of this kind. */
function makeRoom(view: View, kindName: string, requests: StoredRequest[]): void {
  // Calls have room of their own, so that an agent which keeps being stopped cannot crowd out other requests.
  const others = requests.filter(
    (other) => isWaiting(other, view.now) && (other.kind === CALL) === (kindName === CALL),
  );
  if (others.length >= MAX_WAITING && kindName !== CALL) {
    throw new Refusal('too_many_requests', `${MAX_WAITING} requests are waiting. Ask the owner to answer them first.`);
  }
  // The agent is told that its call waits, so it is the oldest that gives way.
  for (const oldest of others.slice(0, 1 - MAX_WAITING)) removeRequest(view, oldest.id);
}

/**
 * Asking again for the same operation in the same session gives the same request, or the approval that it already has.
 * A request is never changed. If it has lapsed or its offer is out of date, a new one with a new id takes its place.
 */
export function addRequest(
  view: View,
  asked: Operation & Pick<PublicRequest, 'tool' | 'kind' | 'session'>,
  contents?: Contents,
): RequestStatus {
  const last = lastAnswer(view.history, 'consent', hashOfOperation(asked.kind, asked), view.now);
  if (last?.status === 'approved') return statusOf(view, last.answer.request);

  // A random id, so that no later request can take the name of one that the owner has read.
  const request: PublicRequest = {
    format: FORMAT,
    id: randomBytes(6).toString('hex'),
    at: msToIso(view.now),
    ...asked,
  };
  const requests = unanswered(view);
  const twin = requests.find((other) => boundTo(other) === boundTo(request));
  if (twin && isWaiting(twin, view.now) && sameJson(opened(view, twin).offer ?? null, contents?.offer ?? null)) {
    return pending(twin);
  }
  const others = requests.filter((other) => other !== twin);
  makeRoom(view, asked.kind, others);
  if (twin) removeRequest(view, twin.id);
  const sealed = contents && view.dataKey().encrypt(textToBytes(JSON.stringify(contents)), boundTo(request));
  makeFolder(view.files.requests);
  writeUnderLock(fileOf(view, request.id), JSON.stringify({ ...request, sealed: sealed?.toString('base64') }));
  return pending(request);
}

/** The request with this id, whether it waits or has lapsed. */
export function openRequest(view: View, id: string): Request {
  const request = unanswered(view).find((other) => other.id === id);
  if (request) return opened(view, request);
  throw new CodedError(
    'unknown_request',
    'No such request is waiting. It may have been answered or replaced. Ask again.',
  );
}

export function statusOf(view: View, id: string): RequestStatus {
  const last = lastAnswer(view.history, 'request', id, view.now);
  if (last) return { id, status: last.status, expiresAt: last.answer.expiresAt };
  const request = openRequest(view, id);
  return isWaiting(request, view.now) ? pending(request) : { ...pending(request), status: 'expired' };
}
