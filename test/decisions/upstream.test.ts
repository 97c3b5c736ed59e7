import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { answering, KEY, loggedIn, replying, standIn, URGENT } from './support.ts';

const MANUAL = { status: 'error', success: false, fallback_action: 'MANUAL_REVIEW_REQUIRED' };
const thrice = (handler) => [handler, handler, handler];

test('it sends exactly wire_payload, and a hit sends nothing', async () => {
  const { mage, requests } = await loggedIn();
  const questions = { team: { type: 'choice', options: ['billing', 'tech'] } };
  const live = await mage.ok('jevguard_evaluate', { state: { ticket: ' a  b ', note: null, nonce: 1 }, questions });
  expect(requests).toMatchObject([
    { method: 'POST', url: '/v1/systemone', headers: { authorization: `Bearer ${KEY}` } },
  ]);
  expect(requests[0].body).toEqual(live.wire_payload);
  expect(live.wire_payload.state).toEqual({ ticket: 'a b', nonce: 1 });
  expect(Object.keys(live.wire_payload.questions.team)).toEqual(['type', 'instructions', 'criteria']);
  expect(live).toMatchObject({
    engine: 'upstream',
    cached: false,
    answers: { team: { choice: 'billing', status: 'CONFIDENT' } },
    optimization: { injected_escapes: { team: 'UNRESOLVED_OR_OTHER' } },
    telemetry: { mode: 'live_evaluation', tokens_consumed: 42, tokens_saved: 0 },
  });

  const again = { state: { ticket: 'a b', nonce: 2 }, questions };
  const hit = await mage.ok('jevguard_evaluate', again);
  const telemetry = {
    mode: 'deterministic_cache_hit',
    tokens_consumed: 0,
    tokens_saved: hit.optimization.estimated_tokens,
  };
  expect(hit).toMatchObject({ cached: true, answers: live.answers, telemetry });
  expect((await mage.ok('jevguard_cache_fingerprint', again)).fingerprint).toBe(live.cache_fingerprint);
  expect(requests).toHaveLength(1);
});

test('each failure is the error payload, after the attempts that the contract gives it', async () => {
  const { mage, requests, script } = await loggedIn();
  const elsewhere = await standIn();
  const soon = { 'retry-after-ms': '1' };
  const detail = [{ loc: ['body', 'state'], msg: 'Too long', type: 'value_error' }];
  const huge = JSON.stringify({ answers: { urgent: { type: 'noul', noul: 1 } }, pad: ' '.repeat(2 ** 21) });
  const cases = [
    ['key_rejected', [replying(401, { error: `Bad key ${KEY}` })]],
    ['upstream_refused', [replying(422, { detail })], { message: expect.stringContaining('body.state: Too long') }],
    ['upstream_refused', [replying(400, { message: KEY.slice(2, 20) }, { 'x-typesafe-request-id': KEY })]],
    ['upstream_unavailable', thrice(replying(529, 'busy', soon)), { http_status: 529 }],
    ['upstream_unavailable', thrice(replying(408, {}, soon))],
    ['upstream_unavailable', [replying(429, {}, { 'retry-after': '45' })], { retryAfterMs: 45_000 }],
    ['upstream_unavailable', thrice((response) => response.destroy())],
    ['upstream_redirect', [replying(307, {}, { location: elsewhere.endpoint })], { error_type: 'PermissionError' }],
    ['bad_reply', [replying(200, huge)]],
    ['bad_reply', [(response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(huge))]],
    ['bad_reply', [replying(200, `<html>${KEY}`)]],
    ['bad_reply', [replying(200, { answers: [] })]],
    ['bad_reply', [replying(200, `{"answers":{"urgent":${'['.repeat(9999)}${']'.repeat(9999)}}}`)]],
    ['bad_reply', [replying(200, `{"answers":{"urgent":"${KEY.replaceAll('l', '\\u006c')}"}}`)]],
  ];
  for (const [code, handlers, members] of cases) {
    script.push(...handlers);
    const body = await mage.fails('jevguard_evaluate', URGENT);
    expect(body).toMatchObject({ ...MANUAL, code, error_type: 'RuntimeError', ...members });
    expect(requests.splice(0), code).toHaveLength(handlers.length);
  }
  expect(elsewhere.requests).toEqual([]);
  expect((await mage.ok('jevguard_evaluate', URGENT)).cached).toBe(false);
});

test('it waits as long as Retry-After says, and recovers from an overload', async () => {
  const { mage, requests, script } = await loggedIn();
  script.push(replying(429, {}, { 'retry-after': '1' }), replying(529));
  await mage.ok('jevguard_evaluate', URGENT);
  expect(requests).toHaveLength(3);
  expect(requests[1].at - requests[0].at).toBeGreaterThan(990);
});

test.each([
  ['before its headers', () => {}],
  ['within its body', (response) => response.writeHead(200).write('{')],
])('a reply that hangs %s meets the deadline', async (_, hang) => {
  const { mage, requests, script } = await loggedIn();
  await mage.ok('jevguard_evaluate', URGENT);
  script.push(hang);
  const body = await mage.fails('jevguard_evaluate', { ...URGENT, bypass_cache: 'yes', timeout: 0.1 });
  expect(body).toMatchObject({ ...MANUAL, error_type: 'TimeoutError' });
  expect(requests).toHaveLength(2);
});

