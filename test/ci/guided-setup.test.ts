// `sovereign setup` and `sovereign uninstall` in a real terminal. The only `sudo` here is a script that refuses.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { commandPath } from '../../shared/host/settings.ts';
import { shellWord } from '../../shared/text.ts';
import { user } from '../sovereign/support.ts';

/** Root is offered no system install, so root runs the commands as nobody. */
const asPerson = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

async function person(files) {
  const who = user({ ...files, 'bin/sudo': '#!/bin/sh\necho "$@" > "$HOME/sudo.txt"\nexit 1\n' });
  fs.chmodSync(who.at('bin/sudo'), 0o755);
  if (asPerson.uid) {
    fs.chmodSync(path.dirname(who.home), 0o711);
    await execa('chown', ['-R', '65534:65534', who.home]);
  }
  /** Types each answer once its question has appeared. */
  async function converse(args, dialogue) {
    const command = [process.execPath, commandPath('sovereign'), ...args].map(shellWord).join(' ');
    const env = { HOME: who.home, PATH: who.at('bin'), SHELL: '/bin/sh', NO_COLOR: '1' };
    const options = { env, extendEnv: false, cwd: who.project, reject: false, ...asPerson };
    const terminal = execa('/usr/bin/script', ['-qec', command, '/dev/null'], options);
    let unread = '';
    terminal.stdout.on('data', (chunk) => {
      unread += chunk;
      if (!dialogue[0]?.[0].test(unread)) return;
      unread = '';
      terminal.stdin.write(`${dialogue.shift()[1]}\n`);
    });
    const { exitCode, stdout } = await terminal;
    expect([exitCode, dialogue], stdout).toEqual([0, []]);
    return stdout;
  }
  return { ...who, converse };
}

test('a guard is the default, past sessions are replayed, and uninstall asks twice for the key', async () => {
  const call = { type: 'tool_use', id: '1', name: 'Bash', input: { command: 'cat ~/.ssh/id_rsa' } };
  const turn = {
    type: 'assistant',
    sessionId: 's',
    cwd: '/home/USER/shop',
    message: { role: 'assistant', content: [call] },
  };
  const who = await person({ '.claude/projects/shop/s.jsonl': `${JSON.stringify(turn)}\n`, '.cursor/mcp.json': '{}' });
  const said = await who.converse(
    ['setup'],
    [
      [/system install \(recommended\)\?/, 'n'],
      [/Type 1, 2 or 3/, ''],
      [/Of 1 call .*id_rsa.*Set up Claude Code, Cursor\?/s, 'n'],
      [/Set up Claude Code\?/, ''],
      [/Set up Cursor\?/, 'n'],
      [/Make one now/, 'n'],
    ],
  );
  expect(said).not.toContain('{');
  expect(who.json('.claude/settings.json').hooks).toHaveProperty('PreToolUse');
  expect(who.files().filter((file) => /^(sudo.txt|\.claude\.json|\.cursor\/hooks)/.test(file))).toEqual([]);
  expect(await who.converse([], [])).toMatch(/could read your key\. "sovereign setup" offers a system install/);

  await who.converse(
    ['uninstall', '--delete-key'],
    [
      [/Go on\?/, 'y'],
      [/Type "delete my key"/, 'y'],
    ],
  );
  expect(who.files().filter((file) => /settings|identity/.test(file))).toEqual([
    '.agentprivacy/swordsman/identity.json',
  ]);
  await who.converse(['uninstall', '--yes', '--delete-key'], [[/Type "delete my key"/, 'delete my key']]);
  expect(who.files()).not.toContain('.agentprivacy');
});

test('notes are baked, and a system install that fails falls back to the plain set-up', async () => {
  const who = await person({ 'my notes/harbour.md': '# Harbour\n\nBoats.', '.cursor/mcp.json': '{}' });
  await who.converse(
    ['setup'],
    [
      [/recommended/, ''],
      [/Type 1, 2 or 3/, '7'],
      [/Type 1, 2 or 3/, '2'],
      [/Which folder/, '~/nowhere'],
      [/Which folder/, "'~/my notes'"],
      [/Set up Cursor\?/, ''],
      [/goes on without it.*Make one now/s, ''],
    ],
  );
  const [name, bake] = [asPerson.uid ? 'nobody' : os.userInfo().username, who.at('.agentprivacy/notes')];
  expect(who.read('sudo.txt')).toBe(
    `${process.execPath} ${commandPath('sovereign')} system install --user ${name} --client cursor --bake ${bake} --yes\n`,
  );
  const { args, env } = who.json('.cursor/mcp.json').mcpServers.mage;
  expect([args.slice(1), env]).toEqual([['--toolsets', 'walk'], { AGENTPRIVACY_GUIDE_SITE: bake }]);
  expect(who.files()).toContain('.cursor/hooks.json');
});
