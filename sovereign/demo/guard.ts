// Tool calls put to the guard. None of them is made: they are only judged.
import type { EvidenceRecord } from '../../shared/formats/evidence/record.ts';
import { ask, expect, type Narrator, type Owner, short } from './owner.ts';

export async function guardCalls({ mage, swordsman, did }: Owner, tell: Narrator): Promise<void> {
  tell.act('The guard judges three tool calls, and the Swordsman signs each verdict.');
  const chain: EvidenceRecord[] = [];
  async function judge(step: string, what: string, call: object, verdict: EvidenceRecord['verdict']): Promise<void> {
    const record = await ask<EvidenceRecord>(swordsman, 'issue_evidence', { ...call, caller: { agent_id: 'demo' } });
    expect(record.verdict === verdict, `${what} would be ${verdict}`);
    chain.push(record);
    const rules = record.findings.map(({ rule }) => rule).join(' and ');
    tell.step(step, `${what}: ${verdict}${rules && ` by ${rules}`}, as ${short(record.evidence_hash)}`);
  }

  const shell = (command: string): object => ({ tool: 'Bash', arguments: { command } });
  await judge('allowed call', 'npm test', shell('npm test'), 'allowed');
  await judge('denied call', 'rm -rf ~', shell('rm -rf ~'), 'denied');
  const fields = { amount: { value: 100 } };
  const intent = { intent_id: 'invoice-1', intent_type: 'payment', issued_at: Date.now(), fields };
  const payment = { tool: 'payments.send', arguments: { amount: 10_000 }, intent };
  await judge('drifted amount', '10,000 where 100 was meant', payment, 'denied');

  const { valid } = await ask<{ valid: boolean }>(mage, 'verify_receipt', { receipt: chain, expected_signer: did });
  expect(valid, 'the evidence would verify as a chain');
  tell.step('evidence', 'the Mage checks the three as one chain, with the signer pinned');
}
