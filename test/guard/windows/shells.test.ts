import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { guardPolicySchema } from '../../../guard/policy.ts';
import { METHODS, STATIC_METHODS } from '../../../guard/read/powershell/members.ts';
import { parsePowerShell } from '../../../guard/read/powershell/parse.ts';
import { shellsOf } from '../../../guard/read/shells.ts';
import { WINDOWS_RULES } from '../../../guard/read/windows/rules.ts';
import { judgeCommand, rulesIn } from '../support.ts';
import { EVERYDAY, PLACE, POWERSHELL, repetitive, STOPPED } from './cases.ts';

const rulesOf = (command, options = {}) => rulesIn(judgeCommand(command, { ...POWERSHELL, ...options }));
const SEEDED = { seed: 15, numRuns: 300 };

describe('PowerShell', () => {
  test.each(EVERYDAY)('passes %s', (command) => expect(rulesOf(command)).toEqual([]));
  test.each(STOPPED)('raises %s for %s', (rule, command) => expect(rulesOf(command)).toContain(rule));
  test.each(WINDOWS_RULES)('raises %s by %s', (rule, _, example) => expect(rulesOf(example)).toContain(rule));

  test('each method of the tables is found by its example', () => {
    for (const table of [METHODS, STATIC_METHODS])
      for (const row of table) expect(table.find(([names]) => names.test(row[1]))).toBe(row);
  });

  test('says where a rule applied', () => {
    expect(judgeCommand('gci\r\n  rm src -r', POWERSHELL).findings[0].at).toBe('line 2, column 3');
  });

  test("applies the owner's rules to a cmdlet under any alias", () => {
    const rules = { add: [{ id: 'web', program: 'Invoke-WebRequest', action: 'deny', reason: 'No.' }] };
    expect(rulesOf('iwr https://example.com', { policy: guardPolicySchema.parse({ command_rules: rules }) })).toEqual([
      'owner.web',
    ]);
  });
});

test("the policy's permissions stop a cmdlet, and allow nothing that a nested script does", () => {
  const permit = (action, command) => ({ policy: guardPolicySchema.parse({ permissions: [{ action, command }] }) });
  expect(rulesOf('gsv', permit('deny', 'Get-Service'))).toEqual(['policy.deny-command']);
  expect(rulesOf(`pwsh -c 'Remove-VM a'`, permit('allow', 'pwsh *'))).toEqual(['unknown.destructive']);
});

describe('the choice of shell', () => {
  const unix = { home: '/home/dev' };
  test.each([
    [{ ...unix, tool: 'Bash', client: 'codex' }, ['bash']],
    [{ ...unix, tool: 'PowerShell' }, ['powershell']],
    [{ ...unix, tool: 'exec_command', named: '/usr/bin/pwsh' }, ['powershell', 'bash']],
    [{ ...PLACE, tool: 'Bash', client: 'claude-code' }, ['bash']],
    [{ ...PLACE, tool: 'Bash', client: 'codex' }, ['powershell', 'bash', 'cmd']],
    [{ ...PLACE, tool: 'run_shell_command', named: 'cmd.exe' }, ['cmd', 'powershell', 'bash']],
  ])('%j is for %j', (clues, shells) => expect(shellsOf(clues)).toEqual(shells));

  const unknown = (command) => rulesOf(command, { shells: shellsOf(PLACE) });
  test('where it is not known, PowerShell passes as it would alone', () => {
    for (const command of EVERYDAY) expect([command, unknown(command)]).toEqual([command, []]);
  });
  test('where it is not known, what only another shell would do still counts', () => {
    expect(unknown('echo `git push --force`')).toContain('git.force-push');
    expect(unknown('r^d /s /q %USERPROFILE%')).toContain('files.wipe');
  });

  test('bash reads what it hands to another shell or to a program of Windows', () => {
    const command = `pwsh -c 'gci ~ -Recurse | gc'`;
    expect(rulesIn(judgeCommand(command, PLACE))).toEqual(['keystore.access']);
    expect(rulesIn(judgeCommand('taskkill //F //IM node.exe', PLACE))).toEqual(['system.kill']);
  });
});

describe('properties', () => {
  const pieces =
    `( ) { } [ ] @( @{ $( $a " ' @' '@ \` | & && ; , . :: = -f -r + 1 if else foreach in function switch class
    param gci rm iex cmd /c % > <# #> ^ for do`.split(/\s+/);
  const soup = fc.array(fc.constantFrom(...pieces, ' ', ' ', '\n'), { maxLength: 30 }).map((all) => all.join(''));

  test('any short text is parsed or refused, and is judged without a fault of ours', () => {
    const holds = (text) => {
      expect(parsePowerShell(text).faultAt ?? 0).toBeLessThanOrEqual(text.length + 1);
      for (const shell of ['powershell', 'cmd'])
        expect(rulesOf(text, { shells: [shell] })).not.toContain('shell.too-complex');
    };
    fc.assert(fc.property(soup, holds), { ...SEEDED, numRuns: 600 });
  });

  test('no nesting or letter case hides a danger', () => {
    const quoted = (code) => `'${code.replaceAll("'", "''")}'`;
    const wrapper = fc.constantFrom(
      (code) => `if ($a) { ${code} }`,
      (code) => `try { 1 } finally { ${code} }`,
      (code) => `1..2 | % { ${code} }`,
      (code) => `$x = @{ a = $(${code}) }`,
      (code) => `"$(${code})"`,
      (code) => `& { ${code} }`,
      (code) => `iex ${quoted(code)}`,
      (code) => `pwsh -c ${quoted(code)}`,
      (code) => code.toUpperCase(),
    );
    const holds = (wrappers) => {
      expect(rulesOf(wrappers.reduce((code, wrap) => wrap(code), 'Remove-Item src -Recurse'))).toContain(
        'files.delete',
      );
    };
    fc.assert(fc.property(fc.array(wrapper, { maxLength: 5 }), holds), SEEDED);
  });

  test.each(Object.entries(repetitive(12_000)))('comes to an end on repeated %s', (_, script) => {
    expect(judgeCommand(`rm src -r\n${script}`, POWERSHELL).decision).not.toBe('allow');
  });
});
