import { guideAt } from '../../bake/guide.ts';
import type { KeyRecord } from '../../shared/formats/city/record.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import type { Settings } from '../../shared/host/settings.ts';
import type { Gate } from '../gate/gate.ts';
import type { Identity } from '../keystore/keystore.ts';
import type { Policy } from '../keystore/policy.ts';
import { headRecord, KEY } from '../kinds/key/head.ts';
import { saltWarning } from '../kinds/key/salt.ts';
import { listSetAside } from './verify.ts';

export interface Status {
  ok: boolean;
  /** What stops signing. */
  code?: string;
  error?: string;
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
  /** Says so if a published record could give a walk away. */
  warning?: string;
}

/** Needs no passphrase. A fault in the policy, ledger or bake is reported beside what could be read. */
export async function readStatus(gate: Gate, { keystore, bake }: Settings): Promise<Status> {
  const status: Status = { ok: true, identity: gate.keystore.identity(), keystore, bake, setAside: [] };
  try {
    if (!status.identity.encrypted) gate.checkReady();
    await gate.read((view) => {
      const head = headRecord(view) ?? null;
      if (head) status.headKeyHeld = view.history.head(KEY)?.sealed !== undefined;
      Object.assign(status, {
        policy: view.policy,
        ledgerHead: head?.kappa ?? null,
        ledgerLength: view.history.size(),
        head,
        warning: saltWarning(view),
      });
    });
    guideAt(bake)();
  } catch (thrown) {
    const { code, message } = asCodedError(thrown);
    Object.assign(status, { ok: false, code, error: message });
  }
  return { ...status, setAside: listSetAside(gate.keystore.files) };
}
