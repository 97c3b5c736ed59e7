import * as z from 'zod';
import { callArguments, intentArgument, surroundingsOf, toolName } from '../../guard/arguments.ts';
import { bindIntent, INTENT_FAULTS, type IntentReason, intentFault } from '../../guard/intent.ts';
import { readDocument } from '../../shared/arguments/document.ts';
import { digestOf } from '../../shared/crypto.ts';
import { evidenceFormat, intentFormat } from '../../shared/formats/evidence/ccs.ts';
import { evidenceChainFormat } from '../../shared/formats/evidence/chain.ts';
import { l1Format } from '../../shared/formats/evidence/l1.ts';
import { pemOf } from '../../shared/formats/evidence/record.ts';
import type { Format } from '../../shared/formats/format.ts';
import { fingerprintOf } from '../../shared/formats/trust.ts';
import { verifyAs } from '../../shared/formats/verify.ts';
import { readNamedFile } from '../../shared/host/files.ts';
import { localKeys } from '../../shared/host/store-history.ts';
import type { JsonObject } from '../../shared/json.ts';
import { lazy } from '../../shared/lazy.ts';
import { READ_ONLY, Reply, type Toolset, tool, verbatim } from '../../shared/mcp/tool.ts';
import { redact } from '../../shared/secrets/issuers.ts';
import { publicKeyFrom } from '../../shared/signer.ts';
import { bytesToText } from '../../shared/text.ts';
import type { MageContext } from '../context.ts';
import { codePatch, commandSafety } from './guard-judgements.ts';
import { verdictReply } from './verdicts.ts';

const MAX_ECHO = 500;
const MAX_UNBOUND = 100;

const callChecker = lazy(() => import('./guard-call.ts'));

const verifyToolCall = tool({
  name: 'verify_tool_call',
  description:
    'Check a tool call before making it: commands, paths, URLs, secrets, schema and budgets. approval: "required" ' +
    "means ask a person. Unsigned; the Swordsman's issue_evidence signs.",
  input: z.strictObject({
    ...callArguments,
    history: verbatim('array', 'Earlier calls: [{tool, arguments, at?}]')
      .meta({ items: { type: 'object' } })
      .optional(),
    policy: verbatim('object', 'A guard policy to try').optional(),
  }),
  annotations: READ_ONLY,
  run: async (input, context: MageContext) => (await callChecker()).verifyCall(input, context),
});

/** Formats a reason for the reply. A compared value is included only if it is short and holds no secret. */
function shownReason(reason: IntentReason): JsonObject {
  const members = Object.entries(reason).filter(([, value]) => value !== undefined);
  const shown = members.map(([name, value]) => {
    const json = JSON.stringify(value);
    return [name, json.length <= MAX_ECHO && redact(json) === json ? value : '[not shown]'];
  });
  return { ...Object.fromEntries(shown), message: INTENT_FAULTS[reason.type] };
}

const verifyIntentBinding = tool({
  name: 'verify_intent_binding',
  description:
    "Check that a call's arguments are still those of an intent declared earlier. A field may add binding_mode: " +
    'numeric_tolerance (with tolerance) or pattern (with pattern). An intent lasts 30 s unless ttl_ms says otherwise.',
  input: z.strictObject({
    intent: intentArgument,
    tool: toolName,
    arguments: verbatim('object', "The call's arguments"),
  }),
  annotations: READ_ONLY,
  async run(input, { now }: MageContext) {
    const binding = await bindIntent(input.intent, input.tool, input.arguments);
    const reason = intentFault(binding, now());
    const result = {
      allowed: !reason,
      reason: reason && shownReason(reason),
      intent_id: binding.intent?.intent_id,
      intent_type: binding.intent?.intent_type,
      intent_hash: binding.hash,
      args_hash: digestOf(input.arguments),
      tool: input.tool,
      unbound_fields: binding.unbound.slice(0, MAX_UNBOUND).map((name) => name.slice(0, 80)),
      unbound_count: binding.unbound.length,
    };
    return new Reply(result, { isError: !result.allowed });
  },
});

const auditMcpConfig = tool({
  name: 'audit_mcp_config',
  description:
    "Audit a client's MCP config for plaintext secrets, TLS turned off, unpinned packages, shell wrappers and an " +
    'exposed keystore. Give its path, so that its secrets stay out of the conversation.',
  input: z.strictObject({
    config: verbatim(['object', 'string'], 'A file path, an object, or JSON, TOML or YAML text'),
  }),
  annotations: READ_ONLY,
  async run({ config }, { settings }: MageContext) {
    const [{ auditConfig }, { parseConfig }] = await Promise.all([
      import('../../guard/config/audit.ts'),
      import('../../guard/config/servers.ts'),
    ]);
    const around = surroundingsOf({}, settings);
    if (typeof config !== 'string') return auditConfig(config, 'config', around);
    const isText = /\n|^\{|^[\w.]+ ?(=|: )/.test(config.trim());
    const what = isText ? 'config' : 'The file in config';
    const text = isText ? config : bytesToText(readNamedFile(config.trim(), 'config', settings.privateFolders));
    return auditConfig(await parseConfig(text, what), what, around);
  },
});

const EVIDENCE_FORMATS: Format[] = [evidenceChainFormat, intentFormat, evidenceFormat, l1Format];

const verifyReceipt = tool({
  name: 'verify_receipt',
  description:
    'Verify an evidence record, a CCS L1 receipt, or an array of either as a chain. Says who signed, whether you ' +
    'pinned that signer, and where a chain first breaks.',
  input: z.strictObject({
    receipt: verbatim(['object', 'array', 'string'], 'JSON or a file path').meta({ items: { type: 'object' } }),
    expected_signer: z.string().optional().describe('A did:key, public key or sha256: fingerprint'),
  }),
  annotations: READ_ONLY,
  run({ receipt, expected_signer }, { settings }: MageContext) {
    const document = readDocument(receipt, 'receipt', settings);
    const format = EVIDENCE_FORMATS.find(({ fits }) => fits(document));
    const { ok, why, ...facts } = verdictReply(
      verifyAs(format ?? evidenceFormat, document, { signer: expected_signer, ...localKeys(settings) }),
    );
    const key = facts.signer && publicKeyFrom(facts.signer);
    const names = key && { signer_public_key: pemOf(key), signer_fingerprint: fingerprintOf(key) };
    return new Reply({ valid: ok, reason: why, ...facts, kind: format?.kind ?? 'unknown', ...names }, { isError: !ok });
  },
});

export const guardToolset = {
  name: 'guard',
  purpose: 'Judge tool calls, commands, patches and configs, offline.',
  tools: [verifyToolCall, verifyIntentBinding, auditMcpConfig, verifyReceipt, commandSafety, codePatch],
} satisfies Toolset<MageContext>;
