// A key history: a did:webvh 1.0 log (https://identity.foundation/didwebvh/v1.0/) whose document lists an identity's
// signing keys. docs/reference/formats.md gives the format.
//
// The first key signs the first entry. Every later entry is signed by a recovery key, which is the log's update key and
// never signs anything else. If a recovery key became the signing key, a thief who stole it could sign a rival version
// of that entry.
import { concatBytes } from '@noble/hashes/utils.js';
import { base58, hex } from '@scure/base';
import * as z from 'zod';
import { hexSignatureHolds, sha256, signatureHolds } from '../../crypto.ts';
import { canonical, listIn, objectIn, sameJson } from '../../json.ts';
import { didOf, publicKeyFrom } from '../../signer.ts';
import { counted } from '../../text.ts';
import { CLOCK_SKEW_MS, isoToMs, msToIso } from '../../time.ts';
import { type Fault, type Format, fault, hasKind } from '../format.ts';
import { didField, hexField, timeField } from '../shape.ts';
import { firstKey, type Keys, newestKey } from './keys.ts';

export const KEY_HISTORY = 'sovereign-suite.key-history/1';
/** Each entry lists every key, so a history grows with the square of this. */
export const MAX_KEYS = 32;

const SCID = '{SCID}';
const hashField = z.string().regex(/^Qm[1-9A-HJ-NP-Za-km-z]{44}$/);

/** The members that the writer chooses. The rest of an entry is checked by building it again from these. */
const entrySchema = z.object({
  versionTime: timeField,
  parameters: z.object({ updateKeys: z.tuple([z.string().max(64)]), nextKeyHashes: z.tuple([hashField]) }),
  state: z.object({
    signingKeys: z
      .array(
        z.object({
          key: didField,
          end: z.object({ size: z.int().min(0), root: hexField(32) }).optional(),
          stolen: z.literal(true).optional(),
        }),
      )
      .max(MAX_KEYS),
    acceptance: hexField(64).optional(),
  }),
  proof: z.tuple([z.object({ proofValue: z.string().regex(/^z[1-9A-HJ-NP-Za-km-z]{64,88}$/) })]),
});

export interface LogEntry {
  versionId: string;
  versionTime: string;
  parameters: { scid?: string; updateKeys: [string]; nextKeyHashes: [string] };
  state: object;
  proof: object[];
}

export type KeyHistory = {
  kind: typeof KEY_HISTORY;
  /** The first key, which stays the identity's name. */
  did: string;
  log: LogEntry[];
};

export interface CheckedHistory {
  history: KeyHistory;
  keys: Keys;
}

/** A SHA-256 multihash, in base58. */
const hashOf = (text: string): string => base58.encode(concatBytes(Uint8Array.of(0x12, 0x20), sha256(text)));
const multikeyOf = (publicKeyHex: string): string => didOf(publicKeyHex).slice('did:key:'.length);

/** The hash of a recovery key, which is all that a history holds until that key is used. */
export const commitmentTo = (publicKeyHex: string): string => hashOf(multikeyOf(publicKeyHex));

export const nextCommitment = ({ log }: KeyHistory): string | undefined => log.at(-1)?.parameters.nextKeyHashes[0];

interface Change {
  versionTime: string;
  updateKey: string;
  commitment: string;
  keys: Keys;
  /** The newest key's signature. Without it, anyone could list a stranger's key as their own. */
  acceptance?: string | undefined;
}

const acceptanceText = (before: LogEntry[]): string => `${KEY_HISTORY}\n${before.at(-1)?.versionId}`;

function unsignedEntry(before: LogEntry[], change: Change): Omit<LogEntry, 'proof'> {
  const { versionTime, updateKey, commitment, keys, acceptance } = change;
  const draft = (scid: string): Omit<LogEntry, 'proof'> => ({
    versionId: before.at(-1)?.versionId ?? scid,
    versionTime,
    parameters: {
      ...(before.length === 0 && { method: 'did:webvh:1.0', scid }),
      updateKeys: [multikeyOf(updateKey)],
      nextKeyHashes: [commitment],
    },
    state: {
      '@context': ['https://www.w3.org/ns/did/v1'],
      // The method needs a domain name. This one never resolves (RFC 6761), as the log travels as a file.
      id: `did:webvh:${scid}:sovereign-suite.invalid`,
      alsoKnownAs: [didOf(firstKey(keys))],
      signingKeys: keys.map(({ publicKeyHex, ...rest }) => ({ key: didOf(publicKeyHex), ...rest })),
      ...(before.length > 0 && { acceptance }),
    },
  });
  const entry = draft(before[0]?.parameters.scid ?? hashOf(canonical(draft(SCID))));
  return { ...entry, versionId: `${before.length + 1}-${hashOf(canonical(entry))}` };
}

