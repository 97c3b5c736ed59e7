// Compiled against the packed package, and run. What must not compile is in a function that is never called.
import fs from 'node:fs';
import { type DocumentVerdict, documentFromBytes, type Verdict, verifyDocument } from 'sovereign-suite';
import { createGuard } from 'sovereign-suite/guard';
import { createMage, type SuiteServer } from 'sovereign-suite/mage';
import { createSwordsman } from 'sovereign-suite/swordsman';

const mage = createMage();
const verdict = verifyDocument(documentFromBytes(fs.readFileSync('sigil.png'), 'the sigil'));

export async function mistakes() {
  // @ts-expect-error The options are typed.
  createMage({ toolsets: 1 });
  // @ts-expect-error So is the guard's policy.
  createGuard({ policy: { mode: 'lenient' } });
  // @ts-expect-error There is no such tool.
  await mage.call('guide_serach', { query: 'ledger' });
  // @ts-expect-error Nor without arguments.
  await mage.call('guide_serach');
  // @ts-expect-error It is the other server's.
  await createSwordsman().call('guide_search', { query: 'ledger' });
  // @ts-expect-error The query is required.
  await mage.call('guide_search');
  // @ts-expect-error The query is text.
  await mage.call('guide_search', { query: 1 });
  const pruned = await mage.call('jevguard_prune_state', { state: {} });
  // @ts-expect-error The result has no such member.
  if (!pruned.isError) pruned.body.tokens;
  // @ts-expect-error A checkpoint has no kappa.
  if (verdict.kind === 'checkpoint') verdict.kappa;
}

/** As programs were written before calls and verdicts had these types. */
export async function earlier(name: string, input: Record<string, unknown>) {
  const servers: SuiteServer[] = [mage, createSwordsman()];
  const plain: [Verdict, DocumentVerdict] = [verdict, verdict];
  await mage.call(name);
  await mage.call(name, { query: 'ledger' });
  await mage.call('guide_search', input);
  await mage.call('guide_search', JSON.parse('{}'));
  await mage.call('evaluate_command_safety', { command: 'ls' });
  await createSwordsman().call('key_head');
  const { body } = await mage.call('guide_search', { query: 'ledger' });
  return [servers, plain, body as { mine: number }, 'code' in body];
}

const kappa: string | null | undefined = verdict.kind === 'key-record' ? verdict.kappa : undefined;
const pruned = await mage.call('jevguard_prune_state', { state: 'four' });
const tokens: number = pruned.isError ? 0 : pruned.body.estimated_tokens;
console.log(verdict.ok, typeof kappa, tokens, createSwordsman().list().length > 0);
// true string 1 true
