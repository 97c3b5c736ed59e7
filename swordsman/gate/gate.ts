// The one gate. Every signature is made here: take the lock, read the head, run that kind's rules, sign, append, sync,
// release, reply. A new kind of record brings rules that end in a `Proposal`, and never another route to the key.
import { sha256Hex } from '../../shared/crypto.ts';
import { Refusal } from '../../shared/errors.ts';
import { originOf, writeCheckpoint } from '../../shared/formats/ledger/checkpoint.ts';
import { type EntryBody, writeEntry } from '../../shared/formats/ledger/entry.ts';
import type { Log } from '../../shared/host/log.ts';
import type { JsonObject } from '../../shared/json.ts';
import { msToIso } from '../../shared/time.ts';
import { keyOf, seedOf } from '../keystore/identity.ts';
import { type Bearer, type Keystore, type KeystoreFiles, openKeystore } from '../keystore/keystore.ts';
import { withLock } from '../keystore/lock.ts';
import type { Policy } from '../keystore/policy.ts';
import type { SigningKey } from '../keystore/signing-key.ts';
import { linksAfter, REPAIR } from '../ledger/chain.ts';
import type { Derived } from '../ledger/derived.ts';
import { type History, historyOf, noteSigned } from '../ledger/history.ts';
import { type Repair, repairLedger } from '../ledger/repair.ts';
import { type LedgerWriter, ledgerWriter, type OpenLedger } from '../ledger/writer.ts';
import { hashOfOperation, type Operation, spendApproval } from './consent.ts';
import { checkRate } from './rate.ts';

/** On what terms a request may be signed. */
export type Terms = Pick<EntryBody, 'kind' | 'lane' | 'by'> &
  (
    | {
        /** The policy's limit for this lane. */
        perMinute: number;
        /** What the owner is shown, if their consent is needed. */
        operation(): Operation;
        /** Whether this kind's own rules need consent. The policy can require it of any kind. */
        needsConsent?: boolean;
      }
    | { /** For the owner's own acts. */ perMinute: 'unlimited'; operation?: undefined }
  );

/** What a kind's rules have re-derived and approved. */
export type Proposal<Signed> = Terms &
  Pick<EntryBody, 'tags' | 'notes'> & {
    /** Kept in the entry, encrypted. */
    secret?: unknown;
  } & (
    | { /** The exact bytes that the record's format signs. */ text: string; record(signature: Buffer): Signed }
    | { /** The record has no signature but the entry's own. */ text?: undefined; record(): Signed }
  );

/** The keystore as it stands while the lock is held. It must not be kept past that. */
export interface View {
  files: KeystoreFiles;
  bearer: Bearer;
  policy: Policy;
  history: History;
  derived: Derived;
  /** Read once, after the lock was taken. */
  now: number;
  /** An entry's `secret`. */
  unseal(sealed: string): unknown;
}

export interface Desk extends View {
  /** Refuses now what `sign` would refuse on these terms, to spare slow work. */
  admit(terms: Terms): void;
  /** Returns the signed record only once its entry is on the disk. */
  sign<Signed extends object>(proposal: Proposal<Signed>): Signed;
  /** Signs the ledger's size and root. That says nothing that the entries do not, so it adds none. */
  checkpoint(): string;
  /** The age identity that opens carriers. It cannot sign. */
  carrierIdentity(): string;
}

export interface Gate {
  keystore: Keystore;
  /** Refuses unless there is an identity, and a key to sign with. */
  checkReady(): void;
  /** Asks for the passphrase only if the seed is encrypted. */
  unlock(passphrase: () => Promise<string>): Promise<void>;
  /** `work` runs under the lock, and must be synchronous. It needs no key. */
  look<T>(work: (view: View) => T): Promise<T>;
  /** The same, with the power to sign. */
  enter<T>(work: (desk: Desk) => T): Promise<T>;
  /** Undefined if nothing was damaged. */
  repair(): Promise<Repair | undefined>;
}

const LOCKED =
  'The seed is encrypted, and this Swordsman has no passphrase. The owner can run "swordsman serve --socket PATH", ' +
  'which asks for it once, and set the client to start "swordsman --connect PATH".';

