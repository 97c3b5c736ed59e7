// The declaration of a kind of record. The gate works only from these declarations, and knows no kind by name.
import type { Signable } from '../../shared/formats/format.ts';
import type { Entry, EntryBody } from '../../shared/formats/ledger/entry.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { DataKey } from '../keystore/data-key.ts';
import type { Identity, KeystoreFiles, OwnKeys } from '../keystore/keystore.ts';
import type { Overlay, Policy, PolicySection } from '../keystore/policy.ts';
import type { Derived } from '../ledger/derived.ts';
import type { History, Tag } from '../ledger/history.ts';
import type { Operation } from './consent.ts';

/** An entry's encrypted part. The type parameter says what it holds. */
export type Sealed<Secret> = string & { holds?: Secret };

/** An entry that holds this record and, if `Secret` is given, a sealed part. */
export type EntryOf<Signed, Secret = undefined> = Omit<EntryBody, 'record' | 'sealed'> & {
  record: Signed & JsonObject;
  sealed: Secret extends undefined ? undefined : Sealed<Secret>;
};

/** The keystore's state while the lock is held. Do not keep a `View` after the lock is released. */
export interface View extends OwnKeys {
  files: KeystoreFiles;
  identity: Identity;
  policy: Policy;
  history: History;
  derived: Derived;
  /** Read once, after the lock was taken. */
  now: number;
  /** A private random value, if the keystore was made with one. Never show it. Only hash it with something else. */
  salt: string | undefined;
  unseal<Secret>(sealed: Sealed<Secret>): Secret;
  /** The key for data that is stored beside the ledger. Like `unseal`, this refuses while the seed is locked. */
  dataKey(): DataKey;
}

/** The terms on which a request may be signed. `Subject` is the request, as the kind's rules have understood it. */
export interface Admission<Subject> {
  /** The entry's `kind`, and the word for it in `requireConsent` and `log --kind`. */
  name: string;
  /** Entries in one lane share a rate limit, and the newest is that lane's head. */
  lane: string | ((subject: Subject) => string);
  /** The members of policy.json that this kind reads. */
  policy?: PolicySection;
  /** The lane's rate limit. If a kind has none, only the owner can add entries of that kind. */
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
  /** Defines the signed bytes. A kind with no format records only what others signed, or what the owner did. */
  format?: Signable<Body, Signed>;
  /** The names under which its entries can be found again. */
  tags?: Tags;
  /** The type of the entries' encrypted part. Declare it with `sealedPart<Type>()`. */
  sealed?: { holds: Secret };
  /** Combines an organisation's policy with the person's own. Only one kind has this. */
  overlay?: Overlay;
  /** Signs the kind's state again with a new key. It may be called twice, and must do nothing the second time. */
  afterRotation?(tx: Transaction): void;
  /**
   * After a repair, returns the lane's head if it may have been lost and must be added again. `last` is the lane's
   * newest entry that survived.
   */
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

/** What a kind's rules pass to the gate together with the record. */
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
  /** Signs `body` in the kind's format, and adds the record to the ledger. */
  sign<Subject, Body, Signed, Secret>(
    kind: Kind<Subject, Body, Signed, Secret>,
    proposal: NoInfer<Proposal<Subject, Secret> & { body: Body }>,
  ): EntryOf<Signed, Secret>;
  /** Adds a record that is not signed itself. The signature of its ledger entry covers it. */
  append<Subject, Secret, Held extends object>(
    kind: Kind<Subject, never, unknown, Secret>,
    proposal: NoInfer<Proposal<Subject, Secret>> & { record: Held },
  ): EntryOf<Held, Secret>;
  /** Throws now if the rate limit or missing consent would refuse the signing. Call it before slow work or a write. */
  admit<Subject>(kind: Admission<Subject>, subject: NoInfer<Subject>): void;
  /** Signs the ledger's size and root. It adds no entry, because a checkpoint says nothing that the entries do not. */
  checkpoint(): string;
  /** The age identities that open what was encrypted to this keystore, newest first. They cannot sign. */
  decryptionKeys(): [string, ...string[]];
}
