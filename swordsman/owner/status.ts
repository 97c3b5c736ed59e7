import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { guideAt } from '../../bake/guide.ts';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import type { KeyRecord } from '../../shared/formats/city/record.ts';
import { writeAtomically } from '../../shared/host/disk.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import type { Settings } from '../../shared/host/settings.ts';
import { outsideSocket, silentSocket, socketFor, socketState, usualSocket } from '../../shared/host/socket.ts';
import { serviceAt } from '../../shared/host/system.ts';
import { checkNoAlarm } from '../gate/alarms.ts';
import { type Gate, originIn } from '../gate/gate.ts';
import { historyOrEmpty } from '../gate/key-changes.ts';
import type { Identity } from '../keystore/keystore.ts';
import type { Policy } from '../keystore/policy.ts';
import { detailsFolder } from '../kinds/call/store.ts';
import { headRecord, KEY } from '../kinds/key/head.ts';
import { saltWarning } from '../kinds/key/salt.ts';
import { listSetAside } from './verify.ts';
import { type WitnessState, witnessStates } from './witnesses.ts';

export const NO_RECOVERY =
  'There is no recovery key, so a stolen seed would end this identity. Make one with "sovereign key recovery --out FILE".';

export interface Status {
  ok: boolean;
  /** The error that prevents signing, if there is one. */
  code?: string;
  error?: string;
  /** The first did, which verifiers pin. */
  did: string;
  /** Whether there is a recovery key. */
  recovery: boolean;
  identity: Identity;
  keystore: string;
  bake: string;
  setAside: string[];
  policy?: Policy;
  ledgerHead?: string | null;
  ledgerLength?: number;
  head?: KeyRecord | null;
  /** False if the keystore has the head's record and not its key. */
  headKeyHeld?: boolean;
  /** The seed is encrypted, and no Swordsman that has its passphrase was found. */
  locked?: true;
  /** This process cannot write the keystore. That prevents signing, unless a Swordsman outside its sandbox answers. */
  readOnly?: true;
  /** The owner's socket, if a Swordsman answers there. */
  socket?: string;
  /** The system user that holds the key, under a system install. */
  keyHolder?: string | undefined;
  /** What each witness has seen, and why it has not seen more. */
  witnesses?: WitnessState[];
  /** A warning, if a published record could reveal a walk. */
  warning?: string;
}

const READ_ONLY = ['EROFS', 'EACCES', 'EPERM'];

/** Writes a test file, since nothing else proves that the disk has room. Returns the error code if that fails. */
function tryWriting(folder: string): string | undefined {
  const draft = path.join(folder, `probe-${randomBytes(6).toString('hex')}`);
  try {
    writeAtomically(draft, 'x'.repeat(8192), { draft, install() {} });
    return undefined;
  } catch (error) {
    return errnoOf(error) ?? 'EIO';
  }
}

function unwritable(folder: string, errno: string): CodedError {
  if (READ_ONLY.includes(errno)) {
    const next = errno === 'EROFS' ? 'Mount its disk for writing.' : 'Give your user the right to write there.';
    return new CodedError(
      'io_error',
      `${folder} is read-only (${errno}), so nothing is signed and the hook denies every call. ${next}`,
    );
  }
  const isFull = ['ENOSPC', 'EDQUOT'].includes(errno);
  const [cause, next] = isFull ? ['is full', 'Free some space.'] : ['takes no writes', 'Check the disk.'];
  return new CodedError('io_error', `The disk of ${folder} ${cause} (${errno}), so nothing can be signed. ${next}`);
}

/** Needs no passphrase. A fault in the policy, ledger or bake is reported beside what could be read. */
export async function readStatus(gate: Gate, { home, keystore, bake }: Settings): Promise<Status> {
  const { did, log } = historyOrEmpty(gate.keystore.keys());
  const service = serviceAt(home);
  const status: Status = {
    ok: true,
    did,
    recovery: log.length > 0,
    identity: gate.keystore.identity(),
    keystore,
    bake,
    setAside: [],
    keyHolder: service?.keyHolder.name,
  };
  const socket = socketFor(home) ?? usualSocket(home);
  const served = await socketState(socket);
  const [unwritten = keystore, writeFault] =
    [keystore, detailsFolder(gate.keystore.files)]
      .filter((folder) => fs.existsSync(folder))
      .map((folder) => [folder, tryWriting(folder)] as const)
      .find(([, errno]) => errno) ?? [];
  if (served === 'answers') status.socket = socket;
  else if (status.identity.encrypted) status.locked = true;
  if (writeFault && READ_ONLY.includes(writeFault)) status.readOnly = true;
  try {
    if (!status.identity.encrypted) gate.checkReady();
    // Skip the lock if the disk is unwritable, or if the Swordsman on the socket hangs, since it may hold the lock.
    await (writeFault || served === 'silent' ? gate.peek : gate.read)((view) => {
      const head = headRecord(view) ?? null;
      if (head) status.headKeyHeld = view.history.head(KEY)?.sealed !== undefined;
      Object.assign(status, {
        policy: view.policy,
        ledgerHead: head?.kappa ?? null,
        ledgerLength: view.history.size(),
        head,
        warning: saltWarning(view),
        witnesses: witnessStates(view),
      });
      checkNoAlarm(keystore, () => originIn(view));
    });
    // Inside a sandbox, the Swordsman on the socket is outside, and can write what we cannot.
    if (writeFault && !(status.readOnly && outsideSocket(home) && status.socket))
      throw unwritable(unwritten, writeFault);
    if (served === 'silent') throw silentSocket(socket);
    guideAt(bake)();
  } catch (thrown) {
    const { code, message } = asCodedError(thrown);
    Object.assign(status, { ok: false, code, error: message });
  }
  return { ...status, setAside: listSetAside(gate.keystore.files) };
}
