// The delta toolset. Here are the tools that compute; those that read the public store are in delta-store.ts.

import * as z from 'zod';
import { asOfArgument, claimArguments, deltaFailure } from '../../shared/arguments/claim.ts';
import { readDocument } from '../../shared/arguments/document.ts';
import { CodedError } from '../../shared/errors.ts';
import { type ClaimRequest, parseClaim, scoreClaim } from '../../shared/formats/delta/claim.ts';
import { compareReceipts } from '../../shared/formats/delta/compare.ts';
import { PROFILE_NAMES, withDrift } from '../../shared/formats/delta/drift.ts';
import { type Bundle, bundleFault, runEngine } from '../../shared/formats/delta/engine.ts';
import { type Evidence, hostEvidence, mockEvidence } from '../../shared/formats/delta/evidence.ts';
import { asOfMs, invalid } from '../../shared/formats/delta/primitives.ts';
import { receiptFormatOf } from '../../shared/formats/delta/receipts.ts';
import { claimResult } from '../../shared/formats/delta/result.ts';
import { receiptIn, receiptKind } from '../../shared/formats/delta/saved.ts';
import { BUNDLE_SCHEMA, RECEIPT_SCHEMA } from '../../shared/formats/delta/schemas.ts';
import { verifyAs } from '../../shared/formats/verify.ts';
import { localKeys } from '../../shared/host/store-history.ts';
import { isObject } from '../../shared/json.ts';
import { READ_ONLY, Reply, type Resource, type Toolset, tool, verbatim } from '../../shared/mcp/tool.ts';
import { type Connector, connectorEvidence } from '../connectors.ts';
import type { MageContext } from '../context.ts';
import { DELTA_PROMPTS } from './delta-prompts.ts';
import { DELTA_URI, STORE_RESOURCES, STORE_TOOLS } from './delta-store.ts';
import { verdictReply } from './verdicts.ts';

const bundleArgument = verbatim(
  'object',
  '{bundleId, claim, thresholdPct (0.05 is 5%), maxRounds?, dataSpecs: 2 or more {id, label, metrics: [{key, value}]}}',
);

const optionIn = (options: unknown, name: string): unknown => (isObject(options) ? options[name] : undefined);

const runEngineTool = tool({
  name: 'delta_run_engine',
  description:
    "Check whether a bundle's sources agree on the metrics that they share. Returns a hashed, unsigned receipt.",
  input: z.object({ bundle: bundleArgument, options: verbatim('object', '{timestamp?}').optional() }),
  annotations: READ_ONLY,
  onError: deltaFailure,
  run({ bundle, options }, { settings: { maxBundleSize } }: MageContext) {
    const bundleSize = JSON.stringify(bundle).length;
    if (maxBundleSize > 0 && bundleSize > maxBundleSize) {
      throw invalid('bundle is larger than MAX_BUNDLE_SIZE. Use a smaller one.', { bundleSize, maxBundleSize });
    }
    const error = bundleFault(bundle);
    if (error) throw invalid(`The bundle is not valid: ${error}`, { validationResult: { valid: false, error } });
    return { receipt: runEngine(bundle as Bundle, optionIn(options, 'timestamp')), success: true };
  },
});

const notValid = (error: string): object => ({ valid: false, error, details: 'This is the first fault. Correct it.' });

const validateBundle = tool({
  name: 'delta_validate_bundle',
  description: "Check a bundle's shape without running it. Names the first fault.",
  input: z.object({ bundle: bundleArgument }),
  annotations: READ_ONLY,
  onError: ({ message, code }) => new Reply({ ...notValid(message), ...(code === 'too_large' && { code }) }),
  run({ bundle }, _: MageContext) {
    const error = bundleFault(bundle);
    return error ? notValid(error) : { valid: true, details: 'delta_run_engine can take this bundle.' };
  },
});

const NOT_VERIFIED = 'Do not rely on this receipt.';
const NEEDS_KEY = "A network receipt is verified only against a key that you name. Give the signer's as publicKey.";
const SELF_DECLARED = 'Its key is self-declared: give publicKey to insist on a signer.';

/** Unknown arguments are ignored, except these. Ignoring one would let the caller believe that it had been checked. */
const UNMET_DEMANDS = ['keys', 'proof', 'trust', 'witnesses'];

