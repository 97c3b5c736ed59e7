// Operations that wait for the owner's answer. They stay out of the ledger, because an agent can make any number.

import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { CodedError, Refusal } from '../../../shared/errors.ts';
import { CONSENT_RECORD } from '../../../shared/formats/ledger/owner-records.ts';
import { makeFolder } from '../../../shared/host/disk.ts';
import { ifPresent } from '../../../shared/host/files.ts';
import { tryJson } from '../../../shared/json.ts';
import { bytesToText, textToBytes } from '../../../shared/text.ts';
import { isoToMs, msToIso } from '../../../shared/time.ts';
import {
  type Answer,
  type AnswerStatus,
  CONSENT,
  consentTags,
  hashOfOperation,
  lastAnswer,
  type Operation,
} from '../../gate/consent.ts';
import { kind, sealedPart, type Transaction, type View } from '../../gate/kind.ts';
import { readText, writeUnderLock } from '../../keystore/keystore.ts';

const FORMAT = 'sovereign-suite.consent-request/1';
export const WAIT_MS = 3_600_000;
/** More than this, and the owner would stop reading them. */
const MAX_WAITING = 16;

/** The kind of a request to let a tool call pass once. */
export const CALL = 'call';

/** Labelled lines that the owner reads beside the facts, and that may hold secrets. */
export type Details = [label: string, text: string][];

const requestSchema = z.object({
  format: z.literal(FORMAT),
  id: z.string(),
  at: z.string(),
  tool: z.string(),
  kind: z.string(),
  action: z.string(),
  facts: z.record(z.string(), z.unknown()),
  /** The details, encrypted, and bound to the facts. They never enter the ledger, where they could not be erased. */
  sealed: z.string().optional(),
});

type StoredRequest = z.output<typeof requestSchema>;

/** `details` is null while they cannot be decrypted. */
export type Request = Omit<StoredRequest, 'sealed'> & { details?: Details | null };

/** The owner's answer. It keeps the request that they read. */
export const consentKind = kind({ name: CONSENT, lane: CONSENT, sealed: sealedPart<Request | undefined>() });

export interface RequestStatus {
  id: string;
  status: AnswerStatus | 'pending';
  expiresAt: string;
}

const fileOf = ({ files }: View, id: string): string => path.join(files.requests, `${id}.json`);
const deadline = ({ at }: Request): number => Number(isoToMs(at)) + WAIT_MS;
const isLive = (request: Request, now: number): boolean => Math.abs(deadline(request) - WAIT_MS - now) <= WAIT_MS;
const pending = (request: Request): RequestStatus => ({
  id: request.id,
  status: 'pending',
  expiresAt: msToIso(deadline(request)),
});

function onDisk({ files }: View): StoredRequest[] {
  const names = ifPresent(() => fs.readdirSync(files.requests)) ?? [];
  return names
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => requestSchema.safeParse(tryJson(readText(path.join(files.requests, name)) ?? '')).data ?? []);
}

function stored(view: View): StoredRequest[] {
  return onDisk(view)
    .filter(({ id }) => !lastAnswer(view.history, 'request', id, view.now))
    .sort((a, b) => deadline(a) - deadline(b));
}

/** Every request that holds a call's arguments, whether or not it still waits. */
export const callRequests = (view: View): Request[] => onDisk(view).filter((request) => request.kind === CALL);

export const removeRequest = (view: View, id: string): void => fs.rmSync(fileOf(view, id), { force: true });

const live = (view: View): StoredRequest[] => stored(view).filter((request) => isLive(request, view.now));

function opened(view: View, { sealed, ...request }: StoredRequest): Request {
  if (sealed === undefined) return request;
  try {
    const plain = view.dataKey().decrypt(Buffer.from(sealed, 'base64'), hashOfOperation(request.kind, request));
    return { ...request, details: plain ? JSON.parse(bytesToText(plain)) : null };
  } catch (error) {
    if (error instanceof Refusal && error.code === 'locked') return { ...request, details: null };
    throw error;
  }
}

