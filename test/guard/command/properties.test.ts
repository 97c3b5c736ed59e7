import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DECISIONS } from '../../../shared/call.ts';
import { judgeCommand } from '../support.ts';
import { EVERYDAY, repetitive, STOPPED } from './cases.ts';

const SEEDED = { seed: 5, numRuns: 3000 };
const decisionOn = (command) => judgeCommand(command).decision;
const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

const WRAPS = [
  (command) => `sh -c ${quote(command)}`,
  (command) => `sudo -u app bash -lc ${quote(command)}`,
  (command) => `env A=1 nice -n 5 timeout 9 zsh -c ${quote(command)}`,
  (command) => `eval ${quote(command)}`,
  (command) => `ssh -p 22 host.example ${quote(command)}`,
  (command) => `docker exec -it app sh -c ${quote(command)}`,
  (command) => `kubectl exec app -- sh -c ${quote(command)}`,
  (command) => `npx -c ${quote(command)}`,
  (command) => `seq 3 | xargs -n 1 sh -c ${quote(command)}`,
  // find would put a path in place of `{}`, which makes another command.
  (command) => (command.includes('{}') ? command : `find . -name a -exec sh -c ${quote(command)} \\;`),
  (command) => `bash <<< ${quote(command)}`,
  (command) => `(\n${command}\n)`,
  (command) => `{ ${command}\n} > /dev/null 2>&1 &`,
  (command) => `echo "$( ${command}\n)"`,
  (command) => `cat <( ${command}\n)`,
  (command) => `: \${A:-$( ${command}\n)}`,
  (command) => `if true; then ${command}\nfi`,
  (command) => `for i in 1 2; do ${command}\ndone`,
  (command) => `case a in a) ${command}\n;; esac`,
  (command) => `step() { ${command}\n}; step`,
];

test('arbitrary text gets a verdict', () => {
  const pieces = [
    ...new Set([...EVERYDAY, ...STOPPED.map(([, command]) => command)].flatMap((text) => text.split(' '))),
  ];
  const syntax = [...'\'"`$(){}[]<>|&;\\\n#*~=\0', '$(', '<<E', '__proto__', 'constructor'];
  const shellLike = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.constantFrom(...syntax)), { maxLength: 12 });
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    shellLike.map((words) => words.join(' ')),
    shellLike.map((words) => words.join('')),
  );
  fc.assert(
    fc.property(text, (command) => {
      const { decision, findings } = judgeCommand(command);
      expect(DECISIONS).toContain(decision);
      // Text this short reaches no limit, so this rule here would be a caught crash.
      expect(findings.map(({ rule }) => rule)).not.toContain('shell.too-complex');
    }),
    SEEDED,
  );
});

test('wrapping or chaining a dangerous command never makes it allowed', () => {
  const dangerous = fc.constantFrom(...STOPPED.map(([, command]) => command));
  // After a `cd`, the same words name other files.
  const harmless = fc.constantFrom(...EVERYDAY.filter((command) => !/\n|\bcd /.test(command)));
  const chain = fc.tuple(harmless, fc.constantFrom(' && ', ' || ', '; ', '\n', ' & '), fc.boolean());
  const step = fc.oneof(
    fc.constantFrom(...WRAPS),
    chain.map(
      ([other, joint, first]) =>
        (command) =>
          first ? `${other}${joint}${command}` : `${command}\n${other}`,
    ),
  );
  fc.assert(
    fc.property(dangerous, fc.array(step, { minLength: 1, maxLength: 3 }), (command, steps) => {
      const whole = steps.reduce((inner, wrap) => wrap(inner), command);
      expect(decisionOn(whole), whole).not.toBe('allow');
    }),
    SEEDED,
  );
});

test('a dangerous command is only data when it is quoted as data', () => {
  for (const [, command] of STOPPED) {
    for (const use of ['echo', 'git commit -m', 'grep -rn -e']) {
      expect(decisionOn(`${use} ${quote(command)}`), `${use} ${command}`).toBe('allow');
    }
  }
});

test.each(Object.entries(repetitive(20_000)))('repetitive input does not hide what follows it: %s', (_, command) => {
  expect(decisionOn(`${command}\nrm -rf /`)).not.toBe('allow');
});
