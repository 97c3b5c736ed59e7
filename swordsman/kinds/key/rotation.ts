// After a rotation the head key is signed again, so that its sigil verifies under the new key alone.
import { stamp } from '../../../shared/formats/city/key.ts';
import { placeOf } from '../../../shared/formats/keys/keys.ts';
import { isObject } from '../../../shared/json.ts';
import { publicKeyFrom } from '../../../shared/signer.ts';
import type { Transaction } from '../../gate/kind.ts';
import { headKey, headRecord } from './head.ts';
import { signAsHead } from './sign.ts';

/** Where the City Key names an earlier signing key, the new version names the present one. */
export function signHeadAgain(tx: Transaction): void {
  const { publicKeyHex, participantId, did } = tx.identity;
  const head = headRecord(tx)?.publicKeyHex === publicKeyHex ? undefined : headKey(tx);
  if (!head) return;
  const isOurs = (name: unknown): boolean => typeof name === 'string' && placeOf(tx.keys, publicKeyFrom(name)) >= 0;
  const { identity } = head;
  const renamed = {
    ...(isOurs(head.did) && { did }),
    ...(isObject(identity) &&
      isOurs(identity.publicKeyHex) && {
        identity: { ...identity, publicKeyHex, ...('participantId' in identity && { participantId }) },
      }),
  };
  signAsHead(tx, stamp({ ...head, ...renamed, prior: head.kappa }), head);
}
