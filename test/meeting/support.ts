import fs from 'node:fs';
import { publicIdentity } from '../../shared/signer.ts';
import { signingKey } from '../../swordsman/keystore/signing-key.ts';
import { jcs, keystore, swordsmanOf } from '../support/keystore.ts';

const seedOf = (n) => String(n).padStart(2, '0').repeat(32);
export const didOfOwner = (n) => publicIdentity(signingKey(seedOf(n)).publicKeyHex).did;
export const read = ({ path }) => JSON.parse(fs.readFileSync(path, 'utf8'));

/** Owner number `n`, who has signed `walk`. Unless `policy` says otherwise, owners 1 to 3 need no consent. */
export async function owner(n, walk, policy = {}) {
  const trustedCounterparts = [1, 2, 3].map(didOfOwner);
  const store = await keystore({ maxSignaturesPerMinute: 1000, trustedCounterparts, ...policy }, seedOf(n));
  const call = swordsmanOf(store);
  await call('key_sign', { walk });
  /** A statement with any content, as a dishonest counterpart could sign it. */
  function forge({ sig: _, ...statement }) {
    return {
      ...statement,
      sig: signingKey(seedOf(n))
        .sign(`${statement.kind}\n${jcs(statement)}`)
        .toString('hex'),
    };
  }
  return { ...store, call, forge, did: didOfOwner(n) };
}

export async function intersect(a, b) {
  const offer = await a.call('psi_blind', { counterpart: b.did });
  const reply = await b.call('psi_blind', { offer: offer.path });
  const ofA = await a.call('psi_unblind', { message: reply.path });
  return { offer, reply, ofA, ofB: await b.call('psi_unblind', { message: ofA.path }) };
}
