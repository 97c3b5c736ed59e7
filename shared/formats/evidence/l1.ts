// A CCS L1 receipt: exactly thirty members, all signed but the signature. The present time is not consulted.
import { hex } from '@scure/base';
import * as z from 'zod';
import { sha256Hex, signatureHolds } from '../../crypto.ts';
import { canonical, isObject, type JsonObject, without } from '../../json.ts';
import { tryBase64 } from '../../signer.ts';
import { isoToMs } from '../../time.ts';
import { type Format, fault, type Reading } from '../format.ts';
import { hexField, shapeFault, shapeOf } from '../shape.ts';
import { type CallFacts, TAMPERED } from './ccs.ts';

function secondsOf(instant: unknown): number {
  if (typeof instant === 'number') return instant >= 0 && Number.isFinite(instant) ? instant : Number.NaN;
  const day = String(instant).slice(0, 10);
  const ms = isoToMs(instant);
  // `Date` takes the 30th of February for a day in March.
  return ms !== undefined && new Date(day).toJSON()?.startsWith(day) ? ms / 1000 : Number.NaN;
}

const each = (names: string, field: z.ZodType): z.ZodRawShape =>
  Object.fromEntries(names.split(' ').map((name) => [name, field]));

const instantField = z.union([z.number(), z.string()]).refine((value) => !Number.isNaN(secondsOf(value)));

const SHAPE = shapeOf({
  ...each('trace_id receipt_version tool tool_call_id issuer audience nonce action', z.string().min(1)),
  ...each('rule_summary rule_version verifier_source_class deployment_mode public_key signature', z.string()),
  ...each('max_clock_skew latency_us', z.number().min(0)),
  ...each('timestamp issued_at expires_at verified_at', instantField),
  ...each('args_digest params_hash request_hash response_hash runtime_context_hash config_hash', hexField(32)),
  verdict: z.enum(['allow', 'block']),
  signing_algorithm: z.literal('Ed25519'),
  sequence: z.int().min(0),
  public_key_fingerprint: hexField(8),
});

function contradiction(receipt: JsonObject, key: Uint8Array): string | undefined {
  const [at, issued] = [secondsOf(receipt.timestamp), secondsOf(receipt.issued_at)];
  if (receipt.public_key_fingerprint !== sha256Hex(key).slice(0, 16)) return 'public_key_fingerprint is of another key';
  if (receipt.action !== `${receipt.tool}.execute`) return 'action is not that of its tool';
  if (issued > at || issued > secondsOf(receipt.expires_at)) return 'issued_at is after timestamp or expires_at';
  const skew = Math.abs(secondsOf(receipt.verified_at) - at);
  return skew > Number(receipt.max_clock_skew) ? 'verified_at is not within max_clock_skew of timestamp' : undefined;
}

export function readL1(receipt: unknown): Reading<CallFacts> {
  if (!isObject(receipt)) return { fault: fault('malformed', 'receipt is not an object'), facts: {} };
  const malformed = shapeFault(receipt, SHAPE);
  const key = tryBase64(receipt.public_key);
  if (key?.length !== 32) {
    return { fault: malformed ?? fault('malformed', 'public_key is not 32 bytes in base64'), facts: {} };
  }
  const reading = { signers: [hex.encode(key)], facts: {} };
  if (malformed) return { ...reading, fault: malformed };

  const payload = without(receipt, 'signature');
  const signature = tryBase64(receipt.signature);
  if (!signature || !signatureHolds(hex.encode(key), canonical(payload), signature)) {
    return { ...reading, fault: TAMPERED };
  }
  const why = contradiction(receipt, key);
  if (why) return { ...reading, fault: fault('malformed', why) };
  return { ...reading, goodFacts: { tool: String(receipt.tool), verdict: String(receipt.verdict) }, payload };
}

export const looksLikeL1 = (value: unknown): boolean => isObject(value) && 'receipt_version' in value;

export const l1Format: Format<CallFacts, object, 'l1-receipt'> = {
  kind: 'l1-receipt',
  fits: ({ value }) => looksLikeL1(value),
  check: ({ value }) => readL1(value),
  shows: 'The signer gave this verdict.',
  doesNotShow: 'Its hashes were not compared with any call, nor its expiry with the clock.',
  discloses: 'the tool, issuer, audience and verdict, and hashes of the call',
  summary: ({ tool, audience, rule_summary }) => `${tool} for ${audience}; ${rule_summary}`,
};
