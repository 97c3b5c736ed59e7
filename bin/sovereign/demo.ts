import type { Command } from 'commander';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { commandPath } from '../../shared/host/settings.ts';
import { say, sayFields, styled } from '../../shared/host/terminal.ts';
import { printable, shellWord } from '../../shared/text.ts';
import { type DemoOptions, type DemoResult, runDemo } from '../../sovereign/demo/demo.ts';
import type { Narrator } from '../../sovereign/demo/owner.ts';

const STEP_WIDTH = 18;

const ALOUD: Narrator = {
  act: (title) => console.log(`\n${styled('bold', title)}`),
  step(step, detail, refused) {
    const outcome = refused ? `${styled('yellow', `refused: ${refused}`)}\n${' '.repeat(STEP_WIDTH + 5)}` : '';
    console.log(`  ${styled('green', '✓')} ${step.padEnd(STEP_WIDTH)} ${outcome}${printable(detail)}`);
  },
};

function sayResult({ sigil, did, page }: DemoResult): void {
  say('');
  const check = `node ${shellWord(commandPath('mage'))} verify ${shellWord(page ?? sigil ?? '')} --signer ${did}`;
  if (sigil) sayFields({ 'Open in a browser': page, 'Sealed sigil': sigil, 'Signed by': did, 'Check it': check });
  else say('Nothing was signed. Leave out --no-sign to see the Swordsman at work.');
}

async function demo(flags: DemoOptions & JsonFlag): Promise<void> {
  report(flags, await runDemo(flags, flags.json ? undefined : ALOUD), sayResult);
}

export function register(program: Command): void {
  program
    .command('demo')
    .description('run both servers with a throwaway key: calls guarded, quotes checked, and forgeries refused')
    .option('--sign', 'sign, seal and verify (the default)')
    .option('--no-sign', 'stop before signing')
    .option('--meet', 'instead, two owners find what they share, sign a relationship and pass a sealed key')
    .option('--query <TEXT>', 'what to search the bake for', 'swordsman')
    .option('--out <DIR>', "where to leave the sealed PNG and the session's page (default: a new temporary folder)")
    .option(...JSON_FLAG)
    .action(demo);
}
