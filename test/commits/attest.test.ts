import { spawnSync } from 'node:child_process';
import { createPublicKey } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { crypto, dsse } from '@sigstore/core';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { unmet } from '../../sovereign/commits/verify.ts';
import { afterCall, beforeCall } from '../../sovereign/hook/steps.ts';
import { numbered } from '../changes/support.ts';
import { DID, keystore, PUBLIC_KEY } from '../support/keystore.ts';
import { cli, tempDir, tempFile } from '../support/world.ts';
import { attestUnseen, EMPTY_COMMIT, rangesIn, repository, WHO } from './support.ts';

const SHOP = { 'cart.js': numbered('cart'), 'other.js': numbered('other') };
const append = (shop, name, text) => () => shop.put(name, `${shop.read(name) ?? ''}${text}\n`);
const check = async (agent, command, outcome = 'succeeded') => (await agent.begin(command)).end({ outcome });

test("blame follows lines through a rebase and a rename, names their call and prompt, and leaves out git's", async () => {
  const shop = await repository(SHOP);
  const agent = shop.agent();
  shop.sh('git switch -qc theirs && echo theirs >> other.js && git commit -qam theirs && git switch -qc work main');
  await agent.tell({ type: 'prompt', prompt: 'Add a total.' });
  await agent.run('echo total >> cart.js && git commit -qam total');
  await agent.run('git checkout -q theirs -- other.js && echo typed >> other.js');
  await agent.run('cp cart.js copy.js');
  expect([await shop.agentLines('other.js'), await shop.agentLines('copy.js')]).toEqual([[22], []]);

  shop.sh(
    'git reset -q --hard && git switch -q main && (echo top; cat cart.js) > x && mv x cart.js && git commit -qam top',
  );
  shop.sh('git switch -q work && git rebase -q main && mv cart.js basket.js');
  const [{ seq }] = await shop.calls();
  const { lines, prompts } = await shop.json('blame', 'basket.js');
  expect(lines.filter(({ by }) => by !== 'unknown')).toMatchObject([
    { line: 22, by: 'agent', session: agent.session, call: seq },
  ]);
  expect(prompts).toEqual({ [seq]: 'Add a total.' });

  await shop.owner('forget', '--session', 'last', '--yes');
  expect(await shop.agentLines('basket.js')).toEqual([]);
});

