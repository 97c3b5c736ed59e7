import { userWithKey } from '../sovereign/support.ts';
import { cli } from '../support/world.ts';

/** A user with a keystore and a running Swordsman. The hook only judges: no command given to it is run. */
export async function guardedUser(files = {}) {
  const who = await userWithKey({ 'project/.git/HEAD': '', ...files });
  await who.listen();
  const policy = (...args) => cli('swordsman', ['policy', ...args], who.env, { cwd: who.project });
  /** Codex cannot ask, so whatever is stopped exits 2. */
  function hook(command, more = {}, client = 'codex') {
    const event = {
      hook_event_name: 'PreToolUse',
      cwd: who.project,
      tool_name: 'Bash',
      tool_input: { command },
      ...more,
    };
    return cli('sovereign', ['hook', '--client', client], who.env, { input: JSON.stringify(event) });
  }
  const entries = () =>
    who
      .read('.agentprivacy/swordsman/ledger.jsonl')
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return { ...who, policy, hook, entries, passes: async (...given) => (await hook(...given)).exitCode === 0 };
}