test('a request that holds a secret, or is too large, is neither sent nor repeated', async () => {
  const { mage, requests } = await loggedIn();
  const secret = 'Zq81xTm4Rr07Lp2Vw9Kc';
  for (const change of [
    { state: `see ${KEY}` },
    { state: { deep: [`ghp_${secret}${secret}`] } },
    { state: { apiKey: secret } },
    { state: { password: `open ${secret}` } },
    { state: `curl -H 'Authorization: Bearer ${secret}'` },
    { questions: { q: { type: 'noul', instructions: `Is DB_PASSWORD=${secret} good?` } } },
  ]) {
    const body = await mage.fails('jevguard_evaluate', { ...URGENT, ...change });
    expect(body).toMatchObject({ code: 'secret_in_request', error_type: 'SecurityError', wire_payload: null });
    expect(JSON.stringify(body)).not.toContain(secret);
  }
  await mage.fails('evaluate_decision', { context: 'x', decision_question: `Use ${KEY}?`, options: [KEY] });
  expect((await mage.fails('jevguard_evaluate', { ...URGENT, state: 'x'.repeat(2 ** 20) })).code).toBe('too_large');
  expect(requests).toEqual([]);
  const questions = { topic: { type: 'choice', criteria: { password: 'Resetting one', token: 'Lost tokens' } } };
  await mage.ok('jevguard_evaluate', {
    state: { password: '<hidden>', note: 'Basic troubleshooting-steps' },
    questions,
  });
});

test('the limit of 120 a minute counts only calls that go upstream', async () => {
  const { mage, requests } = await loggedIn();
  const ask = (n) => ['jevguard_evaluate', { ...URGENT, state: { n } }];
  await Promise.all(Array.from({ length: 120 }, (_, n) => mage.ok(...ask(n))));
  expect(await mage.fails(...ask(120))).toMatchObject({ error_type: 'RateLimitError' });
  expect((await mage.ok(...ask(7))).cached).toBe(true);
  expect(requests).toHaveLength(120);
});

test("ambiguous answers, foreign picks and the caller's own answers are never cached", async () => {
  const { mage, requests, script } = await loggedIn();
  await mage.ok('jevguard_evaluate', { ...URGENT, answers: { urgent: { type: 'noul', noul: 1 } } });
  expect(requests).toEqual([]);
  script.push(answering({ urgent: { type: 'noul', noul: 0.5 } }));
  expect((await mage.ok('jevguard_evaluate', URGENT)).calibration.has_ambiguity).toBe(true);
  expect((await mage.ok('jevguard_evaluate', URGENT)).cached).toBe(false);

  const decision = { context: 'A small app', decision_question: 'Which store?', options: ['SQLite', 'Postgres'] };
  script.push(answering({ decision: { type: 'choice', choice: 'Redis', confidence: 1 } }));
  expect((await mage.ok('evaluate_decision', decision)).is_ambiguous).toBe(true);
  expect(await mage.ok('evaluate_decision', decision)).toMatchObject({ cached: false, selected_option: 'SQLite' });
});

test('bypass_cache skips the read, and still writes', async () => {
  const { mage, script } = await loggedIn();
  await mage.ok('jevguard_evaluate', URGENT);
  script.push(answering({ urgent: { type: 'noul', noul: 0.9 } }));
  await mage.ok('jevguard_evaluate', { ...URGENT, bypass_cache: true });
  expect(await mage.ok('jevguard_evaluate', URGENT)).toMatchObject({
    cached: true,
    answers: { urgent: { noul: 0.9 } },
  });
});

test('an option without a description is sent as null, under the fingerprint that JevGuard gives it', async () => {
  const { mage, requests } = await loggedIn();
  const asking = (billing) => ({ state: 'x', questions: { team: { type: 'choice', criteria: { billing } } } });
  const { cache_fingerprint } = await mage.ok('jevguard_evaluate', asking(null));
  expect(requests[0].body.questions.team.criteria.billing).toBeNull();
  for (const meaning of [null, 'None'])
    expect((await mage.ok('jevguard_cache_fingerprint', asking(meaning))).fingerprint).toBe(cache_fingerprint);
});

test('no more than 255 options are sent, counting the way out', async () => {
  const { mage, requests } = await loggedIn();
  const among = (length) => ({
    context: 'c',
    decision_question: 'q',
    options: Array.from({ length }, (_, i) => `o${i}`),
  });
  await mage.ok('jevguard_evaluate_decision', among(254));
  const { code, message } = await mage.fails('jevguard_evaluate_decision', among(255));
  expect([code, message]).toEqual(['bad_question', expect.stringContaining('at most 255')]);
  expect(requests.map(({ body }) => Object.keys(body.questions.decision.criteria).length)).toEqual([255]);
  const answers = { decision: { type: 'choice', choice: 'o1', confidence: 1 } };
  expect((await mage.ok('jevguard_evaluate_decision', { ...among(300), answers })).selected_option).toBe('o1');
});

test('a state that is too long for the model is called that, and is not repeated', async () => {
  const { mage, script } = await loggedIn();
  const reason = { error_type: 'max_tokens_exceeded' };
  for (const body of [{ detail: reason }, reason]) {
    script.push(replying(400, body));
    const error = await mage.fails('jevguard_evaluate', { ...URGENT, state: 'word '.repeat(43_000) });
    expect(error).toMatchObject({ ...MANUAL, code: 'upstream_refused', upstream_error: 'max_tokens_exceeded' });
    expect(JSON.stringify(error).length).toBeLessThan(1000);
  }
});