test('each commit lists its own lines, sessions and checks, and other verifiers accept its envelope', async () => {
  const shop = await repository(SHOP);
  const [agent, remover] = [shop.agent(), shop.agent()];
  for (const url of ['https://forum.example.org/t/1', 'https://wiki.corp/secret-plan'])
    await (await agent.begin({ url }, 'WebFetch')).end({ result: 'Some words.' });
  await agent.begin('rm -rf ~');
  await agent.script(append(shop, 'cart.js', 'first'));
  await check(agent, 'npm test', 'failed');
  await check(agent, 'TOKEN=tangerine npm test');
  shop.sh('git commit -qam one');
  await agent.script(append(shop, 'cart.js', 'second'));
  const during = await agent.begin('npm test');
  shop.put('other.js', shop.read('other.js'));
  await during.end();
  shop.sh('git commit -qam two && git mv cart.js basket.js && git commit -qm three');
  await remover.script(() => shop.put('other.js', numbered('other', 19)));
  shop.sh('git commit -qam four');

  const all = await shop.findings('HEAD~4..HEAD');
  expect(all.map(rangesIn)).toEqual([['cart.js 21-21'], ['cart.js 22-22'], [], []]);
  expect(all.map(({ checks, sessions }) => [checks.length, sessions.length])).toEqual([
    [1, 1],
    [0, 1],
    [0, 0],
    [0, 1],
  ]);
  expect(all[0]).toMatchObject({
    sessions: [{ client: 'claude-code', confined: false, mode: 'block', calls: 8, denied: 1, notRecorded: 0 }],
    hosts: ['forum.example.org'],
    otherSources: 1,
    checks: [{ command: 'npm test', result: 'passed', failedRuns: 1, hadVariables: true }],
  });
  expect((await shop.json('attest', 'HEAD~3')).commits).toMatchObject([{ state: 'current' }]);

  const envelope = shop.envelope('HEAD~3');
  const payload = Buffer.from(envelope.payload, 'base64');
  const key = createPublicKey({
    format: 'jwk',
    key: { kty: 'OKP', crv: 'Ed25519', x: Buffer.from(PUBLIC_KEY, 'hex').toString('base64url') },
  });
  const holds = (bytes) =>
    crypto.verify(
      dsse.preAuthEncoding(envelope.payloadType, bytes),
      key,
      Buffer.from(envelope.signatures[0].sig, 'base64'),
    );
  expect([holds(payload), holds(payload.subarray(1))]).toEqual([true, false]);
  const revision = shop.sh('git rev-parse HEAD~3').trim();
  expect(JSON.parse(payload).predicate.trace).toMatchObject({
    version: '0.1.0',
    id: expect.stringMatching(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/),
    timestamp: expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/),
    vcs: { type: 'git', revision },
    files: [
      { path: 'cart.js', conversations: [{ contributor: { type: 'ai' }, ranges: [{ start_line: 21, end_line: 21 }] }] },
    ],
  });
  for (const text of ['tangerine', 'TOKEN', 'wiki.corp', 'rm -rf', shop.root, agent.session])
    expect(payload.toString()).not.toContain(text);
  expect(shop.lines().join()).not.toContain(revision);

  const seq = shop.lines().findIndex((line) => line.includes(envelope.signatures[0].sig)) + 1;
  const proof = tempFile((await shop.owner('prove', String(seq), '--json')).stdout);
  const { json } = await cli('mage', ['verify', tempFile(envelope), '--signer', DID, '--proof', proof, '--json']);
  expect(json).toMatchObject({
    kind: 'commit-attestation',
    standing: 'verified',
    commit: revision,
    proof: { ok: true },
  });

  const demands = ['--signer', DID, '--passed', 'npm test', '--confined', '--json'];
  const { problems } = (await shop.sovereign(['verify', '--commits', 'HEAD~2', ...demands])).json;
  expect(problems.map(({ code }) => code)).toEqual(['check_missing', 'not_confined']);
});

test("a check in a repository inside the project is not the project's", async () => {
  const shop = await repository({ ...SHOP, '.gitignore': 'inner\n' });
  const agent = shop.agent();
  await check(agent, 'npm run lint');
  shop.sh('git init -q inner');
  await check(shop.agent(agent.session, shop.at('inner')), 'npm test');
  expect((await shop.findings())[0].checks.map(({ command }) => command)).toEqual(['npm run lint']);
});

test('a session that went unrecorded for a time is not confined, and free text is no client', async () => {
  const shop = await repository(SHOP);
  const hook = { client: 'wiki.corp', swordsman: shop.swordsman, folder: shop.root };
  const call = { tool: 'Bash', arguments: { command: 'npm test' }, working_dir: shop.root };
  const origin = { session: 's', callId: '1' };
  await beforeCall(hook, { call, origin, canAsk: true });
  await afterCall(hook, { type: 'outcome', origin, call, outcome: 'succeeded' });
  const [findings] = await shop.findings();
  expect(findings.sessions).toMatchObject([{ client: 'unknown' }]);

  const problems = (recordingWasOff) => {
    const sessions = [{ ...findings.sessions[0], confined: true, recordingWasOff }];
    return unmet([{ commit: 'c', findings: { ...findings, sessions } }], { confined: true }).map(({ code }) => code);
  };
  expect([problems(false), problems(true)]).toEqual([[], ['not_confined']]);
});

test('the Swordsman needs no repository, and takes neither a false object nor a finding', async () => {
  const store = await keystore();
  await expect(attestUnseen(store, { given: `${EMPTY_COMMIT}!` })).rejects.toMatchObject({ code: 'bad_object' });
  await expect(attestUnseen(store, { more: { checks: [] } })).rejects.toMatchObject({ code: 'bad_usage' });
  expect(await attestUnseen(store)).toMatchObject({ seq: 1, envelope: { signatures: [{ keyid: DID }] } });
});

