import type { Command } from 'commander';
import { CLIENTS } from '../../shared/clients/index.ts';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG, report } from '../../shared/host/command.ts';
import { note, say, sayFields } from '../../shared/host/terminal.ts';
import { keptBack, planRun, type RunOptions, run } from '../../sovereign/run/run.ts';

type Flags = RunOptions & JsonFlag & { dryRun?: boolean };

const EXAMPLE = CLIENTS.find(({ program }) => program)?.program;

const gather = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function tell(notices: string[]): void {
  for (const notice of notices) note(`sovereign run: ${notice}`);
}

async function confine(command: string[], flags: Flags): Promise<void> {
  const plan = await planRun(command, flags);
  tell([...plan.notices, ...keptBack(plan)]);
  if (flags.dryRun) {
    const variables = { passed: Object.keys(plan.variables.passed).sort(), withheld: plan.variables.withheld };
    report(flags, { hash: plan.hash, profile: plan.description, variables }, ({ hash, profile }) => {
      for (const [file, access] of Object.entries(profile.paths)) say(`  ${access.padEnd(7)}  ${file}`);
      sayFields({
        'variables passed': variables.passed.join(' '),
        'variables withheld': variables.withheld.join(' ') || null,
        'abstract sockets': profile.abstractSockets,
        'profile hash': hash,
      });
    });
    return;
  }
  const { code, notices } = await run(plan);
  tell(notices);
  process.exitCode = code;
}

export function register(program: Command): void {
  program
    .command('run')
    .description('run a client in a sandbox where your key does not exist, with the Swordsman outside')
    .usage('[options] -- COMMAND...')
    .argument('<COMMAND...>', `the client and its arguments, such as ${EXAMPLE}`)
    .option('--read <PATH>', 'also show this file or folder (may be repeated)', gather)
    .option('--write <PATH>', 'also let it change this one (may be repeated)', gather)
    .option('--env <NAME>', 'also pass on this variable, even if it holds a secret (may be repeated)', gather)
    .option('--ssh-agent', 'let it use your ssh-agent, though not read your keys')
    .option('--client <NAME>', "make this client's state writable, if the command does not name it")
    .option(...PASSPHRASE_FLAG)
    .option('--dry-run', 'show what the command would see, and start nothing')
    .option(...JSON_FLAG)
    .passThroughOptions()
    .action(confine);
}
