import * as z from 'zod';
import { documentArgument, readDocument } from '../../../shared/arguments/document.ts';
import { briefArgument, keyIn, readKey, sizeArgument, walkArgument } from '../../../shared/arguments/key.ts';
import { CodedError, Refusal } from '../../../shared/errors.ts';
import { carryRecord } from '../../../shared/formats/city/carrier.ts';
import { deriveKey } from '../../../shared/formats/city/key.ts';
import { type KeyRecord, recordIn } from '../../../shared/formats/city/record.ts';
import { parseWalk } from '../../../shared/formats/city/walk.ts';
import { verifyKeyRecord } from '../../../shared/formats/verifiers.ts';
import { writeNewFile } from '../../../shared/host/files.ts';
import { APPENDS, READ_ONLY, Reply, tool, verbatim } from '../../../shared/mcp/tool.ts';
import type { SwordsmanContext } from '../../context.ts';
import { exportFile, exportNewestKey, fitsReply } from '../../exports.ts';
import { carriedKeys, resultKeys } from '../../gate/key-changes.ts';
import type { View } from '../../gate/kind.ts';
import { headRecord, knownHead, nothingSigned, signedHead } from './head.ts';
import { saltWarning } from './salt.ts';
import { type SignedKey, signOffered, signWalk } from './sign.ts';

function lastRecord(view: View): KeyRecord {
  const record = headRecord(view);
  if (!record) throw nothingSigned();
  return record;
}

function signKey(
  given: unknown,
  kappa: string | undefined,
  { gate, settings, bake }: SwordsmanContext,
): Promise<SignedKey> {
  gate.checkReady();
  const key = readKey(given, 'key', settings, Refusal);
  return gate.transact((tx) => ({ ...signOffered(tx, key, bake, kappa), ...resultKeys(tx) }));
}

const keySign = tool({
  name: 'key_sign',
  description:
    'Sign an evolution of the City Key, if it re-derives and policy allows. Prefer walk: it is added to the last ' +
    'signed key. Or give a whole key from key_evolve. A refusal has a code and says what to do.',
  input: z.object({
    walk: walkArgument.optional(),
    name: z.string().optional().describe('A name for the walk: one line, 200 characters'),
    kappa: z.string().optional().describe('Sign only if this is the resulting κ. Makes a retry safe'),
    key: documentArgument('Instead of walk, a City Key').optional(),
    brief: briefArgument('that key'),
  }),
  annotations: APPENDS,
  signs: true,
  async run({ key, walk, name, kappa, brief }, context: SwordsmanContext) {
    context.gate.checkReady();
    if ((key === undefined) === (walk === undefined)) {
      throw new CodedError('bad_input', 'Give either walk or key. A walk is added to the last signed key.');
    }
    if (key !== undefined) {
      const { key: signed, ...result } = await signKey(key, kappa, context);
      const { settings } = context;
      return settings.vtaMode || brief
        ? { ...result, path: exportNewestKey(settings, signed) }
        : { key: signed, ...result };
    }
    const steps = parseWalk(walk);
    const { key: _, ...result } = await context.gate.transact((tx) => ({
      ...signWalk(tx, { steps, name, kappa }, context.bake),
      ...resultKeys(tx),
    }));
    return result;
  },
});

const keyHead = tool({
  name: 'key_head',
  description: 'The last signed City Key and its record. A long key comes as a summary and the path of a file.',
  input: z.object({}),
  annotations: { ...APPENDS, idempotentHint: true },
  async run(_, { gate, settings }: SwordsmanContext) {
    const { key, ...signed } = await gate.read((view) => ({
      key: knownHead(view) ?? null,
      vta: headRecord(view) ?? null,
      ...resultKeys(view),
    }));
    if (!key || (fitsReply(key) && !settings.vtaMode)) return { key, ...signed };
    const { derived: kappa, prior, walks, walked } = deriveKey(key);
    const note = 'The key is in a file. Pass path wherever a key is asked for. Only the last few such files are kept.';
    return { summary: { kappa, prior, walks, walked }, path: exportNewestKey(settings, key), ...signed, note };
  },
});

