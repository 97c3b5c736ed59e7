import { expect, test } from 'vitest';
import { baked } from '../bake/support.ts';
import { keystore, swordsmanOf } from '../support/keystore.ts';
import { didOfOwner } from './support.ts';

const PLAN = 'We will rebuild the harbour wall before the winter storms.';

async function ownerOf(n, notes) {
  const { env } = await keystore({ trustedCounterparts: [1, 2].map(didOfOwner) }, `0${n}`.repeat(32));
  const { out, guide } = baked(notes);
  const call = swordsmanOf({ env: { ...env, AGENTPRIVACY_GUIDE_SITE: out } });
  await call('key_sign', { walk: guide.pages.map(({ slug }) => slug) });
  return call;
}

test('matched by content, namesakes differ, and a link or a name makes no difference', async () => {
  const a = await ownerOf(1, {
    'Meeting.md': 'Budget.',
    'Plan.md': PLAN,
    'Tide.md': 'High water.',
    'Same.md': `${PLAN} [[x]] Yes.`,
  });
  const b = await ownerOf(2, {
    'Meeting.md': 'Dentist.',
    'Plan.md': `${PLAN} [[More]]`,
    'Sea.md': 'High [[water]].',
    'Same.md': `${PLAN} [[x]] Yes.`,
  });
  const offer = await a('psi_blind', { counterpart: didOfOwner(2), match: 'content' });
  const ofA = await a('psi_unblind', { message: (await b('psi_blind', { offer: offer.path })).path });
  const ofB = await b('psi_unblind', { message: ofA.path });
  expect(ofA.pages.map(({ slug }) => slug)).toEqual(['plan', 'same', 'tide']);
  expect(ofB.pages.map(({ slug }) => slug)).toEqual(['plan', 'same', 'sea']);
  expect(ofA.intersection).toBe(ofB.intersection);
});
