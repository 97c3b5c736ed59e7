import { type Command, Help } from 'commander';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { commandPath } from '../../shared/host/settings.ts';
import { say, sayFields, styled } from '../../shared/host/terminal.ts';
import { printable, shellWord } from '../../shared/text.ts';
import { type DemoOptions, type DemoResult, runDemo } from '../../sovereign/demo/demo.ts';
import type { Narrator } from '../../sovereign/demo/owner.ts';

const LABEL_WIDTH = 12;
const WIDTH = Math.min(process.stdout.columns || 100, 100);

/** Breaks a line between words. Each later line is indented as far as `lead` is long. */
function sayWrapped(lead: string, text: string): void {
  const lines = new Help().boxWrap(printable(text), WIDTH - lead.length).split('\n');
  for (const [i, line] of lines.entries())
    console.log((i === 0 ? styled('dim', lead) : ' '.repeat(lead.length)) + line);
}

const ALOUD: Narrator = {
  act: (title) => console.log(`\n${styled('bold', title)}`),
  step: (step, detail, refused) =>
    sayWrapped(`  ${step.padEnd(LABEL_WIDTH)}`, refused ? `${detail} [${refused}]` : detail),
  command(typed, printed) {
    console.log(`  ${styled('cyan', `$ ${typed}`)}`);
    for (const line of printed.split('\n')) sayWrapped(`    ${/^ */.exec(line)?.[0]}`, line.trimStart());
  },
};

function sayResult({ sigil, did, page }: DemoResult): void {
  say('');
  if (!sigil) {
    say('Nothing was signed. Leave out --no-sign to see the whole story.');
    return;
  }
  // The demo is often run before `sovereign` is on the PATH.
  const check = `node ${shellWord(commandPath('sovereign'))} verify ${shellWord(page ?? sigil)} --signer ${did}`;
  say('The throwaway key is destroyed. What it signed can still be checked:');
  sayFields({ 'The session, as a web page': page, 'The signed walk': sigil, 'To check': check });
}

async function demo(flags: DemoOptions & JsonFlag): Promise<void> {
  report(flags, await runDemo(flags, flags.json ? undefined : ALOUD), sayResult);
}

export function register(program: Command): void {
  program
    .command('demo')
    .description('see it work, with a scripted agent and a throwaway key')
    .option('--sign', 'tell the whole story (the default)')
    .option('--no-sign', 'only search and read, and sign nothing')
    .option('--meet', 'instead, two owners find what they share, sign a relationship and pass a sealed key')
    .option('--query <TEXT>', 'what the agent searches for', 'swordsman')
    .option('--out <DIR>', 'where to leave sigil.png and session.html (default: a new temporary folder)')
    .option(...JSON_FLAG)
    .action(demo);
}