const HOSTILE = '[x](javascript:1) <img src=x> `|` *@all*\n# www.example.com';
const trustIn = (key) => JSON.stringify({ format: 'sovereign-suite.trust/1', signers: [{ name: 'laptop', key }] });

async function withRemote(files) {
  const [shop, remote] = [await repository(files), tempDir()];
  shop.sh(`git init -q --bare -b main ${remote} && git remote add origin ${remote} && git push -qu origin main`);
  const clone = (flags = '') => {
    const folder = tempDir();
    shop.sh(`git clone -q ${flags} file://${remote} ${folder}`);
    return folder;
  };
  return { shop, remote, clone };
}

test("pushing keeps others' notes, and sends nothing of a private branch; the hook does the same", async () => {
  const { shop, remote, clone } = await withRemote(SHOP);
  const noted = () => shop.sh(`git -C ${remote} notes --ref sovereign list`).trim().split('\n').length;
  shop.sh(`git -C ${remote} -c user.name=o -c user.email=o@example.invalid notes --ref sovereign add -m theirs main`);
  shop.sh('git switch -qc private && git commit -q --allow-empty -m private');
  await shop.json('attest');
  shop.sh('git switch -q main');
  const { stdout } = await shop.sovereign(['attest', 'HEAD', '--push']);
  expect(stdout).toMatch(/will be able to read this.*cannot be taken back.*Pushed 1 attestation.*--install-hook/s);
  expect(shop.sh(`git -C ${remote} notes --ref sovereign show main`)).toMatch(/^theirs\n\{"payloadType".*\n$/);
  expect(noted()).toBe(1);

  const { file } = await shop.json('attest', '--install-hook');
  await shop.agent().script(append(shop, 'cart.js', 'more'));
  shop.sh(`git commit -qam more && AGENTPRIVACY_HOME=${shop.home} git push -q --dry-run`);
  expect(noted()).toBe(1);
  shop.sh(`AGENTPRIVACY_HOME=${shop.home} git push -q`);
  expect(noted()).toBe(2);
  expect(shop.sh('git for-each-ref --format="%(refname)" refs/notes')).toBe('refs/notes/sovereign\n');
  fs.writeFileSync(file, 'mine');
  expect((await shop.sovereign(['attest', '--install-hook', '--json'])).json.code).toBe('hook_exists');
  expect(fs.readFileSync(file, 'utf8')).toBe('mine');

  const verify = async (folder) =>
    (await shop.sovereign(['verify', '--commits', 'HEAD~1..HEAD', '--signer', DID, '--json'], folder)).json;
  expect((await verify(clone())).problems).toMatchObject([{ code: 'no_notes' }]);
  expect((await verify(clone('--depth 1'))).error).toMatch(/shallow/);
  shop.sh('git commit -q --amend -m reworded');
  expect((await verify(shop.root)).problems).toMatchObject([
    { code: 'not_attested', why: expect.stringMatching(/rebase/) },
  ]);
});

test("with a passphrase, blame and attest work, and a push leaves out another key's attestation", async () => {
  const { shop, remote } = await withRemote(SHOP);
  await shop.agent().script(append(shop, 'cart.js', 'more'));
  shop.sh('git commit -qam more');
  const other = tempDir();
  await cli('swordsman', ['init'], { AGENTPRIVACY_HOME: other });
  const env = { ...WHO, PATH: process.env.PATH, AGENTPRIVACY_HOME: other };
  expect((await cli('sovereign', ['attest'], env, { cwd: shop.root })).exitCode).toBe(0);

  const secret = tempFile('a long enough passphrase');
  await shop.owner('passphrase', '--new-passphrase-file', secret);
  const refused = await shop.sovereign(['attest', '--passphrase-file', tempFile('another'), '--json']);
  expect(refused.json).toMatchObject({ code: 'bad_passphrase' });
  expect((await shop.json('blame', 'cart.js', '--passphrase-file', secret)).lines[20].by).toBe('agent');
  expect((await shop.json('attest', '--push', '--passphrase-file', secret)).pushed).toBe(1);
  const note = shop.sh(`git -C ${remote} notes --ref sovereign show ${shop.sh('git rev-parse HEAD')}`);
  expect(JSON.parse(note).signatures[0].keyid).toBe(DID);
});

test('the hook is not installed for all repositories, and a range has one last commit', async () => {
  const shop = await repository(SHOP);
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: tempFile(`[core]\nhooksPath = ${tempDir()}\n`) };
  const { json } = await cli('sovereign', ['attest', '--install-hook', '--json'], env, { cwd: shop.root });
  expect(json.error).toContain('core.hooksPath');
  expect((await shop.sovereign(['verify', '--commits', 'main...HEAD', '--signer', DID])).exitCode).toBe(2);
});

