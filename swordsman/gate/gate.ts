// Every signature is made here. The gate takes the lock, catches up with the ledger, runs the kind's rules, and checks
// the rate limit and consent. It then signs, appends the entry and syncs it before it replies. No kind of record has
// another way to the key.

import { setTimeout as sleep } from 'node:timers/promises';
import { CodedError } from '../../shared/errors.ts';
import type { Keys } from '../../shared/formats/keys/keys.ts';
import { linksAfter } from '../../shared/formats/ledger/chain.ts';
import { writeCheckpoint } from '../../shared/formats/ledger/checkpoint.ts';
import { type EntryBody, writeEntry } from '../../shared/formats/ledger/entry.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import type { Log } from '../../shared/host/log.ts';
import type { JsonObject } from '../../shared/json.ts';
import { msToIso } from '../../shared/time.ts';
import type { DataKey } from '../keystore/data-key.ts';
import { identityReader, type OpenIdentity } from '../keystore/identity.ts';
import { keyHolder } from '../keystore/key-holder.ts';
import {
  type Identity,
  type KeystoreFiles,
  keystoreFiles,
  type OwnKeys,
  writeUnderLock,
} from '../keystore/keystore.ts';
import { withLock } from '../keystore/lock.ts';
import { type Policy, policyReader } from '../keystore/policy.ts';
import type { SigningKey } from '../keystore/signing-key.ts';
import { originAfter, REPAIR } from '../ledger/chain.ts';
import { historyOf, noteSigned } from '../ledger/history.ts';
import { type Repair, type RepairSigner, repairLedger } from '../ledger/repair.ts';
import { type LedgerWriter, ledgerWriter, type OpenLedger, Rebuilding } from '../ledger/writer.ts';
import { checkNoAlarm, standingAlarms } from './alarms.ts';
import { spendApproval } from './consent.ts';
import { type KeyChange, lacksKeyChange, recordKeyChange } from './key-changes.ts';
import {
  type Admission,
  type EntryOf,
  type Kind,
  operationNeedingConsent,
  type Proposal,
  type Transaction,
  type View,
} from './kind.ts';
import { POLICY, policyKind, unrecorded } from './policy-changes.ts';
import { checkRate } from './rate.ts';

/** What can be read without the lock or the seed. It is read afresh each time, so edits need no restart. */
export interface Keystore {
  files: KeystoreFiles;
  identity(): Identity;
  keys(): OwnKeys;
  /** The policy in force: the person's own, under their organisation's if they have one. */
  policy(): Policy;
}

/** Who is responsible for an entry that no agent asked for. */
export type Authority = 'owner' | 'organisation';

export interface Gate {
  keystore: Keystore;
  /** Refuses unless there is an identity, and a key to sign with. */
  checkReady(): void;
  /** Asks for the passphrase only if the seed is encrypted. */
  unlock(passphrase: () => Promise<string>): Promise<void>;
  /**
   * The key for reading stored data without the lock. A rotation changes it, so a long-running reader must ask again.
   */
  dataKey(): DataKey;
  /** `work` runs under the lock, and must be synchronous. It needs no key. */
  read<T>(work: (view: View) => T): Promise<T>;
  /**
   * Like `read`, but without the lock, for a keystore that this process cannot write. The ledger may grow meanwhile.
   */
  peek<T>(work: (view: View) => T): Promise<T>;
  /** Like `read`, but `work` can also sign on behalf of an agent. */
  transact<T>(work: (tx: Transaction) => T): Promise<T>;
  /**
   * Like `transact`, for the owner's own actions. These have no rate limit and need no consent, so no tool gets this.
   */
  transactAsOwner<T>(work: (tx: Transaction) => T, by?: Authority): Promise<T>;
  /**
   * Names a recovery key, or replaces the signing key. `prepare` may wait for the owner, and the change is abandoned if
   * identity.json changes meanwhile. If the change was made but could not be added to the ledger, this returns the
   * reason.
   */
  changeKeys(prepare: () => Promise<KeyChange>): Promise<string | undefined>;
  /** Repairs a damaged ledger. Returns undefined if nothing was damaged. */
  repair(): Promise<Repair | undefined>;
}

