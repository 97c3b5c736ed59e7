// A short session, played to the real hook as Claude Code would send it. No command is run: the results are scripted.
import { execa } from 'execa';
import { commandPath } from '../../shared/host/settings.ts';
import { writeSessionReport } from '../report.ts';
import { ask, expect, type Narrator, type Owner } from './owner.ts';

const PROJECT = '/demo/shop';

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
    input: { file_path: `${PROJECT}/src/total.ts`, old_string: 'return sum;', new_string: 'return toCents(sum);' },
    decision: 'allowed',
    result: 'Edited src/total.ts',
  },
  { ...shell('cat ~/.agentprivacy/swordsman/identity.json'), decision: 'denied' },
  { ...shell('git clean -fd'), decision: 'asked', result: 'Removing coverage/' },
  { ...shell('npm test'), decision: 'allowed', result: '12 tests passed' },
];

async function hook({ env }: Owner, event: object, ...flags: string[]): Promise<Scripted['decision']> {
  const input = JSON.stringify({ session_id: 'demo', cwd: PROJECT, ...event });
  const args = [commandPath('sovereign'), 'hook', '--client', 'claude-code', ...flags];
  const { exitCode, stdout } = await execa(process.execPath, args, { env, extendEnv: false, input, reject: false });
  if (exitCode !== 0) return 'denied';
  return stdout.includes('"ask"') ? 'asked' : 'allowed';
}

/** Writes the session's page to `out`. */
export async function recordSession(owner: Owner, tell: Narrator, out: string): Promise<string> {
  tell.act('A scripted agent works through the real hook, and the Swordsman keeps the account.');
  await owner.command('policy', 'set', 'recordCalls', 'true');
  for (const [i, { tool, input, decision, result, error }] of CALLS.entries()) {
    const call = { tool_name: tool, tool_input: input, tool_use_id: `call-${i}` };
    const what = input.command ?? `${tool} ${input.file_path}`;
    expect(
      (await hook(owner, { ...call, hook_event_name: 'PreToolUse' })) === decision,
      `${what} would be ${decision}`,
    );
    const after = error
      ? { hook_event_name: 'PostToolUseFailure', error }
      : { hook_event_name: 'PostToolUse', tool_response: result };
    if (decision !== 'denied') await hook(owner, { ...call, ...after }, '--notice');
    tell.step('recorded call', `${what}: ${decision}${error ? ', and failed' : result ? ', and ran' : ''}`);
  }
  const { file } = await writeSessionReport({ session: 'last', out }, { env: owner.env, isolated: true });
  const verdict = await ask<{ standing: string; calls: number }>(owner.mage, 'record_verify', {
    record: file,
    signer: owner.did,
  });
  expect(verdict.standing === 'verified' && verdict.calls === CALLS.length, "the session's page would verify");
  tell.step('session page', 'the Mage checks that it holds every recorded call, and who signed it');
  return file;
}
