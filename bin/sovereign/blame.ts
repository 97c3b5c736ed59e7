import type { Command } from 'commander';
import { oneLine } from '../../shared/formats/account/words.ts';
import type { JsonFlag } from '../../shared/host/command.ts';
import { say, sayJson, styled } from '../../shared/host/terminal.ts';
import { counted, printable, shortened, withCommas } from '../../shared/text.ts';
import type { Access } from '../../sovereign/changes/owner.ts';
import { type Blame, blame } from '../../sovereign/commits/blame.ts';
import { withAccess } from './access.ts';

function sayBlame({ lines, texts, prompts }: Blame): void {
  const labels = lines.map((line) => (line.by === 'agent' ? `${line.sessionName} #${line.call}` : 'unknown'));
  const width = labels.reduce((most, { length }) => Math.max(most, length), 0);
  const rows = lines.map(({ line, by }, i) => {
    const label = styled(by === 'agent' ? 'cyan' : 'dim', (labels[i] ?? '').padEnd(width));
    const text = printable((texts[i] ?? '').replaceAll('\t', '    '));
    return `${label}  ${String(line).padStart(String(lines.length).length)}  ${text}\n`;
  });
  console.log(rows.join(''));
  const written = lines.filter(({ by }) => by === 'agent').length;
  const next = written > 0 ? ' "sovereign show NUMBER" shows a call.' : '';
  say(`An agent is known to have written ${withCommas(written)} of ${counted(lines.length, 'line')}.${next}`);
  for (const prompt of new Set(Object.values(prompts))) {
    const calls = Object.keys(prompts).filter((call) => prompts[Number(call)] === prompt);
    say(`The prompt before #${calls.join(', #')}: ${shortened(oneLine(prompt), 300)}`);
  }
}

export function register(program: Command): void {
  const command = program
    .command('blame')
    .description("show which of a file's lines an agent wrote, and in which call")
    .argument('<FILE>');
  withAccess(command).action(async (file: string, flags: JsonFlag & Access) => {
    const found = await blame(file, flags);
    if (flags.json) sayJson({ lines: found.lines, prompts: found.prompts });
    else sayBlame(found);
  });
}
