import { expect, test } from 'vitest';
import { FAMILIES } from '../../guard/command/rules/index.ts';

const HEAD = `---
posture: 100010
---
# Command rules

Every rule of the [command analyser](commands.md), by the id that findings and policies use. This page is generated
from the rule tables by \`npm run docs\`.

A pattern is a program, then subcommand words and flags. \`a|b\` is either, \`*\` is any text, \`...\` is any number of
words, \`$\` is no further word, and \`!x\` means without \`x\`. Code that reads paths, SQL, URLs and verbs raises rules
too, so a rule may cover more than its patterns, or have none.`;

function section([id, { action, fixed, reason, safer, commands }]) {
  const verdict = `**${action === 'deny' ? 'Denies' : 'Asks'}${fixed ? ', and cannot be relaxed' : ''}.**`;
  const patterns = commands ? `\n\n\`\`\`text\n${commands.map((row) => [row].flat()[0]).join('\n')}\n\`\`\`` : '';
  return `### \`${id}\`\n\n${verdict} ${reason}${safer ? `\n\nSafer: ${safer}` : ''}${patterns}`;
}

test('the list of command rules is current (npm run docs)', async () => {
  const families = Object.entries(FAMILIES).flatMap(([title, rules]) => [
    `## ${title}`,
    ...Object.entries(rules).map(section),
  ]);
  await expect(`${[HEAD, ...families].join('\n\n')}\n`).toMatchFileSnapshot('../../docs/command-rules.md');
});
