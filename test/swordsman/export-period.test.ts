import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { verifyEvidenceChain } from '../../shared/index.ts';
import { exportEvidence } from '../../swordsman/owner/export-evidence.ts';
import { keystore, swordsmanOf } from '../support/keystore.ts';
import { tempDir } from '../support/world.ts';

test('an export has every record of its period, though the clock was once ahead', async () => {
  const store = await keystore();
  onTestFinished(() => vi.useRealTimers());
  for (const day of ['2026-01-01', '2030-01-01', '2026-01-02', '2026-02-01']) {
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(day) });
    await swordsmanOf(store)('issue_evidence', { tool: 'read', caller: { agent_id: 'a' } });
  }
  const { files } = exportEvidence(store.files, `${tempDir()}/e.json`, { until: Date.parse('2026-01-15') });
  expect(verifyEvidenceChain(JSON.parse(fs.readFileSync(files[0], 'utf8')))).toMatchObject({ ok: true, records: 3 });
});
