// Checks a CCS L1 receipt: exactly thirty members, all signed but the signature. The present time is not consulted.
import { hex } from '@scure/base';
import { isHex, sha256Hex, signatureHolds } from '../../crypto.ts';
import { canonical, type JsonObject, without } from '../../json.ts';
import { tryBase64 } from '../../signer.ts';
import { isoToMs } from '../../time.ts';
import { BAD_SIGNATURE, isText, type Opened, oneOf, type Shape, shapeFault, type Test } from './shape.ts';

const isAmount: Test = (value) => Number.isFinite(value) && Number(value) >= 0;

function secondsOf(instant: unknown): number {
  if (isAmount(instant)) return Number(instant);
  const day = String(instant).slice(0, 10);
  const ms = isoToMs(instant);
  // `Date` takes the 30th of February for a day in March.
  return ms !== undefined && new Date(day).toJSON()?.startsWith(day) ? ms / 1000 : Number.NaN;
}

const each = (names: string, test: Test): Shape => Object.fromEntries(names.split(' ').map((name) => [name, test]));

const L1: Shape = {
  ...each('trace_id receipt_version tool tool_call_id issuer audience nonce action', (v) => isText(v) && v !== ''),
  ...each('rule_summary rule_version verifier_source_class deployment_mode public_key signature', isText),
  ...each('max_clock_skew latency_us', isAmount),
  ...each('timestamp issued_at expires_at verified_at', (value) => !Number.isNaN(secondsOf(value))),
  ...each('args_digest params_hash request_hash response_hash runtime_context_hash config_hash', (v) => isHex(v, 32)),
  verdict: oneOf('allow', 'block'),
  signing_algorithm: oneOf('Ed25519'),
  sequence: (value) => isAmount(value) && Number.isSafeInteger(value),
  public_key_fingerprint: (value) => isHex(value, 8),
};

function senseFault(receipt: JsonObject, key: Uint8Array): string | undefined {
  const [at, issued] = [secondsOf(receipt.timestamp), secondsOf(receipt.issued_at)];
  if (receipt.public_key_fingerprint !== sha256Hex(key).slice(0, 16)) return 'public_key_fingerprint is of another key';
  if (receipt.action !== `${receipt.tool}.execute`) return 'action is not that of its tool';
  if (issued > at || issued > secondsOf(receipt.expires_at)) return 'issued_at is after timestamp or expires_at';
  const skew = Math.abs(secondsOf(receipt.verified_at) - at);
  return skew > Number(receipt.max_clock_skew) ? 'verified_at is not within max_clock_skew of timestamp' : undefined;
}

export function openL1(receipt: JsonObject): Opened {
  const fault = shapeFault(receipt, L1);
  const key = tryBase64(receipt.public_key);
  if (key?.length !== 32) return { fault: fault ?? 'public_key is not 32 bytes in base64' };
  const publicKeyHex = hex.encode(key);
  if (fault) return { publicKeyHex, fault };
  const signature = tryBase64(receipt.signature);
  const holds = signature && signatureHolds(publicKeyHex, canonical(without(receipt, 'signature')), signature);
  return { publicKeyHex, fault: holds ? senseFault(receipt, key) : BAD_SIGNATURE };
}