/** An `eddsa-jcs-2022` proof's options, and the bytes that it signs (https://www.w3.org/TR/vc-di-eddsa/). */
function proofOver(entry: object, { updateKey, versionTime }: Change): { options: object; bytes: Uint8Array } {
  const options = {
    type: 'DataIntegrityProof',
    cryptosuite: 'eddsa-jcs-2022',
    verificationMethod: `${didOf(updateKey)}#${multikeyOf(updateKey)}`,
    created: versionTime,
    proofPurpose: 'assertionMethod',
  };
  return { options, bytes: concatBytes(sha256(canonical(options)), sha256(canonical(entry))) };
}

export interface HistorySigner {
  publicKeyHex: string;
  sign(message: string | Uint8Array): Uint8Array;
}

export interface NextEntry {
  now: number;
  keys: Keys;
  /** The hash of the recovery key that must sign the entry after this one. */
  commitment: string;
  /** The first key for the first entry, and after that the recovery key. */
  updater: HistorySigner;
  /** The newest of `keys`. */
  newest: HistorySigner;
}

/** The earliest time for the next entry. did:webvh uses whole seconds, and each entry must be later than the last. */
export const earliestChange = ({ log }: KeyHistory): number => (isoToMs(log.at(-1)?.versionTime) ?? -1000) + 1000;

/** Adds an entry to a history, or starts one. The result will not verify if `now` is before `earliestChange`. */
export function extendHistory(history: KeyHistory | undefined, next: NextEntry): KeyHistory {
  const { now, keys, commitment, updater, newest } = next;
  const before = history?.log ?? [];
  const change = {
    versionTime: msToIso(now).replace(/\.\d+/, ''),
    updateKey: updater.publicKeyHex,
    commitment,
    keys,
    acceptance: history && hex.encode(newest.sign(acceptanceText(before))),
  };
  const entry = unsignedEntry(before, change);
  const { options, bytes } = proofOver(entry, change);
  const proof = [{ ...options, proofValue: `z${base58.encode(updater.sign(bytes))}` }];
  return { kind: KEY_HISTORY, did: didOf(firstKey(keys)), log: [...before, { ...entry, proof }] };
}

/** Whether `keys` are the earlier ones and one more, with each retired key ending no sooner than the one before it. */
function followsOn(earlier: Keys, keys: Keys): boolean {
  const names = keys.map(({ publicKeyHex }) => publicKeyHex);
  return (
    new Set(names).size === keys.length &&
    keys.length === earlier.length + 1 &&
    earlier.every(({ publicKeyHex, stolen }, i) => names[i] === publicKeyHex && (!stolen || keys[i]?.stolen)) &&
    keys.every(({ end, stolen }, i) =>
      i === earlier.length ? !end && !stolen : end && end.size >= (keys[i - 1]?.end?.size ?? 0),
    )
  );
}

