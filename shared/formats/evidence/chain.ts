// A chain of evidence records or of L1 receipts: oldest first, and all by one signer, whose keys may change on the way.

import { type JsonObject, listIn } from '../../json.ts';
import { counted } from '../../text.ts';
import { type Fault, type Format, fault } from '../format.ts';
import { placeOf } from '../keys/keys.ts';
import { looksLikeEvidence, readEvidence } from './ccs.ts';
import { looksLikeL1, readL1 } from './l1.ts';

export interface ChainSummary {
  records: number;
  denied: number;
  /** False if the first record here names a parent, so that earlier ones exist. */
  fromStart: boolean;
  /** The last record's `evidence_hash`. */
  head: string;
}

export interface ChainFacts {
  /** Its length, and where it first breaks, counting from 1. */
  records?: number;
  firstBad?: number;
  /** Each channel is a chain of its own. Records that name none are under `none`. */
  chains?: Record<string, ChainSummary>;
}

/** Takes each sound record in turn, and says what is wrong with its place in the chain. */
type Linker = (record: JsonObject, index: number) => string | undefined;

/** Records of different channels may be interleaved, as the ledger has them. */
function evidenceLinker(chains: Record<string, ChainSummary>): Linker {
  return ({ channel = 'none', parent_evidence_hash: parent, evidence_hash: hash, verdict }) => {
    const chain = chains[String(channel)];
    if (chain && parent !== chain.head) return 'its parent is not the record before it in its channel';
    chains[String(channel)] = {
      records: (chain?.records ?? 0) + 1,
      denied: (chain?.denied ?? 0) + Number(verdict === 'denied'),
      fromStart: chain?.fromStart ?? parent === undefined,
      head: String(hash),
    };
    return undefined;
  };
}

function l1Linker({ trace_id: trace }: JsonObject): Linker {
  const nonces = new Set<unknown>();
  return ({ trace_id, sequence, nonce }, index) => {
    if (trace_id !== trace) return 'it belongs to another trace';
    if (sequence !== index) return `its sequence is not ${index}`;
    return nonces.size === nonces.add(nonce).size ? 'it repeats a nonce' : undefined;
  };
}

const breakAt = (number: number, { code, why }: Fault): Fault =>
  fault(code, `The chain breaks at record ${number}: ${why.replace(/\.$/, '')}.`);

const OPEN_ENDED =
  'Nothing in a chain marks its end, so its last records, or a whole channel, could have been taken out. ' +
  'A ledger report with a checkpoint would show that.';

export const evidenceChainFormat: Format<ChainFacts, object, 'evidence-chain'> = {
  kind: 'evidence-chain',
  fits: ({ value }) => listIn(value).some((item) => looksLikeEvidence(item) || looksLikeL1(item)),
  check({ value }, { pins }) {
    const chain = listIn(value) as JsonObject[];
    if (chain[0] === undefined) return { fault: fault('malformed', 'the chain holds no records'), facts: {} };
    const chains: Record<string, ChainSummary> = {};
    const ofL1 = looksLikeL1(chain[0]);
    const link = ofL1 ? l1Linker(chain[0]) : evidenceLinker(chains);
    const records: unknown[] = [];
    let signers: string[] | undefined;
    /**
     * The key that signed each channel's last record. The parent hashes extend that signature to the earlier records.
     */
    const lastKeys = new Map<unknown, string>();
    for (const [index, record] of chain.entries()) {
      const reading = (ofL1 ? readL1 : readEvidence)(record);
      signers ??= reading.signers;
      const [[key], [before]] = [reading.signers ?? [], signers ?? []];
      const keys = ofL1 || !before ? [] : pins.keysOf(before);
      const sameSigner = key === before || placeOf(keys, key) > placeOf(keys, before);
      const misplaced = !reading.fault && (sameSigner ? link(record, index) : 'it has another signer');
      const found = misplaced ? fault('broken_chain', misplaced) : reading.fault;
      if (found)
        return { fault: breakAt(index + 1, found), signers, facts: { records: chain.length, firstBad: index + 1 } };
      records.push(reading.payload);
      signers = reading.signers;
      if (key) lastKeys.set(record.channel, key);
    }
    signers = [...new Set([...(signers ?? []), ...lastKeys.values()])];
    const goodFacts = ofL1 ? {} : { chains };
    return { signers, facts: { records: chain.length }, goodFacts, payload: { records }, gaps: [OPEN_ENDED] };
  },
  shows: 'The signer gave these verdicts in this order within each channel, with none between them left out.',
  doesNotShow: 'It does not show that there are no others, or that every call was checked.',
  discloses: 'what each of its records does',
  summary: ({ records }) => counted(listIn(records).length, 'record'),
};
