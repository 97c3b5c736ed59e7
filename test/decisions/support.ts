// A stand-in for TypeSafe's System One API, built from its published contract. It listens on loopback only.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { cli, serve, tempDir } from '../support/world.ts';

export const KEY = 'tsk-Quince4Walnut7Medlar2Sorrel9';

export const URGENT = { state: { ticket: 'card charged twice' }, questions: { urgent: { type: 'noul' } } };

function answerTo({ type, criteria }) {
  if (type === 'noul') return { type, noul: 0.05 };
  if (type === 'score') return { type, score: 0.1, confidence: 0.9, probabilities: { 0: 0.9, 1: 0.1 } };
  const labels = Object.keys(criteria);
  const probabilities = Object.fromEntries(labels.map((label, index) => [label, index === 0 ? 1 : 0]));
  return { type, choice: labels[0], confidence: 1, probabilities };
}

export const replying =
  (status, body = {}, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));

/** Confident answers that pick the first label, with some replaced. */
export const answering =
  (replaced = {}) =>
  (response, { model, questions }) => {
    const answers = Object.fromEntries(Object.entries(questions).map(([name, asked]) => [name, answerTo(asked)]));
    replying(200, { model, answers: { ...answers, ...replaced }, usage: { input_tokens: 42 } })(response);
  };

/** Each request takes the next handler from `script`, and is answered confidently once there is none. */
export async function standIn() {
  const [requests, script] = [[], []];
  const server = http.createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()));
    requests.push({ method: request.method, url: request.url, headers: request.headers, body, at: performance.now() });
    (script.shift() ?? answering())(response, body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { endpoint: `http://127.0.0.1:${server.address().port}/v1/systemone`, requests, script };
}

/** The only way that these tests give a Mage a key, so that no request can leave the machine. */
export async function logIn(env, { endpoint }, flags = [], key = KEY) {
  const args = ['envoy', 'login', '--json', '--endpoint', endpoint, ...flags];
  const { json } = await cli('sovereign', args, env, { input: `${key}\n` });
  expect(json.endpoint).toMatch(/^http:\/\/127\.0\.0\.1:/);
}

/** Every result and log line of this Mage is checked for the key. */
export async function watchedMage(env) {
  const mage = await serve('mage', { LOG_LEVEL: 'debug', VERBOSE_ERRORS: 'true', ...env });
  const piece = KEY.slice(4, 16);
  const watched = (call) => async (tool, input) => {
    const body = await call(tool, input);
    expect(JSON.stringify(body)).not.toContain(piece);
    return body;
  };
  onTestFinished(async () => {
    await mage.close();
    expect(mage.stderr()).not.toContain(piece);
  });
  return { ...mage, ok: watched(mage.ok), fails: watched(mage.fails) };
}

export async function loggedIn(flags = [], mageEnv = {}) {
  const env = { AGENTPRIVACY_HOME: tempDir() };
  const upstream = await standIn();
  await logIn(env, upstream, flags);
  const mage = await watchedMage({ ...env, ...mageEnv });
  return { ...upstream, env, mage, folder: path.join(env.AGENTPRIVACY_HOME, 'envoy') };
}

/** Running processes, from Linux's /proc. */
export function childrenOf(pid) {
  return fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
}
