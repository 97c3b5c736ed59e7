// A real project, and the hook's steps and a Swordsman inside this process, joined by a real socket.

import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { CLIENT_NAMES } from '../../shared/formats/evidence/client-names.ts';
import { patchBytes, patchOf } from '../../sovereign/changes/patch.ts';
import { takeBack } from '../../sovereign/changes/undo.ts';
import { afterCall, beforeCall, onSession } from '../../sovereign/hook/steps.ts';
import { linkTo } from '../../sovereign/swordsman/link.ts';
import { createSwordsman } from '../../swordsman/index.ts';
import { callJson } from '../../swordsman/owner/account/calls.ts';
import { withAccount } from '../../swordsman/owner/account/read.ts';
import { listSessions } from '../../swordsman/owner/account/sessions.ts';
import { answerRequests } from '../../swordsman/owner/commands/changes.ts';
import { serveSocket } from '../../swordsman/serve/socket.ts';
import { gateOf, keystore } from '../support/keystore.ts';
import { recordedCalls } from '../support/recorded.ts';
import { cli, tempDir, tempTree } from '../support/world.ts';

export const numbered = (word, count = 20) => Array.from({ length: count }, (_, i) => `${word} ${i + 1}\n`).join('');

export const COMMIT = 'git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm work';

/** Each file's mode and bytes, and each link's target, by name. */
export function filesIn(root, folder = '') {
  return Object.assign(
    {},
    ...fs.readdirSync(path.join(root, folder), { withFileTypes: true }).map((entry) => {
      const [name, file] = [path.posix.join(folder, entry.name), path.join(root, folder, entry.name)];
      if (entry.isDirectory()) return entry.name === '.git' ? {} : filesIn(root, name);
      if (entry.isSymbolicLink()) return { [name]: `-> ${fs.readlinkSync(file)}` };
      return { [name]: `${(fs.statSync(file).mode & 0o777).toString(8)} ${fs.readFileSync(file, 'latin1')}` };
    }),
  );
}

export async function project(files, { git = true, policy = {} } = {}) {
  const store = await keystore({ recordCalls: true, recordPrompts: true, maxEvidencePerMinute: 1_000_000, ...policy });
  const [root, gate] = [tempTree(files), gateOf(store)];
  const socket = path.join(tempDir(), 's');
  const { server } = await serveSocket(createSwordsman({ env: { ...store.env, LOG_LEVEL: 'error' } }), socket, false);
  const swordsman = linkTo({ socket, home: store.home }, CLIENT_NAMES.hook);
  onTestFinished(() => {
    swordsman.close();
    server.close();
  });
  const env = { PATH: process.env.PATH, HOME: tempDir() };
  const sh = (command, input = '') => execFileSync('sh', ['-c', command], { cwd: root, env, input, encoding: 'utf8' });
  if (git) sh(`git init -q -b main && ${COMMIT}`);
  const at = (name) => path.join(root, name);
  const read = (name) => (fs.existsSync(at(name)) ? fs.readFileSync(at(name), 'utf8') : undefined);
  function put(name, content) {
    fs.mkdirSync(path.dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), content);
  }

  function agent(session = randomUUID(), folder = root) {
    const hook = { client: 'claude-code', swordsman, folder };
    /** The judgement, with a function that reports the call's end. */
    async function begin(command, tool = 'Bash') {
      const call = { tool, arguments: tool === 'Bash' ? { command } : command, working_dir: folder };
      const origin = { session, callId: randomUUID() };
      const judgement = await beforeCall(hook, { call, origin, canAsk: true });
      const end = (more = {}) => afterCall(hook, { type: 'outcome', origin, call, outcome: 'succeeded', ...more });
      return { ...judgement, end };
    }
    /** A script that the guard cannot see into, whose work `act` does. */
    async function script(act) {
      const { end } = await begin('./job');
      await act();
      await end();
    }
    async function run(command) {
      const { end } = await begin(command);
      sh(command);
      await end();
    }
    return { session, begin, script, run, tell: (notice) => onSession(hook, { origin: { session }, ...notice }) };
  }

  /** What `withSavedFiles` gives, without the second process. */
  function asker() {
    let value = '';
    const answers = answerRequests(gate, () => value);
    return async (request) => {
      value = JSON.stringify(request);
      return JSON.parse(JSON.stringify((await answers.next()).value));
    };
  }
  const reverse =
    (purpose) =>
    (choice = {}, ask = asker()) =>
      takeBack(ask, { project: root, purpose, ...choice }, async () => true);
  const calls = () => withAccount(gate, (account) => Array.from(recordedCalls(account), callJson));
  return {
    ...store,
    ...{ root, swordsman, sh, at, read, put, agent, asker, calls, undo: reverse('undo'), redo: reverse('redo') },
    changed: async () => (await calls()).map(({ changed }) => changed.map(({ change, path }) => `${change} ${path}`)),
    summary: () => withAccount(gate, (account) => listSessions(account, { limit: 1 })[0]),
    patch: async () => patchBytes(patchOf(await asker()({ project: root, purpose: 'diff' })).diffs),
    sovereign: (...args) => cli('sovereign', args, store.env, { cwd: root }),
  };
}