export function originIn({ bearer, history }: View): string {
  const repair = history.head(REPAIR);
  return originOf(bearer.publicKeyHex, repair && sha256Hex(JSON.stringify(repair.record)).slice(0, 16));
}

export function needsConsent(terms: Terms, { requireConsent }: Policy): boolean {
  return terms.perMinute !== 'unlimited' && (terms.needsConsent || requireConsent.some((kind) => kind === terms.kind));
}

export function openGate(folder: string, log: Log, clock = (): number => Date.now()): Gate {
  const keystore = openKeystore(folder);
  let unlocked: SigningKey | undefined;
  let writer: { publicKeyHex: string; open: LedgerWriter } | undefined;

  function key(stored = keystore.identity().stored): SigningKey {
    if (unlocked?.publicKeyHex === stored.publicKeyHex) return unlocked;
    if (!stored.seedHex) throw new Refusal('locked', LOCKED);
    unlocked = keyOf(stored, stored.seedHex);
    return unlocked;
  }

  const entrySigner = (signer: SigningKey) => (body: EntryBody) =>
    writeEntry(body, (text) => signer.sign(text).toString('hex'));

  function underLock<T>(
    bearer: Bearer,
    work: (view: View, ledger: OpenLedger, assertHeld: () => void) => T,
  ): Promise<T> {
    const { publicKeyHex } = bearer;
    if (writer?.publicKeyHex !== publicKeyHex)
      writer = { publicKeyHex, open: ledgerWriter(keystore.files, publicKeyHex, log) };
    const { open } = writer;
    return withLock(folder, (assertHeld) =>
      open((ledger) => {
        const unseal = (sealed: string): unknown => key().unseal(sealed);
        const view = {
          files: keystore.files,
          bearer,
          policy: keystore.policy(),
          history: historyOf(ledger),
          derived: ledger.derived,
          now: clock(),
        };
        return work({ ...view, unseal }, ledger, assertHeld);
      }),
    );
  }

  async function enter<T>(work: (desk: Desk) => T): Promise<T> {
    const { stored, bearer } = keystore.identity();
    const signer = key(stored);
    return underLock(bearer, (view, ledger, assertHeld) => {
      /** Returns the tags that spend an approval, if one was needed. */
      function admit(terms: Terms): string[] {
        if (terms.perMinute === 'unlimited') return [];
        const times = ledger.summary().lanes.get(terms.lane)?.times ?? [];
        checkRate(terms.lane, times, terms.perMinute, view.now, view.derived);
        if (!needsConsent(terms, view.policy)) return [];
        return spendApproval(view.history, hashOfOperation(terms.kind, terms.operation()), view.now);
      }
      function sign<Signed extends object>(proposal: Proposal<Signed>): Signed {
        const { kind, lane, by, notes, secret } = proposal;
        const named = [...(proposal.tags ?? []), ...admit(proposal)];
        const tags = named.length > 0 ? named : undefined;
        const record = proposal.text === undefined ? proposal.record() : proposal.record(signer.sign(proposal.text));
        const sealed = secret === undefined ? undefined : signer.seal(secret);
        const body = { at: msToIso(view.now), kind, lane, by, record: record as JsonObject, tags, notes, sealed };
        const line = entrySigner(signer)({ ...body, ...linksAfter(ledger.summary()) });
        assertHeld();
        ledger.append(line);
        noteSigned(signer.publicKeyHex, lane, line);
        return record;
      }
      function checkpoint(): string {
        assertHeld();
        const head = { origin: originIn(view), size: view.history.size(), root: view.history.root() };
        return writeCheckpoint(head, signer.publicKeyHex, signer.sign);
      }
      return work({ ...view, admit, sign, checkpoint, carrierIdentity: signer.carrierIdentity });
    });
  }

  return {
    keystore,
    checkReady: () => void key(),
    async unlock(passphrase) {
      const { stored } = keystore.identity();
      unlocked = keyOf(stored, await seedOf(stored, passphrase));
    },
    look: async (work) => underLock(keystore.identity().bearer, (view) => work(view)),
    enter,
    async repair() {
      const signer = key();
      const pen = { publicKeyHex: signer.publicKeyHex, signEntry: entrySigner(signer), seal: signer.seal };
      return withLock(folder, (assertHeld) => repairLedger(keystore.files, pen, clock(), assertHeld));
    },
  };
}