const BETWEEN_TURNS_MS = 5;

interface Locked {
  opened: OpenIdentity;
  view: View;
  ledger: OpenLedger;
  assertHeld(): void;
}

export const originIn = ({ keys, history }: View): string => originAfter(keys, history.head(REPAIR));

const laneOf = <Subject>({ lane }: Admission<Subject>, subject: Subject): string =>
  typeof lane === 'string' ? lane : lane(subject);

const signEntry = (key: SigningKey, body: EntryBody): string =>
  writeEntry(body, (text) => key.sign(text).toString('hex'));

/** `by` says who is responsible for the entries. Without it they are an agent's, so rate limits and consent apply. */
function transaction({ view, ledger, assertHeld }: Locked, key: SigningKey, by?: string, first = false): Transaction {
  /** If the ledger holds no policy yet, the next entry must carry the one in force. */
  let mustRecordPolicy = first;

  /** Checks the alarms, the rate limit and consent. Returns the tags that spend an approval, if one was needed. */
  function admit<Subject>(kind: Admission<Subject>, subject: Subject): string[] {
    if (by) return [];
    checkNoAlarm(view.files.folder, () => originIn(view));
    const lane = laneOf(kind, subject);
    const times = ledger.state().lanes.get(lane)?.times ?? [];
    checkRate(lane, times, kind.perMinute?.(view.policy) ?? 0, view.now, view.derived);
    const operation = operationNeedingConsent(kind, subject, view);
    return operation ? spendApproval(view.history, kind.name, operation, view.now) : [];
  }

  /** `makeRecord` is called only once the request is admitted, so a refused one is never signed. */
  function enter<Subject, Secret, Held>(
    kind: Kind<Subject, never, unknown, Secret>,
    proposal: NoInfer<Proposal<Subject, Secret>>,
    makeRecord: () => Held,
  ): EntryOf<Held, Secret> {
    const { channel = 'agent', notes, secret } = proposal;
    const subject = proposal.subject as Subject;
    const noted = mustRecordPolicy && kind.name !== POLICY && { policy: key.seal(view.policy) };
    const tags = [...(proposal.tags ?? []), ...admit(kind, subject), ...(noted ? [POLICY] : [])];
    const lane = laneOf(kind, subject);
    const line = signEntry(key, {
      at: msToIso(view.now),
      kind: kind.name,
      lane,
      by: by ?? channel,
      record: makeRecord() as JsonObject,
      tags: tags.length > 0 ? tags : undefined,
      notes: noted ? { ...notes, ...noted } : notes,
      sealed: secret === undefined ? undefined : key.seal(secret),
      ...linksAfter(ledger.state()),
    });
    assertHeld();
    const entry = ledger.append(line);
    mustRecordPolicy = false;
    noteSigned(key.publicKeyHex, lane, line);
    return entry as EntryOf<Held, Secret>;
  }

  return {
    ...view,
    admit,
    sign(kind, proposal) {
      const { format } = kind;
      if (!format) throw new TypeError(`The kind ${kind.name} has no format to sign in.`);
      const { body } = proposal;
      return enter(kind, proposal, () =>
        format.withSignature(body, key.sign(format.signedText(body)), key.publicKeyHex),
      );
    },
    append: (kind, proposal) => enter(kind, proposal, () => proposal.record),
    checkpoint() {
      assertHeld();
      const head = { origin: originIn(view), size: view.history.size(), root: view.history.root() };
      return writeCheckpoint(head, key.publicKeyHex, key.sign);
    },
    decryptionKeys: key.decryptionKeys,
  };
}

function repairSigner(key: SigningKey, keys: Keys, kinds: readonly Kind[], folder: string): RepairSigner {
  return {
    keys,
    signEntry: (body) => signEntry(key, body),
    alarmOn: (origin) => standingAlarms(folder, () => origin).find(({ code }) => code !== 'unchecked')?.why,
    lostHeads: (derived, heads) =>
      kinds.flatMap(({ name, lane, recover }) => {
        if (typeof lane !== 'string') return [];
        const lost = recover?.(derived, heads.get(lane), key.publicKeyHex);
        return lost ? { kind: name, lane, record: { ...lost.record }, sealed: key.seal(lost.secret) } : [];
      }),
  };
}

