// Other spellings of a program's options, turned into the ones that the rules name.

/** Short options that take a value, which may be joined to them: in `-bfooter` there is no `-f`. */
const VALUED = new Map(
  Object.entries({
    'git checkout': 'bB',
    'git switch': 'cC',
    'git restore': 's',
    'git push': 'o',
    'git clean': 'e',
    'git branch': 'u',
    'git worktree': 'bB',
    'git commit': 'mFC',
    'git tag': 'mFu',
    'git stash': 'm',
    'docker compose': 'fpt',
    'docker-compose': 'fpt',
    kubectl: 'nlocf',
    rsync: 'e',
    pg_restore: 'dUhpjfnt',
    crontab: 'u',
  }),
);

/** Git takes any start of a long option that is not ambiguous. These are the ones that its rules name. */
const GIT_LONG = `--hard --merge --force --force-with-lease --force-create --delete --discard-changes --mirror --prune
  --worktree --staged --dry-run --reverse --pathspec-from-file --cached`.split(/\s+/);

function inFull(arg: string): string {
  const [name = '', ...value] = arg.split('=');
  const full = name.length > 3 && !GIT_LONG.includes(name) && GIT_LONG.find((option) => option.startsWith(name));
  return full ? [full, ...value].join('=') : arg;
}

export function plainOptions(program: string, args: string[]): string[] {
  const valued = VALUED.get(`${program} ${args[0]}`) ?? VALUED.get(program) ?? '';
  if (!valued && program !== 'git') return args;
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const undone = program === 'git' ? args.lastIndexOf('--no-dry-run') : -1;
  return args.flatMap((given, index) => {
    if (index >= end) return given;
    const arg = program === 'git' && given.startsWith('--') ? inFull(given) : given;
    if (index < undone && (arg === '-n' || arg === '--dry-run')) return [];
    const letters = /^-([a-zA-Z]+)/.exec(arg)?.[1] ?? '';
    const cut = [...letters.slice(0, 12)].findIndex((letter) => valued.includes(letter)) + 2;
    return cut > 1 && cut < arg.length ? [arg.slice(0, cut), arg.slice(cut).replace(/^=/, '')] : arg;
  });
}
