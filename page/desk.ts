// The "desk" is the set of files that the reader has given the page. A new file either applies to the document on show
// or visibly replaces it.
import { type Given, roleOf, type Unusable } from './companions.ts';

/** A file that cannot be read has a problem in place of its bytes. */
export type Slot = Pick<Given, 'name'> & Partial<Given> & { problem?: string };

export const isRead = (slot: Slot | undefined): slot is Given => slot?.bytes !== undefined;

export interface Desk {
  document?: Slot | undefined;
  proof?: Slot | undefined;
  /** The trust files stay when the document is replaced. */
  trust: Slot[];
}

/** Where the reader put a file, if they chose a place. */
export type Zone = 'proof' | 'trust';

function sameBytes({ bytes: a }: Slot, { bytes: b }: Slot): boolean {
  return a !== undefined && a.length === b?.length && a.every((byte, i) => byte === b[i]);
}

const withTrust = (desk: Desk, slot: Slot): Desk => ({
  ...desk,
  trust: [...desk.trust.filter((old) => !sameBytes(old, slot)), slot],
});

export function withDocument(desk: Desk, slot: Slot): Desk {
  const { document: old } = desk;
  // A key history that came first was shown as a document, and is meant for the one that follows.
  const { trust } = isRead(old) && roleOf(old) === 'key history' ? withTrust(desk, old) : desk;
  // A proof belongs to one document, so a new document drops it. A proof that was given before any document is kept.
  return { document: slot, proof: old ? undefined : desk.proof, trust };
}

/** What a file holds decides where it goes. Only a file of no known role is left where the reader put it. */
export function withArrival(desk: Desk, slot: Slot, zone?: Zone): Desk {
  const role = isRead(slot) ? roleOf(slot) : undefined;
  const standsAlone = !desk.document && !zone && (role === 'proof' || role === 'key history');
  if (standsAlone || (!role && !zone)) return withDocument(desk, slot);
  return (role ?? zone) === 'proof' ? { ...desk, proof: slot } : withTrust(desk, slot);
}

export const slotAt = (desk: Desk, place: Unusable['place']): Slot | undefined =>
  place === 'proof' ? desk.proof : desk.trust[place];

export const withoutSlot = (desk: Desk, place: Unusable['place']): Desk =>
  place === 'proof' ? { ...desk, proof: undefined } : { ...desk, trust: desk.trust.toSpliced(place, 1) };
