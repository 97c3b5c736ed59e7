// Programs that run another command: what each would start, and where.

import { shellWord } from '../../../shared/text.ts';
import { SOME_FOLDER } from '../../situation.ts';
import { UNKNOWN } from '../marks.ts';
import { childOf, resolve, type Scope, spend } from '../scope.ts';
import { callOf, hasFlag, type ProgramCall, valuesOf } from './call.ts';
import { readVariable } from './environment.ts';
import { runScript } from './interpreters.ts';

interface Wrapper {
  /** Its flags that take a value. */
  valued?: string;
  /** Operands of its own, such as a host or a duration, before the command. */
  skip?: number;
  /** Flags whose value is a script. */
  script?: string;
  /** It joins the command's words and gives them to a shell. */
  joins?: true;
  elevates?: true;
  /** The command runs on another machine or in a container. */
  remote?: true;
}

const CONTAINER: Wrapper = {
  valued: `-e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network --net --platform
    --entrypoint -l --label -m --memory --cpus --add-host --cap-add --device --gpus -h --hostname --restart --pull --index`,
  skip: 1,
  remote: true,
};
const PACKAGE_RUNNER: Wrapper = {
  valued:
    '-p --package --from --with --python --filter -F -w --workspace --project --directory --extra --group --env-file --spec -n --name',
  script: '-c --call',
};

/** By program, or by program and subcommand. */
const WRAPPERS = new Map<string, Wrapper>(
  Object.entries<Wrapper>({
    'sudo|doas|pkexec|run0|gsudo': { valued: '-u --user -g --group -p -C -D -h -R -T', elevates: true },
    'su|runuser': { valued: '-s -u -g', script: '-c --command', skip: 1, elevates: true },
    env: { valued: '-u --unset -C --chdir -P -a', script: '-S --split-string' },
    'command|builtin|nohup|setsid|busybox|toybox|unbuffer|chronic|caffeinate|cross-env|noglob|nocorrect|pkgx|eatmydata|catchsegv|prlimit|setpriv|numactl|daemonize|shx|corepack|winpty':
      {},
    'run-as': { skip: 1 },
    'fakeroot|firejail|proxychains|proxychains4|torsocks|xvfb-run|systemd-run|unshare|nsenter|arch|xcrun': {},
    'exec|time|nice|ionice|stdbuf|strace|ltrace|valgrind': { valued: '-a -f -o -n -c -e -i -p -s' },
    'dotenv|env-cmd|sshpass': { valued: '-e -f -c -v -p' },
    'timeout|repeat|faketime|setarch|taskset|chrt|chroot|gosu|su-exec|direnv exec': {
      valued: '-s --signal -k --kill-after',
      skip: 1,
    },
    flock: { valued: '-w -E', script: '-c --command', skip: 1 },
    'script|nix-shell': { script: '-c --command --run', skip: 99 },
    'watch|entr|watchexec': { valued: '-n --interval -e -w', joins: true },
    'npx|bunx|pnpx|uvx|npm exec|npm x|pnpm exec|pnpm dlx|yarn exec|yarn dlx|bun x': PACKAGE_RUNNER,
    'uv run|poetry run|pipenv run|pdm run|rye run|pipx run|conda run|mamba run|micromamba run|pixi run': PACKAGE_RUNNER,
    'bundle exec|composer exec|rbenv exec|pyenv exec|asdf exec|volta run|devbox run|stack exec|cabal exec': {},
    'ssh|mosh|autossh': {
      valued: '-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -R -S -W -w',
      skip: 1,
      joins: true,
      remote: true,
    },
    'docker exec|docker run|podman exec|podman run|nerdctl exec|nerdctl run|docker-compose exec|docker-compose run':
      CONTAINER,
    'adb shell|adb exec-out': { joins: true, remote: true },
    'heroku run|railway run': { valued: '-a --app -r --remote -s --service -e', joins: true, remote: true },
  }).flatMap(([names, wrapper]) => names.split('|').map((name) => [name, wrapper] as const)),
);

function wrapperOf({ program, operands }: ProgramCall): { wrapper: Wrapper; start: number } | undefined {
  const direct = WRAPPERS.get(program);
  if (direct) return { wrapper: direct, start: 0 };
  for (const { text, index, after } of operands) {
    const wrapper = WRAPPERS.get(`${program} ${text}`);
    if (wrapper) return { wrapper, start: index + 1 };
    if (!after && text !== 'compose' && text !== 'container') break;
  }
  return undefined;
}

/** Where the wrapped command begins. Assignments on the way are made in `scope`. */
function commandStart(args: string[], from: number, { valued = '', skip = 0, joins }: Wrapper, scope: Scope): number {
  const takesValue = valued.split(/\s+/);
  let own = skip;
  for (let index = from; index < args.length; index++) {
    const arg = args[index] ?? '';
    // Words that go on to a shell are left for it, assignments included.
    const name = joins ? undefined : /^([A-Za-z_]\w*)=/.exec(arg)?.[1];
    if (name) {
      scope.variables.set(name, arg.slice(name.length + 1));
      readVariable(name, arg.slice(name.length + 1), scope);
    } else if (takesValue.includes(/^-[a-zA-Z]{2,4}$/.test(arg) ? `-${arg.at(-1)}` : arg)) index++;
    else if (!arg.startsWith('-') && own-- === 0) return index;
  }
  return args.length;
}

