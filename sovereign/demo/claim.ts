// A scored and signed claim, and what becomes of a score that is changed afterwards.
import type { NetworkReceipt } from '../../shared/formats/delta/network.ts';
import { DAY_MS } from '../../shared/formats/delta/primitives.ts';
import type { Verdict } from '../../shared/formats/verdict.ts';
import { quoted } from '../../shared/text.ts';
import { msToIso } from '../../shared/time.ts';
import { ask, expect, type Narrator, type Owner, refusal, short } from './owner.ts';

const CLAIM = 'The harbour wall is 80% rebuilt';

interface Scored {
  v_score: number;
  asOf: string;
  networkReceipt: NetworkReceipt;
  humanView: { headline: string };
}

const source = (name: string, snippet: string, daysAgo: number): object => ({
  url: `https://${name}.example.com/wall`,
  title: `The ${name}'s report`,
  snippet,
  publishedAt: msToIso(Date.now() - daysAgo * DAY_MS),
});

export async function scoreAndSign({ mage, swordsman, did }: Owner, tell: Narrator): Promise<void> {
  tell.act('The Mage scores a claim from three made-up sources, and the Swordsman scores it again.');
  const sources = [
    source('council', '80% done', 0),
    source('builder', '80% done', 2),
    source('surveyor', '78% done', 4),
  ];
  const scored = await ask<Scored>(mage, 'delta_score_claim', { claim: CLAIM, sources });
  tell.step('score', `${quoted(CLAIM)} scores ${scored.v_score}. ${scored.humanView.headline}`);

  const request = { claim: CLAIM, sources, asOf: scored.asOf };
  const { networkReceipt: receipt } = await ask<Scored>(swordsman, 'receipt_sign', request);
  expect(receipt.receiptHash === scored.networkReceipt.receiptHash, 'both servers would derive the same receipt');
  tell.step('sign receipt', `the same ${short(receipt.receiptHash)}`);

  const verifies = async (record: object): Promise<boolean> =>
    (await ask<Verdict>(mage, 'record_verify', { record, signer: did })).ok;
  const raised = { ...receipt, tags: receipt.tags?.with(0, 'vscore:100') };
  expect((await verifies(receipt)) && !(await verifies(raised)), 'only the signed score would verify');
  tell.step('verify receipt', 'it verifies, and a copy with its score raised to 100 does not');

  await refusal(swordsman, 'receipt_sign', { ...request, asOf: msToIso(Date.now() - DAY_MS) }, 'stale_request');
  tell.step('backdated score', 'it asks to be dated yesterday', 'stale_request');
}
