// What works with no account.
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { pythonJson } from '../../shared/decisions/python.ts';
import { normaliseQuestions } from '../../shared/decisions/questions.ts';
import { calibrateAnswers, fingerprintRequest, pruneState } from '../../shared/index.ts';
import { serve } from '../support/world.ts';
import { URGENT } from './support.ts';

let mage: Awaited<ReturnType<typeof serve>>;
beforeAll(async () => {
  mage = await serve('mage');
});

test('pruning marks a cycle, keeps a shared value, and refuses endless depth', () => {
  const shared = { n: 0 };
  const state = { a: shared, list: [shared], when: new Date(0), gone: Number.NaN };
  state.list.push(state);
  expect(pruneState(state)).toEqual({ a: shared, list: [shared, '<cyclic_ref>'], when: '1970-01-01T00:00:00.000Z' });
  expect(() => pruneState(JSON.parse(`${'['.repeat(65)}${']'.repeat(65)}`))).toThrow(/nesting/);
});

test('pruning twice changes nothing more, and never changes the fingerprint', () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), (state) => {
      const pruned = pruneState(state);
      expect(pruneState(pruned)).toEqual(pruned);
      expect(fingerprintRequest({ state: pruned })).toEqual(fingerprintRequest({ state }));
      expect(JSON.parse(pythonJson(state))).toEqual(JSON.parse(JSON.stringify(state)));
    }),
  );
});

test("the fingerprint is the hash of Python's JSON, with every member of the state", async () => {
  const state = JSON.parse('{"😀":2e-7,"～":"\\u001c a\\u0085b","__proto__":{"Span-ID":1},"2":0.5,"11":1e21}');
  const preimage =
    '{"endpoint":"https://api.typesafe.ai/v1/systemone","model":"m","questions":{},"runtime_version":"1.1.0",' +
    '"state":{"11":1e+21,"2":0.5,"__proto__":{},"\\uff5e":"a b","\\ud83d\\ude00":2e-07},"tenant_id":""}';
  const { fingerprint } = await mage.ok('jevguard_cache_fingerprint', { state, model: ' M ', questions: [7] });
  expect(fingerprint).toBe(createHash('sha256').update(preimage).digest('hex'));
});

test.each([
  [{}, true, true],
  [{}, false, false],
  [{ closed_world: true }, true, false],
  [{ closed_world: true, auto_inject_escapes: true }, true, true],
  [{ auto_inject_escape: false }, true, false],
  [{ options: ['a', ' N/A '] }, true, false],
])('a choice with %j and auto_inject_escapes %s gains the escape: %s', (members, inject, gains) => {
  const { questions } = normaliseQuestions([{ type: 'choice', options: ['a'], ...members }], inject);
  expect('UNRESOLVED_OR_OTHER' in questions.q_1.criteria).toBe(gains);
});

test.each([
  [
    { type: 'noul', noul: ' 0.09375 ' },
    { probability: 0.0938, boundary_distance: 0.4062, reasons: [] },
  ],
  [{ type: 'noul', noul: '0x1' }, { reasons: ['invalid_probability'] }],
  [{ type: 'noul', noul: true }, { probability: 1 }],
  [{ type: 'constructor' }, { reasons: ['unknown_question_type'] }],
  [{ type: 'choice', choice: 'a', confidence: 0.9, probabilities: [1] }, { reasons: ['invalid_probability'] }],
  [
    { type: 'score', confidence: 2, probabilities: { 0: 0.3, 1: 0.3, 2: 'x' } },
    {
      reasons: [
        'missing_score_value',
        'invalid_probability',
        'low_confidence',
        'invalid_probability_sum',
        'flat_distribution',
      ],
    },
  ],
])('%j is calibrated as %j', (answer, calibration) => {
  expect(calibrateAnswers({ answer }).answers.answer.calibration).toMatchObject(calibration);
});

test("the caller's answers are calibrated against the questions", async () => {
  const questions = { urgent: { type: 'noul' }, constructor: { type: 'noul' } };
  const answers = { urgent: { type: 'score', score: 1, confidence: 1 } };
  expect(await mage.ok('jevguard_evaluate', { state: 'x', questions, answers: JSON.stringify(answers) })).toMatchObject(
    {
      engine: 'host',
      cached: false,
      calibration: {
        ambiguous_questions: ['constructor', 'urgent'],
        reasons: [
          'missing_answer',
          'missing_answer: constructor',
          'question_type_mismatch',
          'question_type_mismatch: expected noul, got score',
        ],
      },
    },
  );
});

const DECISION = { context: ' A small app ', decision_question: 'Which?', options: [' SQLite ', '', 'Other'] };

test.each([
  ['SQLite', 'SQLite', false, false],
  ['Other', 'Other', false, false],
  ['neither', 'UNRESOLVED_OR_OTHER', true, false],
  ['Redis', 'Redis', false, true],
  [null, null, false, true],
])('the pick %s selects %s', async (choice, selected_option, is_escape_selected, is_ambiguous) => {
  const answers = { decision: { type: 'choice', choice, confidence: 0.8 } };
  const expected = { selected_option, is_escape_selected, is_ambiguous, confidence: 0.8, options: ['SQLite', 'Other'] };
  expect(await mage.ok('jevguard_evaluate_decision', { ...DECISION, answers })).toMatchObject(expected);
});

test('with no answers and no login, a person decides, and gets the prepared request', async () => {
  for (const [tool, input] of Object.entries({ jevguard_evaluate: URGENT, evaluate_decision: DECISION })) {
    expect(await mage.fails(tool, input)).toMatchObject({
      verdict: 'MANUAL_REVIEW_REQUIRED',
      error_type: 'ConfigurationError',
      cache_fingerprint: expect.stringMatching(/^[0-9a-f]{64}$/),
      wire_payload: { model: 'jev-latest' },
      optimization: { question_count: 1 },
    });
  }
});

test.each([
  ['jevguard_prune_state', {}],
  ['jevguard_prune_state', { state: 5 }],
  ['jevguard_calibrate', { answers: [] }],
  ['jevguard_calibrate', { answers: {}, min_top_prob: 2 }],
  ['jevguard_evaluate', { state: 'x', questions: {} }],
  ['jevguard_evaluate', { state: 'x', questions: { q: { type: 'score' } } }],
  ['jevguard_evaluate', { state: 'x', questions: [{ type: 'noul' }, { type: 'noul', name: ' q_1' }] }],
  ['jevguard_evaluate', { ...URGENT, endpoint: 'x' }],
  ['jevguard_evaluate', { ...URGENT, mock_answers: {} }, 'SecurityError'],
  ['evaluate_decision', { ...DECISION, options: [' '] }],
])('%s refuses %j', async (tool, input, error_type = 'ValueError') => {
  expect(await mage.fails(tool, input)).toMatchObject({ error_type, fallback_action: 'MANUAL_REVIEW_REQUIRED' });
});

test('just the tools that can reach the envoy declare openWorldHint', async () => {
  const { tools } = (await mage.request('tools/list')).result;
  const open = tools.filter(({ name, annotations }) => name.startsWith('jevguard') && annotations.openWorldHint);
  expect(open.map(({ name }) => name.replace('jevguard_', '')).sort()).toEqual([
    'evaluate',
    'evaluate_command_safety',
    'evaluate_decision',
    'verify_code_patch',
  ]);
});
