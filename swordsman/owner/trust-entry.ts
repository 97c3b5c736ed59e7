// This signer's entry in a team's trust file. shared/formats/trust-end.ts says how an entry ends a signer.
import { CodedError } from '../../shared/errors.ts';
import { stepIn } from '../../shared/formats/account/step.ts';
import { firstKey } from '../../shared/formats/keys/keys.ts';
import { extend } from '../../shared/formats/ledger/chain.ts';
import { rootOf, sameHash, type TreeHead } from '../../shared/formats/ledger/merkle.ts';
import type { TrustedSigner } from '../../shared/formats/trust.ts';
import { lineMark, recordMark, treeMark, writeMarks } from '../../shared/formats/trust-end.ts';
import { TRUST_FORMAT } from '../../shared/formats/trust-file.ts';
import { withFile } from '../../shared/host/files.ts';
import { MAX_BYTES, MIB } from '../../shared/limits.ts';
import { didOf } from '../../shared/signer.ts';
import type { Gate, Keystore } from '../gate/gate.ts';
import { sessionKind } from '../kinds/call/steps.ts';
import { importKind } from '../kinds/claim/kind.ts';
import { evidenceKind } from '../kinds/evidence/rules.ts';
import { heartbeatKind, whoAndWhere } from '../kinds/heartbeat.ts';
import { checkSigned, follow, newChain } from '../ledger/chain.ts';
import { readLines } from '../ledger/lines.ts';
import { ownGate, type PassphraseFlag, unlockedGate } from './open.ts';

export const USUAL_DEPTH = 5000;

/** These kinds of entry make up nearly all of a ledger, and people seldom share one as a document. */
const ROUTINE = [evidenceKind.name, sessionKind.name, heartbeatKind.name];

/**
 * Checks every entry up to `last`, and lists the marks by which a verifier recognises documents that were signed by
 * then. Routine records and tree heads get a mark only among the newest `depth` entries.
 */
function marksUpTo({ files, keys: readKeys }: Keystore, last: TreeHead, depth: number): string {
  const [{ keys }, chain] = [readKeys(), newChain()];
  const marks: Uint8Array[] = [];
  withFile(files.ledger, 'r', (fd) => {
    for (const { text } of readLines(fd)) {
      if (chain.tree.size === last.size) break;
      const entry = follow(chain, text);
      checkSigned(chain.tree, text, entry, keys);
      const isRecent = entry.seq > last.size - depth;
      if (isRecent) marks.push(treeMark({ size: chain.tree.size, root: rootOf(chain.tree) }));
      extend(chain, text, entry);
      if (stepIn(entry)?.type === 'seal') marks.push(lineMark(text));
      // Skip steps, which are not documents by themselves, and imports, since the ledger does not say when they were
      // signed.
      if (entry.kind === sessionKind.name || entry.kind === importKind.name) continue;
      if (isRecent || !ROUTINE.includes(entry.kind)) marks.push(recordMark(entry.record));
    }
  });
  if (sameHash(rootOf(chain.tree), last.root)) return writeMarks(marks);
  throw new CodedError('busy', 'The ledger was replaced while it was being read. Try again.');
}

function trustEntry(keystore: Keystore, name: string): TrustedSigner {
  const { keys, keyHistory } = keystore.keys();
  return { name, key: didOf(firstKey(keys)), ...(keyHistory && { keys: keyHistory }) };
}

/** This signer's trust entry, limited to what the ledger holds now. The gate must be unlocked. */
async function endedEntry(gate: Gate, name: string, depth: number): Promise<TrustedSigner> {
  const { until, ...last } = await gate.transactAsOwner((tx) => ({
    until: tx.checkpoint(),
    size: tx.history.size(),
    root: tx.history.root(),
  }));
  return { ...trustEntry(gate.keystore, name), until, earlier: marksUpTo(gate.keystore, last, depth) };
}

export type TrustOptions = PassphraseFlag & { name?: string; end?: boolean; depth?: number };

/** A trust file that holds this signer alone. */
export async function ownTrustFile(options: TrustOptions): Promise<{ format: string; signers: TrustedSigner[] }> {
  const gate = ownGate();
  const { user, host } = whoAndWhere(gate.keystore.files);
  const { name = `${user}@${host}`, end, depth } = options;
  if (name === '' || name.length > 200) throw new CodedError('bad_usage', 'Give --name 1 to 200 characters.');
  if (depth && !end) throw new CodedError('bad_usage', '--depth goes only with --end.');
  const signer = end
    ? await endedEntry(await unlockedGate(options, gate), name, depth ?? USUAL_DEPTH)
    : trustEntry(gate.keystore, name);
  const file = { format: TRUST_FORMAT, signers: [signer] };
  if (JSON.stringify(file, null, 2).length < MAX_BYTES) return file;
  throw new CodedError('too_large', `No verifier reads a trust file over ${MAX_BYTES / MIB} MiB. Lower --depth.`);
}