/** Oldest first. */
export const waiting = (view: View): Request[] => live(view).map((request) => opened(view, request));

/** Asking again for the same operation gives the same request, or the approval that it already has. */
export function addRequest(
  view: View,
  tool: string,
  kindName: string,
  operation: Operation,
  details?: Details,
): RequestStatus {
  const hash = hashOfOperation(kindName, operation);
  const last = lastAnswer(view.history, 'consent', hash, view.now);
  if (last?.status === 'approved') return statusOf(view, last.answer.request);

  for (const old of stored(view)) if (!isLive(old, view.now)) removeRequest(view, old.id);
  // Calls have room of their own, so that an agent which keeps being stopped cannot crowd out other requests.
  const others = live(view).filter((other) => (other.kind === CALL) === (kindName === CALL));
  const same = others.find((other) => hashOfOperation(other.kind, other) === hash);
  if (same) return pending(same);
  if (others.length >= MAX_WAITING && kindName !== CALL) {
    throw new Refusal('too_many_requests', `${MAX_WAITING} requests are waiting. Ask the owner to answer them first.`);
  }
  // The agent is told that its call waits, so it is the oldest that gives way.
  for (const oldest of others.slice(0, 1 - MAX_WAITING)) removeRequest(view, oldest.id);
  // A random id, so that no later request can take the name of one that the owner has read.
  const request: StoredRequest = {
    format: FORMAT,
    id: randomBytes(6).toString('hex'),
    at: msToIso(view.now),
    tool,
    kind: kindName,
    ...operation,
    sealed:
      details &&
      view
        .dataKey()
        .encrypt(textToBytes(JSON.stringify(details)), hash)
        .toString('base64'),
  };
  makeFolder(view.files.requests);
  writeUnderLock(fileOf(view, request.id), JSON.stringify(request));
  return pending(request);
}

const unknownRequest = (): CodedError =>
  new CodedError('unknown_request', 'No such request is waiting: an unanswered one lapses after an hour. Ask again.');

export function statusOf(view: View, id: string): RequestStatus {
  const last = lastAnswer(view.history, 'request', id, view.now);
  if (last) return { id, status: last.status, expiresAt: last.answer.expiresAt };
  const request = stored(view).find((other) => other.id === id);
  if (!request) throw unknownRequest();
  return isLive(request, view.now) ? pending(request) : { ...pending(request), status: 'expired' };
}

export function waitingRequest(view: View, id: string): Request {
  const request = live(view).find((other) => other.id === id);
  if (!request) throw unknownRequest();
  return opened(view, request);
}

function record(tx: Transaction, id: string, operation: string, verdict: Answer['verdict'], shown?: Request): Answer {
  const secret = shown && { ...shown, details: undefined };
  const expiresAt = msToIso(tx.now + tx.policy.approvalMinutes * 60_000);
  const answer: Answer = { kind: CONSENT_RECORD, request: id, operation, verdict, expiresAt };
  tx.append(consentKind, { record: answer, tags: consentTags(answer), secret });
  removeRequest(tx, id);
  return answer;
}

/** The owner's act: no tool leads here. The hash is that of `shown`, the very text that the owner read. */
export function approve(tx: Transaction, shown: Request): Answer {
  waitingRequest(tx, shown.id);
  if (shown.details === null) {
    throw new CodedError(
      'unknown_request',
      'The call in that request cannot be read. Deny it, and have it made again.',
    );
  }
  return record(tx, shown.id, hashOfOperation(shown.kind, shown), 'approved', shown);
}

/** Also takes back an approval that has not been used. */
export function deny(tx: Transaction, id: string): Answer {
  const last = lastAnswer(tx.history, 'request', id, tx.now);
  if (last?.status === 'approved') return record(tx, id, last.answer.operation, 'denied');
  if (last)
    throw new CodedError('unknown_request', `That request is ${last.status} already, so there is nothing to deny.`);
  const request = waitingRequest(tx, id);
  return record(tx, id, hashOfOperation(request.kind, request), 'denied', request);
}