const verifyReceiptTool = tool({
  name: 'delta_verify_receipt',
  description:
    'Verify a network, canon, master or delta receipt. A network receipt needs publicKey. Master and delta receipts ' +
    'are unsigned: only their hashes are checked.',
  input: z.looseObject({
    receipt: verbatim(['object', 'string'], 'A receipt or a saved result: JSON or a file path'),
    publicKey: z.string().optional().describe('The signer to insist on: base64, hex or a did:key'),
  }),
  annotations: READ_ONLY,
  onError: ({ message: error, code }) =>
    new Reply({ verified: false, hashesOk: false, error, code, details: 'Nothing was checked.' }),
  run({ receipt, publicKey, ...others }, { settings }: MageContext) {
    const unmet = UNMET_DEMANDS.find((name) => others[name] != null);
    if (unmet) throw new CodedError('bad_input', `This tool takes no ${unmet}. Use record_verify, which does.`);
    const document = readDocument(receipt, 'receipt', settings);
    const kind = receiptKind(receiptIn(document.value));
    const {
      ok,
      why,
      kind: _,
      proves,
      ...facts
    } = verdictReply(
      verifyAs(receiptFormatOf(document.value), document, { signer: publicKey, ...localKeys(settings) }),
    );
    // Report a `partial` standing as not verified. A retired key can still sign, and some callers read only `verified`.
    const unproved = facts.standing === 'partial' ? facts.notices?.[0] : undefined;
    const error = why ?? unproved ?? (kind === 'network' && !facts.pinned ? NEEDS_KEY : undefined);
    if (error || !kind) return { verified: false, kind, ...facts, error, details: NOT_VERIFIED };
    const details = kind === 'canon' && !facts.pinned ? `${proves} ${SELF_DECLARED}` : proves;
    return { verified: ok, kind, ...facts, details };
  },
});

const scoreDrift = tool({
  name: 'delta_score_drift',
  description: 'How far a score has fallen as its evidence has aged.',
  input: z.object({
    receipt: verbatim('object', '{receipt_id, timestamp, v_score, components: {completeness, parity, freshness}}'),
    profile: z.enum(PROFILE_NAMES).default('default'),
    asOf: asOfArgument,
  }),
  annotations: READ_ONLY,
  onError: deltaFailure,
  run: ({ receipt, profile, asOf }, { now }: MageContext) => ({
    receipt: withDrift(receipt, profile, asOfMs(asOf) ?? now()),
  }),
});

const compare = tool({
  name: 'delta_compare',
  description: 'Which of two scored claims has the higher score. It verifies neither.',
  input: z.object({
    receipts: verbatim('array', 'Exactly 2 of {claimId, vScore}').meta({ items: { type: 'object' } }),
    options: verbatim('object', '{normalize?}: true reads a score from 0 to 1 as a fraction').optional(),
  }),
  annotations: READ_ONLY,
  onError: deltaFailure,
  run: ({ receipts, options }, _: MageContext) => ({
    result: compareReceipts(receipts, optionIn(options, 'normalize') === true),
  }),
});

const schemaResource = (name: string, description: string, schema: object): Resource<MageContext> => ({
  uri: `${DELTA_URI}schema/${name}`,
  name: `${name}-schema`,
  description,
  read: () => schema,
});

export function deltaToolset(connectors: Connector[] = []) {
  function evidenceFor(
    { claim, sources }: ClaimRequest,
    at: number,
    context: MageContext,
  ): Evidence | Promise<Evidence> {
    if (sources?.length) return hostEvidence(sources, at);
    return connectors.length > 0 ? connectorEvidence(connectors, claim, context) : mockEvidence(claim.id);
  }

  const scoreClaimTool = tool({
    name: 'delta_score_claim',
    description:
      "Score how far sources agree on a claim, from 0 to 100. Unsigned: give the same arguments to the Swordsman's " +
      `receipt_sign. With no sources it ${connectors.length > 0 ? 'fetches some' : 'scores mock data'}.`,
    input: claimArguments,
    annotations: { ...READ_ONLY, openWorldHint: connectors.length > 0 },
    onError: deltaFailure,
    async run(input, context: MageContext) {
      const request = parseClaim(input);
      const at = request.asOf ?? context.now();
      const evidence = await evidenceFor(request, at, context);
      const result = claimResult(scoreClaim(request, evidence, at));
      // Return the fetched sources too, because the `inputs` tag cannot be checked without them.
      return evidence.mode === 'connector' ? { ...result, sources: evidence.sources } : result;
    },
  });

  return {
    name: 'delta',
    purpose: 'Score how far sources agree on a claim, and look up signed receipts.',
    tools: [runEngineTool, validateBundle, verifyReceiptTool, scoreDrift, compare, ...STORE_TOOLS, scoreClaimTool],
    resources: [
      schemaResource('bundle', 'The JSON Schema of a bundle', BUNDLE_SCHEMA),
      schemaResource('receipt', "The JSON Schema of the engine's receipt", RECEIPT_SCHEMA),
      ...STORE_RESOURCES,
    ],
    prompts: DELTA_PROMPTS,
  } satisfies Toolset<MageContext>;
}
