// The delta tools and resources that answer from the public store.
import * as z from 'zod';
import { deltaFailure } from '../../shared/arguments/claim.ts';
import { canonText, qualification } from '../../shared/formats/delta/canon.ts';
import { findingIn } from '../../shared/formats/delta/finding.ts';
import { isNetwork } from '../../shared/formats/delta/layout.ts';
import { invalid, isFiniteNumber } from '../../shared/formats/delta/primitives.ts';
import { reputationOf } from '../../shared/formats/delta/reputation.ts';
import { badRecord, type StoreReader } from '../../shared/formats/delta/store.ts';
import { isObject, objectIn, textIn } from '../../shared/json.ts';
import { READ_ONLY, type Resource, tool, verbatim } from '../../shared/mcp/tool.ts';
import { publicKeyFrom } from '../../shared/signer.ts';
import { counted, quoted } from '../../shared/text.ts';
import type { MageContext } from '../context.ts';

export const DELTA_URI = 'mcp://delta-engine/';

const MAX_REPORTED = 20;

/** Logs the files that were not counted, and returns what it logged. */
function warnOfIgnored({ ignored }: StoreReader, { log }: MageContext): string | undefined {
  const [first] = ignored;
  if (!first) return undefined;
  const warning =
    `The public store has ${counted(ignored.length, 'file')} that cannot be counted, such as ${quoted(first.file)}. ` +
    `${first.why} The owner can delete the store: the Swordsman rebuilds it.`;
  log('warn', warning);
  return warning;
}

function unprovedNotice({ unproved }: StoreReader): { notice: string } | undefined {
  const [first] = unproved;
  if (!first) return undefined;
  const notice =
    `This rests on ${counted(unproved.length, 'record')} under a key that was reported stolen, such as ${quoted(first)}. ` +
    "A thief who can write to the store could have made those. record_verify checks one, given the owner's key history and proof.";
  return { notice };
}

/** Runs a query on the public store, and adds the store's owner and any ignored files to the answer. */
function fromStore(context: MageContext, answer: (store: StoreReader) => object): object {
  const store = context.store();
  const result = answer(store);
  const { owner, pinned, ignored } = store;
  const warning = warnOfIgnored(store, context);
  const left = warning && { warning, ignoredCount: ignored.length, ignored: ignored.slice(0, MAX_REPORTED) };
  return { ...result, store: { owner, pinned, ...left, ...unprovedNotice(store) } };
}

const verifyIdentity = tool({
  name: 'delta_verify_identity',
  description: "A signer's reputation, from the signed receipts in the public store. Null if it has none there.",
  input: z.object({ address: z.string().min(1).describe('A did:key, or a public key in hex or base64') }),
  annotations: READ_ONLY,
  onError: deltaFailure,
  run({ address }, context: MageContext) {
    const signer = publicKeyFrom(address);
    return fromStore(context, (store) => ({
      reputation: signer ? reputationOf(store.nameOf(signer), store.activities()) : null,
    }));
  },
});

const canonQualify = tool({
  name: 'delta_canon_qualify',
  description:
    "Whether a claim qualifies for the Swordsman's canon_commit: a score of 85 or more, and 3 signed runs in a row " +
    'that scored so on different sources.',
  input: z.object({ claimId: z.string().min(1), snapshot: verbatim('object', '{vScore}: the score as it now stands') }),
  annotations: READ_ONLY,
  onError: deltaFailure,
  run({ claimId, snapshot }, context: MageContext) {
    const vScore = isObject(snapshot) ? snapshot.vScore : undefined;
    if (!isFiniteNumber(vScore)) throw invalid("snapshot must be an object with a finite vScore: the claim's v_score.");
    return fromStore(context, (store) => {
      const run = store.latestOfClaim(claimId);
      return { result: qualification(vScore, run?.notes.streak ?? [], findingIn(run?.record.payload)) };
    });
  },
});

function canonWithClaim(store: StoreReader, canonId: string): object {
  const held = store.canon(canonId);
  if (!held || isNetwork(held.receipt)) return { receipt: null };
  // An older canon receipt does not contain its claim, so look the claim up in the receipt that it is based on.
  const restsOn = (hash: unknown): unknown => objectIn(store.receipt(textIn(hash))?.receipt.claim).text;
  const claim = canonText(held.receipt) || (restsOn(held.receipt.receipt_id) ?? null);
  return { finding: findingIn(held.receipt.drift_receipt), claim, ...held };
}

const canonGet = tool({
  name: 'delta_canon_get',
  description: 'A canon receipt from the public store, verified, with its claim and signer. Null if there is none.',
  input: z.object({ canonId: z.string().min(1) }),
  annotations: READ_ONLY,
  onError: deltaFailure,
  run: ({ canonId }, context: MageContext) => fromStore(context, (store) => canonWithClaim(store, canonId)),
});

export const STORE_TOOLS = [verifyIdentity, canonQualify, canonGet];

/** A resource cannot carry a warning. So if nothing is found and some files were ignored, report an error instead. */
function storeResource(find: (store: StoreReader, id: string) => unknown): Resource<MageContext>['read'] {
  return (id, context) => {
    const store = context.store();
    const found = find(store, id);
    const warning = warnOfIgnored(store, context);
    if (found === undefined && warning) throw badRecord(warning);
    return found;
  };
}

export const STORE_RESOURCES: Resource<MageContext>[] = [
  {
    uri: `${DELTA_URI}receipts/{uvrn}`,
    name: 'receipt',
    description: 'A signed receipt in the public store, by its receiptHash',
    read: storeResource((store, receiptHash) => store.receipt(receiptHash)?.receipt),
  },
  {
    uri: `${DELTA_URI}bundles/{id}`,
    name: 'bundle',
    description: 'The bundle behind the latest signed receipt with this bundleId',
    read: storeResource((store, bundleId) => store.latestOfBundle(bundleId)?.notes.bundle),
  },
];
