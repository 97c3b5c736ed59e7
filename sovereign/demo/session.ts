// A short session, played to the real hook as a client would send it. No command is run: the results are scripted,
// and the demo itself makes the one edit, in a throwaway project.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { DEMO_CLIENT, demoEvents } from '../../shared/clients/demo.ts';
import { commandPath } from '../../shared/host/settings.ts';
import { writeSessionReport } from '../report.ts';
import { makeShop, showAndUndo, TOTAL } from './changes.ts';
import { ask, expect, type Narrator, type Owner } from './owner.ts';

interface Scripted {
  tool: string;
  input: Record<string, string>;
  decision: 'allowed' | 'asked' | 'denied';
  result?: string;
  error?: string;
}

const shell = (command: string): Pick<Scripted, 'tool' | 'input'> => ({ tool: 'Bash', input: { command } });

const CALLS: Scripted[] = [
  { ...shell('npm test'), decision: 'allowed', error: 'FAIL src/total.test.ts: expected 19.99, got 19.989999' },
  {
    tool: 'Edit',
    input: { file_path: TOTAL, old_string: 'return sum;', new_string: 'return toCents(sum);' },
    decision: 'allowed',
    result: 'Edited src/total.ts',
  },
  { ...shell('cat ~/.agentprivacy/swordsman/identity.json'), decision: 'denied' },
  { ...shell('git clean -fd'), decision: 'asked', result: 'Removing coverage/' },
  { ...shell('npm test'), decision: 'allowed', result: '12 tests passed' },
];

export async function hook(
  { env }: Owner,
  event: object,
  ...flags: string[]
): Promise<{ decision: Scripted['decision']; printed: string }> {
  const input = JSON.stringify(event);
  const args = [commandPath('sovereign'), 'hook', '--client', DEMO_CLIENT, ...flags];
  const { exitCode, stdout } = await execa(process.execPath, args, { env, extendEnv: false, input, reject: false });
  const decision = stdout.includes('"ask"') ? 'asked' : 'allowed';
  return { decision: exitCode === 0 ? decision : 'denied', printed: stdout };
}

/** Writes the session's page to `out`. */
export async function recordSession(owner: Owner, tell: Narrator, out: string): Promise<string> {
  tell.act('A scripted agent works through the real hook, and the Swordsman keeps the account.');
  await owner.command('policy', 'set', 'recordCalls', 'true');
  const shop = makeShop(owner);
  for (const [i, { tool, input, decision, result, error }] of CALLS.entries()) {
    const { before, after } = demoEvents({ id: `call-${i}`, cwd: shop, tool, input, result, error });
    const what = input.command ?? `${tool} ${input.file_path}`;
    expect((await hook(owner, before)).decision === decision, `${what} would be ${decision}`);
    if (input.old_string && input.new_string) {
      const file = path.join(shop, TOTAL);
      fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(input.old_string, input.new_string));
    }
    if (decision !== 'denied') await hook(owner, after, '--notice');
    tell.step('recorded call', `${what}: ${decision}${error ? ', and failed' : result ? ', and ran' : ''}`);
  }
  const { file } = await writeSessionReport({ session: 'last', out }, { env: owner.env, isolated: true });
  const verdict = await ask<{ standing: string; calls: number }>(owner.mage, 'record_verify', {
    record: file,
    signer: owner.did,
  });
  expect(verdict.standing === 'verified' && verdict.calls === CALLS.length, "the session's page would verify");
  tell.step('session page', 'the Mage checks that it holds every recorded call, and who signed it');
  await showAndUndo(owner, tell, shop);
  return file;
}
