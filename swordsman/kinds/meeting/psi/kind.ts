// The messages of a private set intersection. Each has its own format and sealed part, and all are entered as `psi`.
import { psiFinishFormat, psiOfferFormat, psiReplyFormat } from '../../../../shared/formats/meeting/statement.ts';
import type { JsonObject } from '../../../../shared/json.ts';
import { type EntryOf, kind, sealedPart, type View } from '../../../gate/kind.ts';
import type { Tag } from '../../../ledger/history.ts';
import { isUntrusted, meetingLane } from '../counterpart.ts';
import type { Blind, Output } from './sets.ts';

export type Page = { site: string | null; slug: string; element: string };

/** A finished intersection. */
export interface Intersection {
  counterpart: string;
  exchange: string;
  /** The commitment that both parties derive. */
  intersection: string;
  pages: Page[];
}

export type OfferSecret = { blinds: Blind[]; pages: Page[] };
export type ReplySecret = { outputs: Output[]; pages: Page[] };

const ACTIONS = {
  offer: 'Ask a counterpart which pages you have both walked. You will both learn the answer',
  reply: 'Let a counterpart learn which of the pages that they name you have walked too',
  finish: 'Learn which pages you have both walked, and write the message that tells the counterpart',
  confirm: 'Learn which pages you have both walked',
};

export type Step = { step: keyof typeof ACTIONS; counterpart: string; [fact: string]: unknown };

export const psiTags = {
  exchange: (counterpart: string, exchange: string): Tag => `psi:${counterpart}:${exchange}`,
  begun: (counterpart: string): Tag => `psi-begun:${counterpart}`,
  finished: (counterpart: string): Tag<EntryOf<JsonObject, Intersection>> => `psi-met:${counterpart}`,
};

const psi = {
  name: 'psi',
  ...meetingLane,
  consent: {
    wording: ({ step, ...facts }: Step) => ({ action: ACTIONS[step], facts }),
    needed: (step: Step, view: View) => isUntrusted(step, view),
  },
  tags: psiTags,
};

export const psiOfferKind = kind({ ...psi, format: psiOfferFormat, sealed: sealedPart<OfferSecret>() });
export const psiReplyKind = kind({ ...psi, format: psiReplyFormat, sealed: sealedPart<ReplySecret>() });
export const psiFinishKind = kind({ ...psi, format: psiFinishFormat, sealed: sealedPart<Intersection>() });

/** Newest first. The policy's limit on exchanges keeps this short. */
export function intersectionsWith({ history, unseal }: View, counterpart: string): Intersection[] {
  return [...history.tagged(psiTags.finished(counterpart))].map(({ sealed }) => unseal(sealed));
}
