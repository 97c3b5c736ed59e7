// All that a person can have their system service do without sudo, and so all that a script of theirs can.

import { enterWaiting, readStep, sealAndShare, sendCalls, sumUpSessions } from '../owner/commands/account.ts';
import { changesDialogue } from '../owner/commands/changes.ts';
import { commitsDialogue } from '../owner/commands/commits.ts';
import { askAboutEach, denyById, listWaiting } from '../owner/commands/consent.ts';
import { keystoreStatus } from '../owner/commands/identity.ts';
import { listOwnKeys } from '../owner/commands/keys.ts';
import {
  checkpointOwnLedger,
  listEntries,
  proveOwnLedger,
  proveWitnessed,
  reportOwnLedger,
  verifyOwnLedger,
} from '../owner/commands/ledger.ts';
import { changePolicy, listChanges } from '../owner/commands/policy-edit.ts';
import { readPolicy } from '../owner/commands/policy-show.ts';
import { readQuestions } from '../owner/commands/policy-suggest.ts';
import { streamEvents } from '../owner/events/stream.ts';
import type { Operation } from '../owner/operation.ts';

// biome-ignore lint/suspicious/noExplicitAny: each has types of its own, and checks its own input.
export const OPEN_OPERATIONS: Operation<any, unknown, any, any>[] = [
  // These only read.
  keystoreStatus,
  listOwnKeys,
  readPolicy,
  readQuestions,
  listChanges,
  sumUpSessions,
  sendCalls,
  readStep,
  listEntries,
  verifyOwnLedger,
  listWaiting,
  // These sign what the ledger already holds.
  checkpointOwnLedger,
  proveOwnLedger,
  proveWitnessed,
  reportOwnLedger,
  sealAndShare,
  commitsDialogue,
  // These add to the ledger.
  askAboutEach,
  denyById,
  enterWaiting,
  changesDialogue,
  streamEvents,
  // This can only make the policy stricter.
  changePolicy,
];
