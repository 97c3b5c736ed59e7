import { type Command, InvalidArgumentError, Option } from 'commander';
import { leftOutLines } from '../../bake/left-out.ts';
import { JSON_FLAG, type JsonFlag, report, SOCKET_FLAG } from '../../shared/host/command.ts';
import { canAsk } from '../../shared/host/confirm.ts';
import { createProgress, note, say, sayOutcome } from '../../shared/host/terminal.ts';
import { TOOLSETS_FLAG } from '../../shared/mcp/serve-command.ts';
import { counted, shellWord } from '../../shared/text.ts';
import { bakeOnce } from '../../sovereign/bake.ts';
import { askWhatToSetUp } from '../../sovereign/setup/guided.ts';
import { CLIENT_CHOICES, type SetupOptions, setUp } from '../../sovereign/setup/setup.ts';
import { isHookOnly } from '../../sovereign/setup/toolsets.ts';
import { askLine, type Collected, inJson, inTerminal, listed } from './setup-dialogue.ts';

function addClient(name: string, earlier: string[] = []): string[] {
  if (CLIENT_CHOICES.includes(name.toLowerCase())) return [...earlier, name.toLowerCase()];
  throw new InvalidArgumentError(`Give one of ${CLIENT_CHOICES.join(', ')}.`);
}

async function bake(source: string, out: string): Promise<void> {
  const baked = await bakeOnce(source, out, { progress: createProgress(), skipped() {}, warn: note });
  sayOutcome(true, `Read ${counted(baked.pages, 'page')}. When your notes change, run:`);
  say(`  sovereign bake ${shellWord(source)} --out ${shellWord(out)}`);
  if (baked.skipped.length + baked.omitted.length > 0) for (const line of leftOutLines(baked)) say(line);
}

function lastWords({ remove, hook, toolsets }: SetupOptions): string {
  if (remove) return 'Your key is kept.';
  if (hook || isHookOnly(toolsets)) return 'After a session, run "sovereign" in the project to see what happened.';
  return '"sovereign doctor" checks the set-up.';
}

async function run(flags: SetupOptions & JsonFlag): Promise<void> {
  const isGuided = Object.keys(flags).length === 0 && canAsk();
  const options = isGuided ? await askWhatToSetUp({ tell: say, ask: askLine, bake }) : flags;
  if (!options) return say('No client was changed.');
  const collected: Collected = { clients: [], notes: [] };
  const result = await setUp(options, flags.json ? inJson(options, collected) : inTerminal(options));
  report(flags, { ...result, ...collected }, ({ changed }) => {
    if (changed.length > 0) say(`Restart ${listed(changed)}. ${lastWords(options)}`);
  });
}

export function register(program: Command): void {
  program
    .command('setup')
    .description('guard your agent, or give it tools; with no flags, it asks what you want')
    .option('--client <NAME>', `${CLIENT_CHOICES.join(', ')}; repeat it for several`, addClient)
    .option('--hook', 'also have each call judged before it runs')
    .addOption(
      new Option('--hook-command', 'the same, but always with a process for each call').implies({ hook: true }),
    )
    .option(...SOCKET_FLAG)
    .option(
      TOOLSETS_FLAG[0],
      'offer only these toolsets (default: all); "none" installs the hook alone',
      TOOLSETS_FLAG[2],
    )
    .option('--bake <DIR>', 'have both servers use this bake, and not the manual')
    .addOption(new Option('--dry-run', 'show each edit that it would make, and make none').implies({ print: true }))
    .option('--print', 'the same as --dry-run')
    .option('--remove', 'take the servers and the hook out again; your key stays')
    .option('--yes', 'change every client that is found, without asking')
    .option(...JSON_FLAG)
    .action(run);
}
