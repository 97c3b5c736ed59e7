import { expect, test } from 'vitest';
import { CALL_RULES, RELAXABLE_RULES } from '../../guard/call/rules.ts';
import { CONFIG_RULES } from '../../guard/config/audit.ts';
import { INTENT_FAULTS } from '../../guard/intent.ts';
import { PATCH_RULES } from '../../guard/patch/rules.ts';

function table(title, heads, rules, cellsOf) {
  const rows = Object.entries(rules).map(([id, rule]) => [`\`${id}\``, ...cellsOf(rule, id)]);
  return `## ${title}\n\n${[heads, heads.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |\n`).join('')}`;
}

test('the list of guard rules is current (npm run docs)', async () => {
  const page = [
    '---\nposture: 100010\n---\n\n# Guard rules\n',
    'Generated from the rule tables. [The guard](guard.md) says how they are applied. Shell commands have [their own](command-rules.md).\n',
    table(
      'Tool calls',
      ['Rule', 'Dimension', 'Action', 'In `call_rules`', 'Reason'],
      CALL_RULES,
      ([dimension, action, reason], id) => [dimension, action, RELAXABLE_RULES.includes(id) ? 'yes' : 'no', reason],
    ),
    table('Intents', ['Type', 'Reason'], INTENT_FAULTS, (reason) => [reason]),
    table('Patches', ['Rule', 'Severity', 'Reason'], PATCH_RULES, ({ severity, reason }) => [severity, reason]),
    table('Configs', ['Rule', 'Severity', 'Issue', 'Fix'], CONFIG_RULES, (cells) => cells),
  ];
  await expect(page.join('\n')).toMatchFileSnapshot('../../docs/guard-rules.md');
});
