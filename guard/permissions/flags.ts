// Knows the different names of a flag, so that a permission for `docker compose down -v` also covers `--volumes`.
import { plainOptions } from '../read/programs/options.ts';

/**
 * Lists the names of each flag, by program and subcommand, with the usual name last. A final `=` means that the flag
 * takes a value. A leading `?` marks a neutral flag, such as `--quiet`, which does not change what the command does.
 */
// biome-ignore format: a table reads best with a row to a line
const FLAGS: Record<string, string> = {
  'git push': '-f|--force -d|--delete -u|--set-upstream --force-with-lease --tags ?-q|--quiet ?-v|--verbose',
  'git reset': '--hard --merge ?-q|--quiet',
  'git clean': '-f|--force -d -x -X ?-q|--quiet',
  'git branch': '-d|--delete -f|--force -m|--move ?-q|--quiet',
  'git tag': '-d|--delete -f|--force',
  'git checkout|git switch|git rm|git worktree': '-f|--force -r ?-q|--quiet',
  'git restore': '-S|--staged -W|--worktree ?-q|--quiet',
  'git commit': '-n|--no-verify -a|--all -m|--message= ?-q|--quiet',
  'docker compose|podman compose': '-v|--volumes -p|--project-name= ?-f|--file= ?-t|--timeout= ?--remove-orphans',
  'docker|podman': '-f|--force -a|--all -v|--volumes',
  'kubectl|oc|helm': '-n|--namespace= -f|--filename= -l|--selector= -A|--all-namespaces ?--wait ?--timeout=',
  'rm|cp|mv': '-r|-R|--recursive -f|--force ?-v|--verbose',
  'npm|pnpm': '-g|--global -f|--force ?-s|--silent',
  'terraform|tofu': '--auto-approve|-auto-approve ?-no-color',
};

interface Flag {
  names: string[];
  takesValue: boolean;
  isNeutral: boolean;
}

const BY_COMMAND = new Map(
  Object.entries(FLAGS).flatMap(([commands, row]) => {
    const flags = row.split(' ').map(
      (flag): Flag => ({
        names: flag.replace(/^\?|=$/g, '').split('|'),
        takesValue: flag.endsWith('='),
        isNeutral: flag.startsWith('?'),
      }),
    );
    return commands.split('|').map((command) => [command, flags] as const);
  }),
);

export interface Spelling {
  /** The command's words in order. A flag that takes a value appears here under its usual name. */
  words: string[];
  /** The known flags that take no value. Their order does not matter. */
  switches: string[];
}

/** Whether a value looks like a project file such as `dev.yml`, and is neither elsewhere nor named for production. */
const isNearby = (value: string): boolean => /^(\.\/)?\w[\w./-]*$/.test(value) && !/\.\.|prod|live/i.test(value);

/** Rewrites a command with its flags' usual names. Given `pattern`, it drops neutral flags that the pattern lacks. */
export function usualSpelling([first = '', ...rest]: string[], pattern?: string[]): Spelling {
  const [program = '', ...given] = [...first.split(/(?<=^docker|^podman)-(?=compose$)/), ...rest];
  const flags = BY_COMMAND.get(`${program} ${given[0]}`) ?? BY_COMMAND.get(program) ?? [];
  const flagOf = (name: string): Flag | undefined => flags.find(({ names }) => names.includes(name));
  const end = given.includes('--') ? given.indexOf('--') : given.length;
  const args = plainOptions(program, given.slice(0, end)).flatMap((arg) => {
    const [, name = '', value] = /^(--[\w-]+)=(.*)/s.exec(arg) ?? [];
    const letters = /^-[a-zA-Z]{2,6}$/.test(arg) ? [...arg.slice(1)].map((letter) => `-${letter}`) : [];
    if (value !== undefined && flagOf(name)?.takesValue) return [name, value];
    if (arg === '-D' && program === 'git' && given[0] === 'branch') return ['-d', '-f'];
    return letters.length > 0 && letters.every(flagOf) ? letters : arg;
  });
  const [words, switches] = [[program], new Set<string>()];
  for (let index = 0; index < args.length; index++) {
    const flag = flagOf(args[index] ?? '');
    const name = flag?.names.at(-1) ?? args[index] ?? '';
    const values = flag?.takesValue ? args.slice(++index, index + 1) : [];
    const isNamed = pattern?.some((word) => flag?.names.includes(word.split('=')[0] ?? '')) ?? true;
    if (flag?.isNeutral && !isNamed && values.every(isNearby)) continue;
    if (flag && !flag.takesValue) switches.add(name);
    else words.push(name, ...values);
  }
  return { words: [...words, ...given.slice(end)], switches: [...switches] };
}