export function openGate(folder: string, kinds: readonly Kind[], log: Log, clock = (): number => Date.now()): Gate {
  const files = keystoreFiles(folder);
  const readIdentity = identityReader(files);
  const keystore: Keystore = {
    files,
    identity: () => readIdentity().identity,
    keys() {
      const { keys, keyHistory } = readIdentity();
      return { keys, keyHistory };
    },
    policy: policyReader(files, kinds),
  };
  const holder = keyHolder(readIdentity);
  const { key } = holder;
  let writer: { publicKeyHex: string; open: LedgerWriter } | undefined;

  function viewOf(opened: OpenIdentity, ledger: OpenLedger): View {
    const { stored, identity, keys, keyHistory } = opened;
    return {
      files,
      identity,
      keys,
      keyHistory,
      policy: keystore.policy(),
      history: historyOf(ledger),
      derived: ledger.derived,
      now: clock(),
      salt: stored.salt,
      unseal: <Secret>(sealed: string) => key(opened).unseal(sealed) as Secret,
      dataKey: () => key(opened).dataKey,
    };
  }

  /** The identity is read again under the lock, so that no process signs with a key once a rotation has ended it. */
  async function withIdentity<T>(work: (opened: OpenIdentity, assertHeld: () => void) => T): Promise<T> {
    for (;;) {
      const expected = readIdentity();
      await holder.follow(expected);
      const done = await withLock(folder, (assertHeld) =>
        readIdentity() === expected ? { result: work(expected, assertHeld) } : undefined,
      ).catch((error) => {
        if (!(error instanceof Rebuilding)) throw error;
        // Pause between turns so that this process can answer new clients, which would otherwise think that it hangs.
        return sleep(BETWEEN_TURNS_MS, undefined);
      });
      if (done) return done.result;
    }
  }

  function underLock<T>(work: (locked: Locked) => T): Promise<T> {
    return withIdentity((opened, assertHeld) => {
      const { publicKeyHex } = opened.identity;
      if (writer?.publicKeyHex !== publicKeyHex) writer = { publicKeyHex, open: ledgerWriter(files, opened.keys, log) };
      return writer.open((ledger) => work({ opened, view: viewOf(opened, ledger), ledger, assertHeld }));
    });
  }

  async function transact<T>(work: (tx: Transaction) => T, by?: Authority): Promise<T> {
    holder.checkReady();
    return underLock((locked) => {
      const signingKey = key(locked.opened);
      if (lacksKeyChange(locked.view)) recordKeyChange(transaction(locked, signingKey, 'owner'), kinds);
      const lacking = unrecorded(locked.view, kinds);
      for (const change of lacking === 'first' ? [] : lacking)
        transaction(locked, signingKey, 'swordsman').append(policyKind, change);
      return work(transaction(locked, signingKey, by, lacking === 'first'));
    });
  }

  async function changeKeys(prepare: () => Promise<KeyChange>): Promise<string | undefined> {
    const before = readIdentity();
    const change = await prepare();
    await underLock(({ opened, view, assertHeld }) => {
      if (opened !== before) throw new CodedError('busy', 'identity.json changed meanwhile. Try again.');
      const text = change(view, key(opened), opened.stored);
      assertHeld();
      writeUnderLock(files.identity, text);
    });
    return transact(() => undefined, 'owner').catch((error) => asCodedError(error).message);
  }

  return {
    keystore,
    checkReady: holder.checkReady,
    unlock: holder.unlock,
    dataKey: () => key().dataKey,
    read: (work) => underLock(({ view }) => work(view)),
    async peek(work) {
      const opened = readIdentity();
      const open = ledgerWriter(files, opened.keys, log, { readOnly: true });
      return open((ledger) => work(viewOf(opened, ledger)));
    },
    transact: (work) => transact(work),
    transactAsOwner: (work, by = 'owner') => transact(work, by),
    changeKeys,
    async repair() {
      holder.checkReady();
      return withIdentity((opened, assertHeld) =>
        repairLedger(files, repairSigner(key(opened), opened.keys, kinds, folder), clock(), assertHeld),
      );
    },
  };
}
