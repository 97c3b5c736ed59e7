// What the Mage and its envoy say to each other.
import type { CodedError } from '../errors.ts';
import type { JsonObject } from '../json.ts';
import type { WirePayload } from './request.ts';

/** What the owner can have sent upstream for a second opinion. */
export const SUBJECTS = ['commands', 'patches'] as const;
export type Subject = (typeof SUBJECTS)[number];

/** It names no address: the envoy takes that from the owner's login. */
export interface EnvoyRequest {
  /** Each purpose has its own cache entries, so that a crafted evaluation cannot plant a second opinion. */
  purpose: 'evaluation' | 'decision' | Subject;
  payload: WirePayload;
  fingerprint: string;
  bypassCache: boolean;
  /** In Unix milliseconds. */
  deadline: number;
}

export interface Answered {
  answers: JsonObject;
  cached: boolean;
  inputTokens?: number;
}

export type Outcome = { answered: Answered } | { failed: Pick<CodedError, 'code' | 'message' | 'extra'> };
export type ToEnvoy = { id: number; request: EnvoyRequest };
export type FromEnvoy = ({ id: number } & Outcome) | { warning: string };
