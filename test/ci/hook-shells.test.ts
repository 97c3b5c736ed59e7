// The hook's line in the shells that clients run it in. It needs zsh and fish on the PATH, and the PowerShell that PWSH names.
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { codex } from '../../shared/clients/codex.ts';
import { cursor } from '../../shared/clients/cursor.ts';
import { tempFile, tempTree } from '../support/world.ts';

const { PWSH } = process.env;

describe.each([
  ['Codex', codex, 'linux', ['zsh', '-c']],
  ['Codex', codex, 'linux', ['fish', '-c']],
  ...(PWSH ? [['Cursor', cursor, 'win32', [PWSH, '-NoProfile', '-Command']]] : []),
])("%s's line", (_, { hook }, platform, [shell, ...flags]) => {
  test.each([
    [process.execPath, 'process.exit(0)', 0, /^$/],
    [process.execPath, 'console.error("No."); process.exit(2)', 2, /^No\.$/],
    [process.execPath, 'process.kill(process.pid, "SIGKILL")', 2, /hook was killed/],
    ['/gone/node', '', 2, /^[^\n]*remove its hooks from \/h\/hooks.json\.$/],
  ])(`in ${shell}: %s %s`, async (node, code, exitCode, reason) => {
    const { command } = hook.settings.launch([node, tempFile(code, "it's a hook.js")], platform, '/h/hooks.json');
    const ended = await execa(shell, [...flags, command], {
      reject: false,
      env: { HOME: tempTree({}), POWERSHELL_TELEMETRY_OPTOUT: '1' },
    });
    expect([ended.exitCode, ended.stderr]).toEqual([exitCode, expect.stringMatching(reason)]);
  });
});
