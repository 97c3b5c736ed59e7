// Asks a witness to cosign a checkpoint: https://c2sp.org/tlog-witness.
import { CodedError } from '../../shared/errors.ts';
import { cosignatureIn, joinNotes, parseVerifierKey, partsOf } from '../../shared/formats/ledger/cosignature.ts';
import { bytesToText, countedEntries } from '../../shared/text.ts';
import type { Answer, Ledger } from './ledger.ts';

const PATIENCE_MS = 10_000;
const MAX_REPLY_BYTES = 64 * 1024;
/**
 * A 409 reply gives the witness's size, which changes again only if another push is running, so a few tries are enough.
 */
const ATTEMPTS = 4;

const notTaken = (why: string): CodedError => new CodedError('not_witnessed', why);

async function post(url: string, body: string): Promise<{ status: number; text: string }> {
  const chunks: Uint8Array[] = [];
  try {
    const request = { method: 'POST', body, redirect: 'manual', signal: AbortSignal.timeout(PATIENCE_MS) } as const;
    const response = await fetch(`${url.replace(/\/+$/, '')}/add-checkpoint`, request);
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > MAX_REPLY_BYTES) throw notTaken('Its reply is too long to be a cosignature. Check its address.');
      chunks.push(chunk);
    }
    return { status: response.status, text: bytesToText(Buffer.concat(chunks)) };
  } catch (error) {
    throw error instanceof CodedError ? error : notTaken('It could not be reached. The next push tries again.');
  }
}

function cosigned(checkpoint: string, reply: string, key: string): string {
  const witness = parseVerifierKey(key);
  const { body } = partsOf(checkpoint);
  const cosignature = witness && cosignatureIn(`${body}\n${reply}`, witness);
  if (cosignature) return joinNotes(checkpoint, `${body}\n${cosignature.line}`);
  throw notTaken('Its reply holds no good cosignature by its key. Check the key that you gave for it.');
}

const FORK = 'has cosigned a ledger that this one does not extend, so two copies of the keystore have signed.';

/** `oldSize` is the ledger size that the witness last accepted. Throws if the witness gives no usable answer. */
export async function askServer(
  { url, key }: { url: string; key: string },
  ledger: Ledger,
  oldSize: number,
): Promise<Answer> {
  let [old, head] = [oldSize, ledger.head];
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    // Another push may have got there first, with a later checkpoint of this same ledger.
    if (old > head.size) head = await ledger.newHead();
    if (old > head.size) {
      const why = `has seen ${countedEntries(old)}, and this ledger has ${head.size}: it was rolled back.`;
      return { code: 'rollback', why };
    }
    const hashes = await ledger.path(old, head.size);
    const { status, text } = await post(url, [`old ${old}`, ...hashes, '', head.checkpoint].join('\n'));
    if (status === 200) return { checkpoint: cosigned(head.checkpoint, text, key) };
    if (status === 403 || status === 404) {
      throw notTaken(
        `It does not know this ledger's key. Give its operator the origin ${head.origin} and the key ${head.verifierKey}`,
      );
    }
    const seen = status === 409 && /^(0|[1-9]\d{0,14})\n?$/.test(text) ? Number(text) : undefined;
    // Version 1.0.0 answers 409 for another root at the same size.
    if (status === 422 || (seen === old && old === head.size)) {
      // A refusal at size 0 or at `oldSize` cannot be a fork: every ledger extends the empty one, and the caller has
      // checked that this ledger extends the witness's last checkpoint.
      if (old > 0 && old !== oldSize) return { code: 'fork', why: FORK };
      throw new CodedError(
        'bad_witness',
        `It refused a proof that cannot be wrong (HTTP ${status}), so it is not a working witness. Check its address.`,
      );
    }
    if (seen === undefined)
      throw notTaken(`It answered HTTP ${status}, with nothing that a witness would say. Check its address.`);
    old = seen;
  }
  throw notTaken('It kept naming another size. The next push tries again.');
}
