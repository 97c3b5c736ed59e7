import { expect, test } from 'vitest';
import { decisionNamed, entryDecision, recordDecision } from '../../shared/formats/account/decision.ts';

const evidence = (members) => ({ evidence_type: 'ccs.tool_call.verification', ...members });

test.each([
  [evidence({ verdict: 'allowed' }), undefined, 'allow', 'allow'],
  [evidence({ verdict: 'allowed', approval: 'granted' }), undefined, 'allow', 'allow'],
  [evidence({ verdict: 'denied' }), undefined, 'deny', 'deny'],
  [evidence({ verdict: 'denied', approval: 'required' }), { asked: true }, 'ask', 'ask'],
  // The client had no way to ask.
  [evidence({ verdict: 'denied', approval: 'required' }), undefined, 'ask', 'deny'],
  // The owner's answer to a request is no call.
  [{ verdict: 'denied' }, undefined, undefined, undefined],
])('%j with the notes %j reads as %s alone, and as %s in the ledger', (record, notes, alone, entered) => {
  expect([recordDecision(record), entryDecision({ record, notes })]).toEqual([alone, entered]);
});

test('only the three stored words name a decision', () => {
  expect(['allowed', 'asked', 'denied', 'ask', 7].map(decisionNamed)).toEqual([
    'allow',
    'ask',
    'deny',
    undefined,
    undefined,
  ]);
});