/** Reads the command that a wrapper starts, and gives its output. Undefined if the call starts none. */
export function runWrapped(call: ProgramCall, scope: Scope): string | undefined {
  const found = wrapperOf(call);
  if (!found) return undefined;
  const { wrapper } = found;
  const inner = childOf(scope, { elevated: wrapper.elevates ?? (scope.elevated && !wrapper.remote) });
  const start = commandStart(call.args, found.start, wrapper, inner);
  const words = call.args.slice(start);
  const own = callOf([call.path, ...call.args.slice(0, start)], '');
  if (call.program === 'command' && hasFlag(own, '-v', '-V')) return UNKNOWN;
  // A container's temporary folder may be a mounted folder of this machine.
  if (wrapper === CONTAINER && valuesOf(own, '-v', '--volume').length > 0) inner.mounted = true;
  inner.remote ||= wrapper.remote || /^(chroot|nsenter)$/.test(call.program);
  if (wrapper.remote) inner.cwd = wrapper.skip && wrapper.joins ? scope.reading.home : SOME_FOLDER;
  const folder = call.program === 'env' ? valuesOf(own, '-C', '--chdir')[0] : undefined;
  if (folder) inner.cwd = resolve(scope, folder);
  // Some of them choose a folder by a flag of their own.
  scope.reading.inDoubt ||=
    wrapper.elevates === true || hasFlag(own, '--directory', '--filter', '-F', '-w', '--workspace');

  const [script] = wrapper.script ? valuesOf(own, ...wrapper.script.split(' ')) : [];
  if (script !== undefined) return runScript([script, ...words].join(' '), inner, call.input);
  if (words.length === 0) {
    if (wrapper.elevates && !hasFlag(own, '-l', '-v', '-k')) scope.reading.danger('system.elevated');
    return call.input && (wrapper.elevates || wrapper.joins) ? runScript(call.input, inner) : undefined;
  }
  if (wrapper.joins) return runScript(words.join(' '), inner, call.input);
  const entry = wrapper === CONTAINER ? valuesOf(own, '--entrypoint') : [];
  const output = scope.reading.run([...entry, ...words], inner, call.input);
  if (call.program === 'command' || call.program === 'builtin') scope.cwd = inner.cwd;
  return output;
}

const XARGS: Wrapper = {
  joins: true,
  valued:
    '-n -P -I -d -L -s -E -a -j --max-args --max-procs --delimiter --jobs --arg-file -J -R -S -N --max-lines --max-chars --colsep --joblog --timeout --delay --halt --results --retries --sshlogin --workdir --tagstring',
};

/** `xargs` and `parallel`. */
export function runForEach(call: ProgramCall, scope: Scope): string {
  const inner = childOf(scope);
  const list = call.args.findIndex((arg) => /^:::+\+?$/.test(arg));
  const args = list < 0 ? call.args : call.args.slice(0, list);
  const start = commandStart(args, 0, XARGS, inner);
  const words = args.slice(start);
  const own = callOf(['xargs', ...args.slice(0, start)], '');
  const byLine =
    call.program === 'parallel' || hasFlag(own, '-I', '-i', '--replace', '-0', '-d') || valuesOf(own, '-I').length > 0;
  const piped = call.input.split(byLine ? /[\n\0]+/ : /[\s\0]+/).filter(Boolean);
  const listed = call.args[list] === '::::' ? [] : call.args.slice(list + 1).filter((arg) => !arg.startsWith(':::'));
  const given = list < 0 ? piped : listed;
  const items = given.length > 0 ? given : [UNKNOWN];
  const fills =
    valuesOf(own, '-J').length > 0 ||
    call.program === 'parallel' ||
    hasFlag(own, '-i', '--replace') ||
    valuesOf(own, '-I').length > 0;
  const numbered = call.program === 'parallel' ? /\{(\d|\.|\/\.?|\/\/)\}/.exec(words.join(' '))?.[0] : undefined;
  const slot =
    valuesOf(own, '-I', '-J')[0] || own.args.find((arg) => arg.startsWith('--replace='))?.slice(10) || numbered || '{}';
  const launch = (command: string[]): string => {
    if (call.program !== 'parallel') return scope.reading.run(command, inner, '');
    // With -q the words reach the program unchanged. A command without -q usually means the same, so read it that way
    // too.
    if (command.length > 1 && !command[0]?.includes(' ')) runScript(command.map(shellWord).join(' '), inner);
    return runScript(command.join(' '), inner);
  };
  if (words.length === 0) return call.program === 'parallel' ? runScript(items.join('\n'), inner) : call.input;
  if (!fills || !words.some((word) => word.includes(slot))) return launch([...words, ...items]);
  const slots = words.join(' ').split(slot).length;
  spend(scope, slots * items.join('').length);
  return items.map((item) => launch(words.map((word) => word.replaceAll(slot, () => item)))).join('');
}
