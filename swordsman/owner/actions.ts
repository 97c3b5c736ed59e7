// The owner's commands that go through the gate. No MCP tool can call these.
import type { CityKey } from '../../shared/formats/city/key.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import type { BaseContext } from '../../shared/mcp/call.ts';
import type { Gate } from '../gate/gate.ts';
import { type SignedCheckpoint, signCheckpoint } from '../kinds/checkpoint.ts';
import { appendImport, type Imported } from '../kinds/claim/import.ts';
import { publishing, updateStore } from '../kinds/claim/publish.ts';
import { headRecord } from '../kinds/key/head.ts';
import { type Adoption, adopt, type SignedKey, saltHead } from '../kinds/key/sign.ts';
import type { Repair } from '../ledger/repair.ts';

export const adoptKey = (gate: Gate, key: CityKey): Promise<Adoption> => gate.transactAsOwner((tx) => adopt(tx, key));

export const saltKey = (gate: Gate): Promise<SignedKey> => gate.transactAsOwner(saltHead);

export const takeCheckpoint = (gate: Gate): Promise<SignedCheckpoint> => gate.transactAsOwner(signCheckpoint);

export async function repairKeystore(gate: Gate): Promise<{ repair: Repair | null; ledgerHead: string | null }> {
  // Check the policy first. A bad one would make the read after the repair fail, and hide that the repair was made.
  gate.keystore.policy();
  const repair = (await gate.repair()) ?? null;
  return { repair, ledgerHead: await gate.read((view) => headRecord(view)?.kappa ?? null) };
}

export async function importReceipts(
  gate: Gate,
  host: BaseContext,
  receipts: Imported[],
): Promise<{ imported: number; known: number; published: boolean }> {
  let [imported, published] = [0, true];
  // The lock is taken for each receipt, so that a long file keeps no signer waiting.
  for (const receipt of receipts) {
    await gate.transactAsOwner((tx) => {
      const before = tx.history.size();
      published = publishing(tx, host, () => appendImport(tx, receipt)).file !== undefined;
      imported += tx.history.size() - before;
    });
  }
  return { imported, known: receipts.length - imported, published };
}

/** Returns an error message if the rebuild failed. The next Swordsman that can sign will then fill the store. */
export async function rebuildPublicStore(gate: Gate, host: BaseContext): Promise<string | undefined> {
  try {
    await gate.read((view) => updateStore(view, host));
    return undefined;
  } catch (error) {
    return asCodedError(error).message;
  }
}
