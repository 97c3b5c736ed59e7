// One owner who has signed some of everything, and the documents that they could hand over.
import fs from 'node:fs';
import path from 'node:path';
import { CHANGES } from '../../shared/formats/account/changes.ts';
import { readPage } from '../../shared/formats/ledger/page-reader.ts';
import { appendStep, sessionName } from '../../swordsman/kinds/call/steps.ts';
import { writeContent } from '../../swordsman/kinds/changes/store.ts';
import { recordingStore } from '../support/account.ts';
import { keystore } from '../support/keystore.ts';
import { cli, serve, tempDir } from '../support/world.ts';

export const STRANGER = 'did:key:z6Mkff4YeLi1Vo4TkSWj3ifCk2RhpFHdctc1qLNpSGJmsHM6';
export const MARKUP = '</script><!--<img src=x onerror=alert(1)> $& \u202egpj.exe\u200b';

const source = (name, snippet) => ({ url: `https://${name}.example.com/`, title: `The ${name}'s report`, snippet });

/** Seven entries: a key, a receipt, four verdicts of which the second is a denial, and a later key. */
export async function busyOwner(claim = 'The harbour wall is 80% rebuilt') {
  const store = await keystore();
  const [swordsman, mage] = await Promise.all([serve('swordsman', store.env), serve('mage', store.env)]);
  await swordsman.ok('key_sign', { walk: ['harbour', 'lighthouse', 'market'] });
  const sources = [source('council', '80% done'), source('builder', '80% done'), source('surveyor', '78% done')];
  const receipt = await swordsman.ok('receipt_sign', { claim, sources });
  const earlier = (await store.owner('checkpoint')).stdout;
  const chain = [];
  for (const command of ['npm test', 'git push --force origin main', 'ls', 'git status']) {
    const call = { tool: 'Bash', arguments: { command }, caller: { agent_id: 'builder' } };
    chain.push(await swordsman.ok('issue_evidence', call));
  }
  await swordsman.ok('key_sign', { walk: ['market', 'harbour'] });
  const head = await swordsman.ok('key_head');
  const { png: sigil } = await swordsman.call('sigil_seal', {});
  const unsigned = (await mage.ok('delta_score_claim', { claim, sources })).masterReceipt;
  await Promise.all([swordsman.close(), mage.close()]);
  return { ...store, receipt, unsigned, chain, head, sigil, earlier };
}

/** Runs `sovereign report` in a new folder. */
export async function writeReport({ env }, args = [], options = {}) {
  const cwd = tempDir();
  const result = await cli('sovereign', ['report', '--json', ...args], env, { cwd, ...options });
  const { file } = result.json;
  return { ...result, cwd, file, page: file && fs.readFileSync(path.resolve(file), 'utf8') };
}

export const reportTextIn = (page) => readPage(page, 'The page').report;

export const bytesOf = (content) =>
  content instanceof Uint8Array
    ? content
    : Buffer.from(typeof content === 'string' ? content : JSON.stringify(content));

/** Six calls in a sandbox: one fails, one edits, one is denied, one is asked about and runs. Another session came first. */
export async function busySession() {
  const store = await recordingStore();
  await store.agent('earlier').run('echo other-session');
  const agent = store.agent('main', { confined: `sha256:${'ab'.repeat(32)}` });
  await agent.run('npm test', 'failed', '1 failing');
  await (await agent.call('Edit', { file_path: '/work/app/total.ts', old_string: 'a', new_string: 'b' }))();
  await agent.call('Bash', { command: 'swordsman export' });
  await agent.run('git reset --hard');
  await agent.run('ls', 'succeeded', 'payroll.csv');
  await (await agent.call('Note', { text: MARKUP }))('succeeded', `${MARKUP} \ufffd`);
  return store;
}

/** Records a call as the hook would have seen it. `files` gives each path's `[before, after, marks]`, with null for no file. */
export function recordChange({ context }, command, files, { call = {}, outcome = {} } = {}) {
  return context.gate.transact((tx) => {
    const [store, root] = [{ files: tx.files, key: tx.dataKey() }, '/work/app'];
    const session = sessionName(store.key, 'main');
    const version = (text) =>
      text === null
        ? undefined
        : { mode: 0o644, size: text.length, content: writeContent(store, session, root, Buffer.from(text)) };
    const changed = Object.entries(files).map(([path, [before, after, marks]]) => ({
      path,
      change: before === null ? 'added' : after === null ? 'deleted' : 'modified',
      ...{ before: version(before), after: version(after), ...marks },
    }));
    const made = { client: 'codex', project: root, tool: 'Bash', arguments: { command }, decision: 'allowed', ...call };
    const { n } = appendStep(tx, { session, type: 'call', details: made });
    const details = { outcome: 'succeeded', changes: { kind: CHANGES, root, files: changed }, ...outcome };
    appendStep(tx, { session, type: 'outcome', of: n, details });
  });
}
