import type { Command } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { commandPath } from '../../shared/host/settings.ts';
import { say, sayFields } from '../../shared/host/terminal.ts';
import { shellWord } from '../../shared/text.ts';
import { scoreAndSign } from './claim.ts';
import { guardCalls } from './guard.ts';
import { meet } from './meet.ts';
import { createNarrator, type Narrator, type Owner, withOwner } from './stage.ts';
import { foolTheMage, signAndSeal, walkPages } from './walk.ts';

interface DemoFlags extends JsonFlag {
  sign?: boolean;
  meet?: boolean;
  query: string;
  out?: string;
}

interface Outcome {
  signed: boolean;
  kappa?: string;
  did?: string;
  /** The path of the sealed PNG. */
  sigil?: string;
}

async function play(owner: Owner, tell: Narrator, { sign = true, query, out }: DemoFlags): Promise<Outcome> {
  tell.act('Two servers start, with a throwaway key.');
  tell.step('start', `Mage: process ${owner.mage.pid}. Swordsman: process ${owner.swordsman.pid}.`);
  const walked = await walkPages(owner, tell, query);
  const { kappa } = walked.key;
  if (!sign) return { signed: false, kappa };
  const sigil = await signAndSeal(owner, tell, walked, out);
  await foolTheMage(owner, tell, walked);
  await scoreAndSign(owner, tell);
  await guardCalls(owner, tell);
  return { signed: true, kappa, did: owner.did, sigil };
}

function playMeeting(a: Owner, tell: Narrator, { query, out }: DemoFlags): Promise<Outcome> {
  return withOwner(async (b) => ({ signed: true, did: a.did, sigil: await meet(a, b, tell, query, out) }));
}

function sayOutcome({ sigil, did }: Outcome): void {
  say('');
  const check = `node ${shellWord(commandPath('mage'))} verify ${shellWord(sigil ?? '')}`;
  if (sigil) sayFields({ 'Sealed sigil': sigil, 'Signed by': did, 'Check it': check });
  else say('Nothing was signed. Leave out --no-sign to see the Swordsman at work.');
}

async function demo(flags: DemoFlags): Promise<void> {
  // Exiting, unlike dying, destroys the throwaway key.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
  if (flags.meet && flags.sign === false) throw new CodedError('bad_usage', 'A meeting signs. Leave out --no-sign.');
  const tell = createNarrator(!flags.json);
  const outcome = await withOwner((owner) => (flags.meet ? playMeeting : play)(owner, tell, flags));
  report(flags, { ok: true, ...outcome, steps: tell.steps }, sayOutcome);
}

export function register(program: Command): void {
  program
    .command('demo')
    .description('run both servers with a throwaway key: a walk, a claim and tool calls signed, and forgeries refused')
    .option('--sign', 'sign, seal and verify (the default)')
    .option('--no-sign', 'stop before signing')
    .option('--meet', 'instead, two owners find what they share, sign a relationship and pass a sealed key')
    .option('--query <TEXT>', 'what to search the bake for', 'swordsman')
    .option('--out <DIR>', 'where to leave the sealed PNG (default: a new temporary folder)')
    .option(...JSON_FLAG)
    .action(demo);
}
