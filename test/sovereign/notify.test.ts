// The notifier here is a stand-in on PATH, so nothing reaches a desktop.
import fs from 'node:fs';
import { expect, test, vi } from 'vitest';
import { notifierFor } from '../../sovereign/notify/desktop.ts';
import { cli } from '../support/world.ts';
import { userWithKey } from './support.ts';

const HOSTILE = '--icon=x <b>&\\074" & (do shell script "id")\n';

test("an agent's text is no option, markup, escape or script", () => {
  const blocked = { request: 'abc', client: 'codex', tool: HOSTILE, project: '/work/shop', reason: 'It deletes.' };
  const [, [flag, end, title, body, ...more]] = notifierFor('linux', blocked);
  expect([flag, end, more]).toEqual(['--app-name=sovereign', '--', []]);
  expect(body).toContain('--icon=x &lt;b&gt;&amp;\\\\074" &amp; (do shell script "id")\\\\u000a');

  const [program, words] = notifierFor('darwin', blocked);
  const harmless = notifierFor('darwin', { ...blocked, tool: 'Bash' })[1];
  expect([program, words.slice(0, -1), words.at(-2)]).toEqual(['/usr/bin/osascript', harmless.slice(0, -1), title]);
  expect(words.at(-1)).toMatch(/^Run "sovereign approve abc"/);
});

test.runIf(process.platform === 'linux')(
  'the hook notifies once, without waiting and without the arguments',
  async () => {
    // It stays until the test lets it go, so a hook that waited for it would never answer.
    const standIn = `#!/bin/sh
printf '%s\\n' "$@" >> "$HOME/notified"
while [ -e "$HOME/hold" ]; do /bin/sleep 0.1; done
`;
    const planted = '#!/bin/sh\necho planted >> "$HOME/notified"\n';
    const who = await userWithKey({
      'project/.git/HEAD': '',
      'project/bin/notify-send': planted,
      'bin/notify-send': standIn,
      hold: '',
    });
    for (const file of ['bin/notify-send', 'project/bin/notify-send']) fs.chmodSync(who.at(file), 0o755);
    await who.listen();
    function hook(command, SOVEREIGN_NOTIFY = '') {
      const event = {
        hook_event_name: 'PreToolUse',
        session_id: 's',
        cwd: who.project,
        tool_name: 'Bash',
        tool_input: { command },
      };
      const env = { ...who.env, PATH: `${who.at('project/bin')}:${who.at('bin')}`, SOVEREIGN_NOTIFY };
      return cli('sovereign', ['hook', '--client', 'codex'], env, { input: JSON.stringify(event) });
    }
    const exitCodes = [];
    for (const given of [['npm run db:reset', 'off'], ['git push -f origin walrus'], ['git push -f origin walrus']]) {
      exitCodes.push((await hook(...given)).exitCode);
    }
    expect(exitCodes).toEqual([2, 2, 2]);
    const [, { id }] = (await who.sovereign('approve', '--json')).json.requests;
    await vi.waitFor(() => expect(who.read('notified')).toContain(id), { timeout: 30_000 });
    fs.rmSync(who.at('hold'));
    expect(who.read('notified').trim().split('\n')).toEqual([
      '--app-name=sovereign',
      '--',
      'An agent is waiting for your approval',
      expect.stringContaining(`Run "sovereign approve ${id}". The guard stopped a Bash call by codex in project.`),
    ]);
    expect(who.read('notified')).not.toContain('walrus');
  },
);