/** The keys as this entry leaves them, or what is wrong with it. */
function readEntry(before: LogEntry[], earlier: Keys, given: unknown, now: number): Keys | Fault {
  const bad = (code: Fault['code'], why: string): Fault =>
    fault(code, `Entry ${before.length + 1} of the key history ${why}.`);
  const { data } = entrySchema.safeParse(given);
  const updateKey = data && publicKeyFrom(`did:key:${data.parameters.updateKeys[0]}`);
  if (!data || !updateKey) return bad('malformed', 'is malformed');
  const { versionTime, parameters, state } = data;
  const keys = state.signingKeys.map(({ key, ...rest }) => ({ publicKeyHex: publicKeyFrom(key) as string, ...rest }));
  if (!followsOn(earlier, keys)) return bad('broken_chain', 'does not add one key to those before it');

  const change = {
    versionTime,
    updateKey,
    commitment: parameters.nextKeyHashes[0],
    keys,
    acceptance: state.acceptance,
  };
  const last = before.at(-1);
  if (last && !hexSignatureHolds(newestKey(keys), acceptanceText(before), state.acceptance)) {
    return bad('bad_signature', 'names a key that has not accepted its place');
  }
  const [entry, { proofValue }] = [unsignedEntry(before, change), data.proof[0]];
  const { options, bytes } = proofOver(entry, change);
  if (!sameJson(given, { ...entry, proof: [{ ...options, proofValue }] })) return bad('changed', 'was changed');
  const entitled = last ? commitmentTo(updateKey) === last.parameters.nextKeyHashes[0] : updateKey === firstKey(keys);
  if (!entitled || !signatureHolds(updateKey, bytes, base58.decode(proofValue.slice(1)))) {
    return bad('bad_signature', `is not signed by ${last ? 'the recovery key' : 'the first key'}`);
  }
  const time = Number(isoToMs(versionTime));
  if (last && time <= Number(isoToMs(last.versionTime)))
    return bad('broken_chain', 'is dated no later than the one before it');
  return time - now > CLOCK_SKEW_MS
    ? bad('malformed', `is dated ${versionTime}, which is in the future by this clock`)
    : keys;
}

const historySchema = z.strictObject({ kind: z.string(), did: didField, log: z.array(z.unknown()).max(MAX_KEYS) });

/** For the owner's own history, which must open even while their clock is behind. */
export const ANY_TIME = Number.POSITIVE_INFINITY;

/** Checks every entry. The log of an identity that has no recovery key is empty, and says nothing. */
export function openHistory(
  value: unknown,
  now = Date.now(),
): (CheckedHistory & { fault?: undefined }) | { fault: Fault } {
  if (!hasKind(value, KEY_HISTORY) || !historySchema.safeParse(value).success) {
    return {
      fault: fault(
        'malformed',
        'It is not a key history as "sovereign key history --json" prints one, saved as UTF-8.',
      ),
    };
  }
  const history = value as KeyHistory;
  let keys: Keys = [];
  for (const [index, entry] of history.log.entries()) {
    const read = readEntry(history.log.slice(0, index), keys, entry, now);
    if ('code' in read) return { fault: read };
    keys = read;
  }
  if (keys.length === 0) keys = [{ publicKeyHex: publicKeyFrom(history.did) as string }];
  if (didOf(firstKey(keys)) === history.did) return { history, keys };
  return { fault: fault('changed', "The key history's did is not its first key.") };
}

/** Whether `later` is `earlier`, or goes on from it. Both must have been checked. */
export function extendsHistory(later: KeyHistory, { did, log }: KeyHistory): boolean {
  return later.did === did && log.at(-1)?.versionId === later.log[log.length - 1]?.versionId;
}

export const keyHistoryFormat: Format<object, object, 'key-history'> = {
  kind: 'key-history',
  fits: ({ value }) => hasKind(value, KEY_HISTORY),
  carriedKeys: ({ value }) => value,
  check({ value }) {
    const opened = openHistory(value);
    if (opened.fault) return { fault: opened.fault, facts: {} };
    const { history, keys } = opened;
    if (history.log.length === 0) {
      return { fault: fault('unsigned', 'It is empty: its owner has yet to make a recovery key.'), facts: {} };
    }
    const says = keys.map(({ publicKeyHex, end, stolen }) => {
      const until = end ? `until entry ${end.size}` : 'the newest key';
      return `${didOf(publicKeyHex)}: ${until}${stolen ? ', stolen' : ''}`;
    });
    return { signers: [newestKey(keys)], facts: {}, payload: history, record: history, says };
  },
  shows: 'These keys followed one another, each brought in by the recovery key that was named before it.',
  doesNotShow:
    "It does not show that this is the newest history, or the owner's: a thief with the first key can start another.",
  discloses: 'your public keys, when each was retired, and whether it was stolen',
  summary({ log }) {
    const keys = listIn(objectIn(objectIn(listIn(log).at(-1)).state).signingKeys).map(objectIn);
    const stolen = keys.filter((key) => key.stolen).length;
    return `${counted(keys.length, 'key')}${stolen > 0 ? `, ${stolen} stolen,` : ''} and a recovery key`;
  },
};
