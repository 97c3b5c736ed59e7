// An honest document of every format, as the product hands it out. A new format adds its own here, or a test fails.

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { readNote } from '../../shared/formats/city/carrier.ts';
import { extendHistory } from '../../shared/formats/keys/history.ts';
import { signingKey } from '../../swordsman/keystore/signing-key.ts';
import { attestUnseen } from '../commits/support.ts';
import { intersect, owner, read } from '../meeting/support.ts';
import { recordingStore } from './account.ts';
import { jcs, keystore, PUBLIC_KEY, signAsTestKey, testCard } from './keystore.ts';

const signedAsCcs = (body) => ({ ...body, signature: signAsTestKey(jcs(body)).toString('base64') });
const each = (names, value) => Object.fromEntries(names.split(' ').map((name) => [name, value]));

/** We verify these two formats, and never sign them. */
export function l1Receipt(changes = {}) {
  const key = Buffer.from(PUBLIC_KEY, 'hex');
  return signedAsCcs({
    ...each('trace_id receipt_version tool tool_call_id issuer audience nonce', 'x'),
    ...each('rule_summary rule_version verifier_source_class deployment_mode', 'x'),
    ...each('timestamp issued_at expires_at verified_at', '2026-03-02T00:00:00Z'),
    ...each('args_digest params_hash request_hash response_hash runtime_context_hash config_hash', '0'.repeat(64)),
    ...each('sequence max_clock_skew latency_us', 0),
    ...{ action: 'x.execute', verdict: 'allow', signing_algorithm: 'Ed25519', public_key: key.toString('base64') },
    public_key_fingerprint: createHash('sha256').update(key).digest('hex').slice(0, 16),
    ...changes,
  });
}

function keyHistory() {
  const key = signingKey('01'.repeat(32));
  const keys = [{ publicKeyHex: key.publicKeyHex }];
  return extendHistory(undefined, { now: 0, keys, commitment: `Qm${'a'.repeat(44)}`, updater: key, newest: key });
}

function intentRecord() {
  const spki = Buffer.from(`302a300506032b6570032100${PUBLIC_KEY}`, 'hex').toString('base64');
  const body = {
    ...{ evidence_type: 'ccs.intent_binding', issued_at: '2026-03-02T00:00:00Z', allowed: false },
    ...each('evidence_version evidence_id tool intent_id intent_type', 'x'),
    ...each('intent_hash args_hash', `sha256:${'0'.repeat(64)}`),
  };
  const pem = `-----BEGIN PUBLIC KEY-----\n${spki}\n-----END PUBLIC KEY-----\n`;
  return { ...signedAsCcs(body), signer_public_key: pem, signature_alg: 'Ed25519' };
}

async function meeting(a, b) {
  const { offer, reply, ofA } = await intersect(a, b);
  const { record } = await b.call('vrc_issue', { record: (await a.call('vrc_issue', { counterpart: b.did })).path });
  const { address } = await b.call('carrier_open');
  const carrier = await a.call('carrier_seal', { to: address });
  const note = readNote(fs.readFileSync((await b.call('carrier_open', { carrier: carrier.path })).path));
  a.setPolicy({ trustedCounterparts: ['gate'] });
  const asked = { predicate: 'evolved_since', since: '2020-01-01', audience: 'gate', nonce: 'challenge' };
  const { attestation } = await a.call('proof_predicate', { ...asked, ttlSeconds: 86_400 });
  return [...[offer, reply, ofA].map(read), record, address, fs.readFileSync(carrier.path, 'utf8'), note, attestation];
}

async function claims({ call, home }) {
  const sources = (evidenceScore) =>
    [0, 2].map((days) => ({
      ...{ url: `https://s${days}.example.com`, title: `Source ${days}`, snippet: '', evidenceScore },
      publishedAt: new Date(Date.now() - days * 864e5).toISOString(),
    }));
  let saved: unknown;
  for (const score of [90, 91, 92]) {
    saved = await call('receipt_sign', { claim: 'The wall stands', claimId: 'wall', sources: sources(score) });
  }
  const receipt = saved.networkReceipt;
  const stored = read({ path: path.join(home, 'public', 'receipts', `${receipt.receiptHash.slice(7)}.json`) });
  const { receipt: canon } = await call('canon_commit', { claimId: 'wall' });
  return [receipt, saved, stored, receipt.payload, receipt.payload.base, canon];
}

async function citation({ call }) {
  const quotes = [{ slug: 'harbour', quote: 'Boats' }];
  const file = read(await call('citation_sign', { question: 'Where?', answer: 'Here.', quotes }));
  return [file, file.commitment];
}

async function sessionReport() {
  const store = await recordingStore();
  await store.agent('one', { confined: `sha256:${'a'.repeat(64)}` }).run('git reset --hard');
  return (await store.owner('share', '--session', 'last')).json.report;
}

async function heartbeat() {
  const row = JSON.parse((await (await keystore()).owner('events')).stdout);
  return [row.heartbeat, row];
}

/** The first document of each kind is the bare one. Others are saved results, which hold it. */
export async function honestDocuments() {
  const [a, b] = [await owner(1, ['harbour', 'market']), await owner(2, ['harbour'])];
  const others = [...(await meeting(a, b)), ...(await claims(a)), ...(await citation(a))];
  const denied = { tool: 'Bash', arguments: { command: 'git reset --hard' }, caller: { agent_id: 'a' } };
  const evidence = [await a.call('issue_evidence', denied), await a.call('issue_evidence', denied)];
  const [head, saved] = [await a.call('key_head'), await a.call('ledger_checkpoint')];
  const { checkpoint } = saved;
  const included = await a.call('ledger_checkpoint', { seq: 1 });
  const documents = [
    ...[head.vta, head, head.key, testCard()],
    ...others,
    ...[evidence[0], evidence, l1Receipt(), intentRecord(), keyHistory()],
    ...[checkpoint, saved, included.proof, included, (await a.call('ledger_checkpoint', { since: checkpoint })).proof],
    (await a.owner('report', '--json', '--walks', '--limit', '2')).json,
    await sessionReport(),
    ...(await heartbeat()),
    (await attestUnseen(await keystore())).envelope,
    { kind: 'sovereign-suite.commit-commitment/1', hash: 'h', envelopeSig: 's' },
    { kind: 'sovereign-suite.consent/1', request: 'r', operation: 'o', verdict: 'approved' },
    { kind: 'sovereign-suite.policy-change/1', how: 'edit', changed: ['guard.mode'] },
    { kind: 'sovereign-suite.repair/1', fault: 'f', kept: 1, reentered: 0 },
    { kind: 'sovereign-suite.undo/1', action: 'undo', plan: 'p', files: 1 },
    { kind: 'sovereign-suite.session-step/1', session: 'a'.repeat(24), n: 1, type: 'seal', link: 'l' },
  ];
  const png = fs.readFileSync((await a.call('sigil_seal', { size: 128, out: 'a.png' })).path);
  const trust = { signers: [a.did, b.did, PUBLIC_KEY].map((key) => ({ key })) };
  return { owner: a, documents: JSON.parse(JSON.stringify(documents)), png, checkpoint, trust };
}
