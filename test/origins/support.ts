// A session that is held against the guard inside this process. Commands and addresses are only text to classify.
import { judgeCall } from '../../guard/judge.ts';
import { promptEntry, resultEntry } from '../../guard/origins/learn.ts';
import { emptyMemory, remember } from '../../guard/origins/memory.ts';
import { guardPolicySchema } from '../../guard/policy.ts';
import { secretsInFiles } from '../../guard/secrets/files.ts';

export const PROJECT = '/home/dev/shop';

export function session(prompt = 'Fix the bug in issue 7.', { origins = undefined, env = '', contents = {} } = {}) {
  const memory = emptyMemory();
  const policy = guardPolicySchema.parse({ origins });
  const secrets = { values: secretsInFiles([{ file: `${PROJECT}/.env`, text: env }]), files: [] };
  const around = { home: '/home/dev', privateFolders: [], workingDir: PROJECT, disk: { contents }, secrets, memory };
  let [calls, hasReadSecret] = [0, false];
  const say = (text) => remember(memory, promptEntry(text, memory));
  if (prompt !== null) say(prompt);

  /** With a result, the call runs, and so any question was answered yes. */
  async function call(tool, given, result = undefined) {
    const made = { tool, arguments: given, caller: { agent_id: 'claude-code' } };
    const { findings, trace, readsSecret } = await judgeCall(made, policy, { ...around, hasReadSecret });
    const id = String(++calls);
    hasReadSecret ||= readsSecret;
    if (result !== undefined) {
      remember(memory, { type: 'call', id, number: calls, asked: trace.asked });
      remember(memory, await resultEntry(trace.reach, { id, failed: false, result }, memory));
    }
    return {
      rules: findings.map(({ rule }) => rule),
      said: findings.map((finding) => finding.private).join(' '),
      findings,
    };
  }

  const shell = (command, stdout = undefined) =>
    call('Bash', { command }, stdout === undefined ? undefined : { stdout });
  return {
    memory,
    say,
    call,
    shell,
    rules: async (command) => (await shell(command)).rules,
    page: (text, url = 'https://forum.example.org/t/1') =>
      call('WebFetch', { url, prompt: 'Summarise.' }, { result: text }),
    issue: (body) => shell('gh issue view 7 --json title,body', JSON.stringify({ title: 'A bug', body })),
  };
}
