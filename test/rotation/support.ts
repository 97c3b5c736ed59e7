// Changes of keys through the gate, with recovery keys kept in memory, to spare tests the cost of scrypt.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { commitmentTo, openHistory } from '../../shared/formats/keys/history.ts';
import { nameRecovery, rotation } from '../../swordsman/gate/key-changes.ts';
import { signingKey } from '../../swordsman/keystore/signing-key.ts';
import { emptyHome, gateOf, swordsmanOf } from '../support/keystore.ts';

export const randomKey = () => signingKey(randomBytes(32).toString('hex'));

export function recoveryKey() {
  const key = randomKey();
  const kept = { key, history: undefined, commitment: commitmentTo(key.publicKeyHex) };
  return Object.assign(kept, { save: (history) => void Object.assign(kept, { history }) });
}

export async function giveRecovery(store) {
  const next = recoveryKey();
  await gateOf(store).changeKeys(async () => nameRecovery(next));
  return next;
}

export async function rotate(store, { key, history }, stolen = false, next = recoveryKey()) {
  await gateOf(store).changeKeys(() => rotation({ recovery: openHistory(history), recoveryKey: key, next, stolen }));
  return next;
}

export function copyInto(from, to) {
  fs.cpSync(from.home, to.home, { recursive: true });
  fs.chmodSync(to.files.folder, 0o700);
  fs.chmodSync(to.files.identity, 0o600);
  return { ...to, call: swordsmanOf(to) };
}

/** A thief's copy, or a backup. */
export const copyOf = async (store) => copyInto(store, await emptyHome());

export const seedKeyOf = ({ files }) => signingKey(JSON.parse(fs.readFileSync(files.identity, 'utf8')).seedHex);

export const evidence = (call) =>
  call('issue_evidence', { tool: 'Bash', arguments: { command: 'ls' }, caller: { agent_id: 'a' } });