const vtaPublish = tool({
  name: 'vta_publish',
  description:
    'The last signed record as an item for a public proofs page. It sends nothing, and holds only a hash of the key. ' +
    'Short walks can be guessed from that unless the key is salted: pass any warning on to the owner.',
  input: z.object({ key: documentArgument('A City Key to sign first').optional() }),
  annotations: APPENDS,
  signs: true,
  async run({ key }, context: SwordsmanContext) {
    const signed = key === undefined ? undefined : await signKey(key, undefined, context);
    const { vta, warning } = await context.gate.read((view) => ({
      vta: signed?.vta ?? lastRecord(view),
      warning: saltWarning(view, signed?.key),
    }));
    const { kappa, prior, did, publicKeyHex, at: signedAt } = vta;
    const cityKey = { kappa, prior, did, publicKeyHex, signedAt, vta };
    const text = JSON.stringify({ v: 1, packets: [], cityKey, swordsmansKey: null, drakeOrb: null });
    return { vta, did, proofsPageItem: { type: 'code', text }, ...(warning && { warning }) };
  },
});

/** Keeps only the signed members, so that the sealed image carries nothing unsigned. */
function coreOf({ kind, publicKeyHex, participantId, did, kappa, prior, at, walks, vrcs, sig }: KeyRecord): KeyRecord {
  return { kind, publicKeyHex, participantId, did, kappa, prior, at, walks, vrcs, sig };
}

interface Sigil {
  png: Uint8Array;
  key: unknown;
  /** The record that was the head when the key was read. */
  record?: KeyRecord;
}

function givenSigil(argument: unknown, { settings }: SwordsmanContext): Sigil {
  const document = readDocument(argument, 'png', settings);
  if (!document.png)
    throw new CodedError('bad_png', 'png is not a PNG. Give a sigil, or leave png out to draw the head key.');
  return { png: document.png.bytes, key: keyIn(document, 'png') };
}

async function headSigil(size: number, { gate }: SwordsmanContext): Promise<Sigil> {
  const { record, key } = await gate.read((view) => ({ record: lastRecord(view), key: signedHead(view) }));
  const { renderSigil } = await import('../../../shared/formats/city/sigil.ts');
  return { png: renderSigil(key, size), key, record };
}

const sigilSeal = tool({
  name: 'sigil_seal',
  description:
    'Draw the last signed key as a PNG that carries the key and its record, for anyone to verify. Or seal a given ' +
    'sigil. Whoever gets the image can read every walk in it. Use brief: true, and give the user the path.',
  input: z.object({
    out: z.string().optional().describe('A new .png file name, written in exports/'),
    brief: briefArgument('the image'),
    size: sizeArgument,
    png: verbatim('string', 'A sigil to seal instead: a file path or base64').optional(),
    vta: documentArgument('Its record (default: the last signed)').optional(),
  }),
  annotations: APPENDS,
  async run({ png, vta, out, size, brief }, context: SwordsmanContext) {
    const { settings, gate } = context;
    const sigil = png === undefined ? await headSigil(size, context) : givenSigil(png, context);
    const record =
      vta === undefined
        ? (sigil.record ?? (await gate.read(lastRecord)))
        : recordIn(readDocument(vta, 'vta', settings)).record;
    const { ok, why, kappa, did } = verifyKeyRecord(record, { keys: [sigil.key] });
    if (!ok)
      throw new Refusal('record_mismatch', `The record is not this key's. ${why} Sign the key, or give its own vta.`);
    const sealed = carryRecord(sigil.png, coreOf(record as KeyRecord), (await gate.read(carriedKeys)).keys);
    const result = { sealed: true, kappa, did, bytes: sealed.length };
    const path = out === undefined ? undefined : writeNewFile(settings.exports, out, '.png', sealed);
    if (settings.vtaMode || brief) return { ...result, path: path ?? exportFile(settings, 'sigil', '.png', sealed) };
    return new Reply({ ...result, path }, { png: sealed });
  },
});

const policyShow = tool({
  name: 'policy_show',
  description: "The owner's policy, the public identity and the ledger's head. No tool can change the policy.",
  input: z.object({}),
  annotations: READ_ONLY,
  run: (_, { gate, settings }: SwordsmanContext) =>
    gate.read((view) => ({
      policy: view.policy,
      ledgerHead: headRecord(view)?.kappa ?? null,
      ledgerLength: view.history.size(),
      identity: view.identity,
      publicStore: settings.publicStore,
    })),
});

export const keyTools = [keySign, keyHead, vtaPublish, sigilSeal, policyShow];
