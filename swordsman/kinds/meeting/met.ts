import type { View } from '../../gate/gate.ts';

/** A finished intersection, as its last entry keeps it sealed. */
export interface Met {
  counterpart: string;
  exchange: string;
  /** The commitment that both parties derive. */
  intersection: string;
  pages: { site: string | null; slug: string; element: string }[];
}

export const metTag = (counterpart: string): string => `psi-met:${counterpart}`;

/** Newest first. The policy's limit on exchanges keeps this short. */
export function meetingsWith({ history, unseal }: View, counterpart: string): Met[] {
  return [...history.tagged(metTag(counterpart))].map(({ sealed }) => unseal(sealed as string) as Met);
}