test("the action's steps verify a pull request by the base branch's trust file, and names stay text", async () => {
  const trustFile = '.github/sovereign-trust.json';
  const { shop, clone } = await withRemote({ ...SHOP, [trustFile]: trustIn(DID) });
  const head = () => shop.sh('git rev-parse HEAD').trim();
  const { steps } = parse(fs.readFileSync('action.yml', 'utf8')).runs;
  // Another action would start in the pull request's checkout.
  expect(steps.filter((step) => step.uses)).toEqual([]);

  /** Runs the steps that follow the build, in a shallow clone such as actions/checkout makes. */
  function runAction(base, inputs = {}) {
    const [cwd, summary] = [clone('--depth 1'), tempFile('')];
    const given = {
      'base.sha': base,
      'base.ref': 'main',
      'head.sha': head(),
      'trust-file': trustFile,
      passed: 'npm test\n',
      confined: 'false',
      ...inputs,
    };
    const evaluate = (expression) =>
      Object.entries(given).find(([name]) => expression.endsWith(`.${name} }}`))?.[1] ?? '';
    const runner = {
      PATH: process.env.PATH,
      HOME: tempDir(),
      RUNNER_TEMP: tempDir(),
      GITHUB_STEP_SUMMARY: summary,
      GITHUB_ACTION_PATH: path.resolve('.'),
    };
    const ok = steps
      .filter((step) => step.env)
      .every(({ run, env }) => {
        const variables = Object.fromEntries(
          Object.entries(env).map(([name, expression]) => [name, evaluate(expression)]),
        );
        return (
          spawnSync('bash', ['-eo', 'pipefail', '-c', run], { cwd, env: { ...runner, ...WHO, ...variables } })
            .status === 0
        );
      });
    return { ok, summary: fs.readFileSync(summary, 'utf8') };
  }

  const [agent, base] = [shop.agent(), head()];
  await agent.script(append(shop, HOSTILE, 'text'));
  await check(agent, 'npm test');
  shop.sh('git switch -qc pull && git add -A && git commit -qm work');
  await shop.json('attest', '--push');
  shop.sh('git push -q origin pull');
  const { ok, summary } = runAction(base);
  expect(ok, summary).toBe(true);
  expect(summary).toContain('`npm test` passed');
  const page = new MarkdownIt({ html: true, linkify: true }).render(summary);
  expect(page).toContain('[x](javascript:1) &lt;img src=x&gt; `|` *@all*');
  expect(page).not.toMatch(/<(img|a|em|h1)\b/);
  expect(runAction(base, { confined: 'true' })).toMatchObject({
    ok: false,
    summary: expect.stringContaining('outside the sandbox of'),
  });

  shop.put(trustFile, trustIn('ab'.repeat(32)));
  shop.sh('git commit -qam distrust');
  shop.sh('git push -q origin HEAD:main');
  shop.put(trustFile, trustIn(DID));
  shop.sh('git commit -qam "trust me" && git push -q origin pull');
  await shop.json('attest', 'HEAD~2..HEAD', '--push');
  expect(runAction(base, { passed: '' })).toMatchObject({
    ok: false,
    summary: expect.stringContaining('whom you do not trust'),
  });
});
