// Runs any of `sovereign`'s commands but the hook.
import { type Command, Help } from 'commander';
import { createProgram, runProgram } from '../../shared/host/command.ts';
import { becomePersonAsRoot } from '../../shared/host/sudo.ts';
import { isOwnerGroup, OWNER_COMMANDS, ownerCommandIn } from '../../shared/owner-commands.ts';
import { passOn } from '../../sovereign/swordsman/pass-on.ts';
import { HELP } from './help.ts';

type Commands = Record<string, () => Promise<{ register(program: Command): void }>>;

/** `sovereign` alone is `status`, and `help NAME` is `NAME --help`. */
function spelledOut(given: string[]): string[] {
  if (given.every((word) => word === '--json')) return ['status', ...given];
  if (given[0] !== 'help') return given;
  // Agents may ask for help, so it must run nothing. A flag could take `--help` as its value, and `run` would pass it on.
  const names = given.slice(1).filter((word) => !word.startsWith('-'));
  return [...(/^(run|proxy)$/.test(names[0] ?? '') ? names.slice(0, 1) : names), '--help'];
}

export async function runCommand(commands: Commands, given: string[]): Promise<void> {
  const args = spelledOut(given);
  const [first = '', ...rest] = args;
  const [typed, name] = ownerCommandIn(args) ?? [];
  if (typed && name) return passOn(typed, [name, ...args.slice(typed.split(' ').length)]);
  // The Swordsman lists the commands of a group, since it declares them.
  if (isOwnerGroup(first)) return passOn(first, rest);

  const program = createProgram('sovereign', '');
  program.configureHelp({
    ...program.configureHelp(),
    formatHelp: (command, help) => (command === program ? HELP : Help.prototype.formatHelp.call(help, command, help)),
  });
  // Only the command that was asked for is loaded. After a mistake, the names are enough to suggest the nearest.
  const load = Object.hasOwn(commands, first) ? commands[first] : undefined;
  if (load) (await load()).register(program);
  else {
    const names = [...Object.keys(commands), ...Object.keys(OWNER_COMMANDS)].map((words) => words.replace(/ .*/, ''));
    for (const known of new Set(names)) program.command(known).action(() => program.help({ error: true }));
  }
  // The others read the person's settings, run their git and write in their folders, all of which a script can prepare.
  if (first !== 'system' && first !== 'witness') program.hook('preAction', becomePersonAsRoot);
  await runProgram(program, args);
}
