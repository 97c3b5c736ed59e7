// What a kind of record declares. The gate signs and records from this alone, and knows no kind by name.
import type { Signable } from '../../shared/formats/format.ts';
import type { Entry, EntryBody } from '../../shared/formats/ledger/entry.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { DataKey } from '../keystore/data-key.ts';
import type { Identity, KeystoreFiles, OwnKeys } from '../keystore/keystore.ts';
import type { Overlay, Policy, PolicySection } from '../keystore/policy.ts';
import type { Derived } from '../ledger/derived.ts';
import type { History, Tag } from '../ledger/history.ts';
import type { Operation } from './consent.ts';

/** An entry's encrypted part, which knows the type of what it holds. */
export type Sealed<Secret> = string & { holds?: Secret };

/** An entry that holds this record and, if `Secret` is given, a sealed part. */
export type EntryOf<Signed, Secret = undefined> = Omit<EntryBody, 'record' | 'sealed'> & {
  record: Signed & JsonObject;
  sealed: Secret extends undefined ? undefined : Sealed<Secret>;
};

/** The keystore as it stands while the lock is held. It must not be kept past that. */
export interface View extends OwnKeys {
  files: KeystoreFiles;
  identity: Identity;
  policy: Policy;
  history: History;
  derived: Derived;
  /** Read once, after the lock was taken. */
  now: number;
  /** A private random value, if the keystore was made with one. Hash it with something else: never show it. */
  salt: string | undefined;
  unseal<Secret>(sealed: Sealed<Secret>): Secret;
  /** For what is kept beside the ledger. Like `unseal`, it refuses while the seed is locked. */
  dataKey(): DataKey;
}

/** What decides whether a request may be signed. `Subject` is what the kind's rules made of the request. */
export interface Admission<Subject> {
  /** The entry's `kind`, and the word for it in `requireConsent` and `log --kind`. */
  name: string;
  /** Entries in one lane share a rate limit, and the newest is that lane's head. */
  lane: string | ((subject: Subject) => string);
  /** The members of policy.json that this kind reads. */
  policy?: PolicySection;
  /** The lane's rate limit. A kind that has none can be entered only by the owner. */
  perMinute?(policy: Policy): number;
  consent?: {
    /** What the owner is shown, and approves. */
    wording(subject: Subject, view: View): Operation;
    /** Whether consent is needed even if `requireConsent` does not list this kind. */
    needed?(subject: Subject, view: View): boolean;
  };
}

type Tags = Record<string, (...parts: never[]) => Tag<unknown>>;

export interface Kind<Subject = never, Body = never, Signed = unknown, Secret = unknown> extends Admission<Subject> {
  /** Gives the signed bytes. A kind that has none only records what others signed, or the owner's word. */
  format?: Signable<Body, Signed>;
  /** The names under which its entries can be found again. */
  tags?: Tags;
  /** Says, with `sealedPart<Type>()`, what its entries keep encrypted. */
  sealed?: { holds: Secret };
  /** Brings an organisation's policy into force. One kind has this. */
  overlay?: Overlay;
  /** Brings its state under a new signing key. It may be called again, and must then do nothing. */
  afterRotation?(tx: Transaction): void;
  /** After a repair, the lane's head to enter again, if it may have been lost. `last` is the newest that survived. */
  recover?(
    derived: Derived,
    last: Entry | undefined,
    publicKeyHex: string,
  ): { record: object; secret: Secret } | undefined;
}

export const sealedPart = <Secret>(): { holds: Secret } => ({}) as { holds: Secret };

/** Ties the types of a kind's proposals and tags to its declaration. */
export function kind<Subject = undefined, Body = never, Signed = object, Secret = undefined, Own extends Tags = Tags>(
  declaration: Kind<Subject, Body, Signed, Secret> & { tags?: Own },
): Kind<Subject, Body, Signed, Secret> & { tags: Own } {
  return { tags: {} as Own, ...declaration };
}

/** What the owner must approve before this is signed, or undefined if their consent is not needed. */
export function operationNeedingConsent<Subject>(
  { name, consent }: Admission<Subject>,
  subject: Subject,
  view: View,
): Operation | undefined {
  const needed = view.policy.requireConsent.includes(name) || consent?.needed?.(subject, view);
  return needed ? consent?.wording(subject, view) : undefined;
}

/** What a kind's rules have re-derived and approved, beside the record. */
export type Proposal<Subject, Secret> = {
  /** Which of the agent's channels asked. Default: `agent`. */
  channel?: string;
  tags?: Tag<unknown>[];
  /** Kept in the entry, in the clear. */
  notes?: JsonObject;
} & (undefined extends Subject ? { subject?: Subject } : { subject: Subject }) &
  (undefined extends Secret ? { secret?: Secret } : { secret: Secret });

/** The keystore while the lock is held, with the power to sign. Each entry is on the disk before it is returned. */
export interface Transaction extends View {
  /** Signs `body` in the kind's format, and enters the record. */
  sign<Subject, Body, Signed, Secret>(
    kind: Kind<Subject, Body, Signed, Secret>,
    proposal: NoInfer<Proposal<Subject, Secret> & { body: Body }>,
  ): EntryOf<Signed, Secret>;
  /** Enters a record that needs no signature of ours but the entry's own. */
  append<Subject, Secret, Held extends object>(
    kind: Kind<Subject, never, unknown, Secret>,
    proposal: NoInfer<Proposal<Subject, Secret>> & { record: Held },
  ): EntryOf<Held, Secret>;
  /** Refuses now what signing would refuse for its rate or for consent, to spare slow work. */
  admit<Subject>(kind: Admission<Subject>, subject: NoInfer<Subject>): void;
  /** Signs the ledger's size and root. That says nothing that the entries do not, so it adds none. */
  checkpoint(): string;
  /** The age identities that open what was encrypted to this keystore, newest first. They cannot sign. */
  decryptionKeys(): [string, ...string[]];
}
