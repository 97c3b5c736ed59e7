import * as z from 'zod';
import { documentArgument, readDocument, signerArgument } from '../../shared/arguments/document.ts';
import { briefArgument, keyIn, readKey, sizeArgument, walkArgument } from '../../shared/arguments/key.ts';
import { CodedError } from '../../shared/errors.ts';
import { cardFormat } from '../../shared/formats/city/card.ts';
import { compareKeys, DEFAULT_KEY, deriveKey, restamp, stamp } from '../../shared/formats/city/key.ts';
import {
  applyOp,
  describeVertex,
  moveBetween,
  parseVertex,
  readingOf,
  stratumOf,
} from '../../shared/formats/city/lattice.ts';
import { keyRecordFormat } from '../../shared/formats/city/record.ts';
import { renderSigil } from '../../shared/formats/city/sigil.ts';
import { evolve, parseWalk } from '../../shared/formats/city/walk.ts';
import { verifyAs } from '../../shared/formats/verify.ts';
import { writeNewFile } from '../../shared/host/files.ts';
import type { Settings } from '../../shared/host/settings.ts';
import { localKeys } from '../../shared/host/store-history.ts';
import { READ_ONLY, Reply, type Toolset, tool, verbatim } from '../../shared/mcp/tool.ts';
import type { MageContext } from '../context.ts';
import { guideTools } from './guide.ts';
import { verdictReply } from './verdicts.ts';

const latticeMove = tool({
  name: 'lattice_move',
  description: 'Apply one move to a vertex of the 64-vertex lattice. Says where it lands and which dimensions change.',
  input: z.object({
    vertex: verbatim(['number', 'string'], '0..63, V36, 100100, or dimensions such as "protection connection"'),
    op: z.string().describe('succ, neg, bnot, "flip <dimension>" or "to <vertex>"'),
  }),
  annotations: READ_ONLY,
  run({ vertex, op }) {
    const from = parseVertex(vertex, 'vertex');
    const to = applyOp(from, op);
    return { from, to, ...describeVertex(to), ...moveBetween(from, to), reading: readingOf(from, to) };
  },
});

const keyDerive = tool({
  name: 'key_derive',
  description: "Re-derive a City Key's hash (κ) and say whether its stamp agrees. Checks no signature.",
  input: z.object({ key: documentArgument('A City Key') }),
  annotations: READ_ONLY,
  run({ key }, { settings }: MageContext) {
    const document = readDocument(key, 'key', settings);
    return { ...deriveKey(keyIn(document, 'key')), carrier: document.png ? 'png' : 'json' };
  },
});

const keyEvolve = tool({
  name: 'key_evolve',
  description:
    "Append a walk to a City Key and stamp the new κ. Signs nothing: give the same walk and name to the Swordsman's " +
    'key_sign. Pages that the bake lacks are listed in missing. Use brief: true unless you need the whole key.',
  input: z.object({
    key: documentArgument('The key to evolve (default: a new one)').optional(),
    walk: walkArgument,
    name: z.string().optional().describe('A name for the walk'),
    brief: briefArgument('the key'),
  }),
  annotations: READ_ONLY,
  run(input, { settings, guide }: MageContext) {
    const steps = parseWalk(input.walk);
    const before = restamp(input.key === undefined ? DEFAULT_KEY : readKey(input.key, 'key', settings), 'key');
    const { key, walk, missing } = evolve(before, guide(), steps, input.name);
    const vertices = walk.steps.map((step) => step.vertex);
    const result = { kappa: key.kappa, prior: before.kappa, walk, missing, vertices, strata: vertices.map(stratumOf) };
    return input.brief ? result : { key, ...result };
  },
});

const sigilRender = tool({
  name: 'sigil_render',
  description: "Draw a City Key as a PNG that carries the key. It is unsigned: the Swordsman's sigil_seal signs one.",
  input: z.object({
    key: documentArgument('A City Key'),
    size: sizeArgument,
    out: z.string().optional().describe('A new .png file name. Works only if the owner gave the Mage an --out-dir'),
    brief: briefArgument('the image'),
  }),
  annotations: READ_ONLY,
  run({ key: given, size, out, brief }, { settings, outDir }: MageContext) {
    if (out !== undefined && !outDir) {
      throw new CodedError('no_out_dir', "out is off: this Mage writes no file. Use the Swordsman's sigil_seal.");
    }
    const key = readKey(given, 'key', settings);
    const png = renderSigil(stamp(key), size);
    const path = out !== undefined && outDir ? writeNewFile(outDir, out, '.png', png) : undefined;
    const { derived, kappa: stamped, lit, walked } = deriveKey(key);
    return new Reply(
      { kappa: derived, stamp: stamped, size, bytes: png.length, lit, walked, path },
      brief ? {} : { png },
    );
  },
});

const comparePlain = tool({
  name: 'compare_plain',
  description: 'Compare two City Keys in the clear: shared and separate vertices, and how many pages both walked.',
  input: z.object({ a: documentArgument('A City Key'), b: documentArgument('Another City Key') }),
  annotations: READ_ONLY,
  run: ({ a, b }, { settings }: MageContext) => compareKeys(readKey(a, 'a', settings), readKey(b, 'b', settings)),
});

// The verifiers refuse unknown arguments: a misspelt `signer` must not pass as no pin.
const keyVerify = tool({
  name: 'key_verify',
  description:
    "Verify a City Key's signed record, or a sealed sigil. With since or horizonDays, liveness says if it is recent.",
  input: z.strictObject({
    vta: documentArgument('The record or sealed sigil'),
    key: documentArgument('A key that must be the signed one').optional(),
    signer: signerArgument,
    since: z.string().optional().describe('An ISO time'),
    horizonDays: z.number().nonnegative().optional(),
  }),
  annotations: READ_ONLY,
  run: ({ vta, key, signer, since, horizonDays }, { settings, now }: MageContext) =>
    verdictReply(
      verifyAs(keyRecordFormat, readDocument(vta, 'vta', settings), {
        signer,
        ...localKeys(settings),
        keys: key === undefined ? [] : [readKey(key, 'key', settings)],
        liveness: (since ?? horizonDays) === undefined ? undefined : { since, horizonDays, now: now() },
      }),
    ),
});

const cardVerify = tool({
  name: 'card_verify',
  description: "Verify an AgentCard's signature. Its name and tier are the signer's own word.",
  input: z.strictObject({ card: documentArgument('An AgentCard'), signer: signerArgument }),
  annotations: READ_ONLY,
  run: ({ card, signer }, { settings }: MageContext) =>
    verdictReply(verifyAs(cardFormat, readDocument(card, 'card', settings), { signer, ...localKeys(settings) })),
});

export function walkToolset({ vtaMode }: Settings) {
  const plain = vtaMode ? [] : [comparePlain];
  return {
    name: 'walk',
    purpose: 'Search and walk the knowledge base, and evolve, draw and verify City Keys.',
    tools: [...guideTools, latticeMove, keyDerive, keyEvolve, sigilRender, ...plain, keyVerify, cardVerify],
  } satisfies Toolset<MageContext>;
}
