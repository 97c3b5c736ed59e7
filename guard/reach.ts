// Works out what a call may change on the disk. If it can change nothing, the hook need not scan the project.
import type { ToolCall } from '../shared/call.ts';
import { objectIn } from '../shared/json.ts';
import type { Reach } from '../shared/watch.ts';
import { type Effect, isOnFile, type Run, type Target } from './effects.ts';
import { isUnresolved } from './read/marks.ts';
import { callOf, hasFlag } from './read/programs/call.ts';
import { traitsOf } from './read/tools/arguments.ts';
import { setOf } from './rules/rule.ts';

const MOST_NAMED = 200;

/** These programs write no file, whatever their arguments. `sort`, `uniq` and `sed` are missing because they can. */
const NEVER_WRITES = setOf(`
  echo printf true false : exit sleep seq expr which whereis type basename dirname date uname whoami id nproc ps pgrep
  pwd tr printenv set cd pushd popd ls stat du df test [ realpath readlink wc md5sum sha1sum sha256sum shasum cat tac
  head tail nl od hexdump strings cut paste column comm diff cmp grep egrep fgrep jq
  get-childitem get-content get-location select-string write-host write-output`);
const GIT_ONLY_READS = setOf('status diff log show blame grep ls-files ls-tree rev-parse rev-list describe shortlog');
const FIND_ACTS = /^-(exec|ok|delete|fprint|fls)/;

/** Whether a program, with these arguments, leaves every file as it is. A redirection is an effect of its own. */
export function onlyReads({ words }: Run): boolean {
  const call = callOf(words, '');
  const { program, args, path } = call;
  if (/[/\\]/.test(path)) return false;
  if (NEVER_WRITES.has(program)) return true;
  if (args.some(isUnresolved)) return false;
  if (program === 'git') return GIT_ONLY_READS.has(args[0] ?? '') && !hasFlag(call, '--output', '-O');
  if (program === 'sed')
    return args[0] === '-n' && /^[\d,$]+p$/.test(args[1] ?? '') && call.flags.size <= 2 && !hasFlag(call, '-i');
  if (program === 'find') return !args.some((arg) => FIND_ACTS.test(arg));
  if (program === 'sort') return !args.some((arg) => /^(-\w*o|--o)/.test(arg));
  return program === 'rg' && !hasFlag(call, '--pre');
}

const isCertain = ({ real, inDoubt, afterLink }: Target): boolean =>
  !inDoubt && !afterLink && !isUnresolved(real) && !/[*?[]/.test(real);

/** Undefined if the call's effects show that it cannot write. */
export function reachOf({ tool, schema, annotations }: ToolCall, effects: Effect[]): Reach | undefined {
  const writes = effects.filter(isOnFile).filter(({ kind, target }) => kind !== 'read' && !target.remote);
  const paths = writes.map(({ target }) => target.real).filter((path) => !isUnresolved(path) && path.length <= 4096);
  const named = [...new Set(paths)].slice(0, MOST_NAMED);
  const anywhere = { anywhere: true, named };
  const traits = traitsOf(tool);

  if (traits.server || schema !== undefined) {
    // An MCP server's tool may write anywhere, unless the server marks it as read-only.
    return writes.length === 0 && objectIn(annotations).readOnlyHint === true ? undefined : anywhere;
  }
  if (effects.some(({ script }) => script)) {
    const likeliest = effects.filter(({ script }) => !script?.guess);
    const runs = likeliest.filter((effect) => effect.kind === 'run');
    const others = runs.filter((run) => !onlyReads(run));
    if (runs.length === 0 || likeliest.some(({ kind }) => kind === 'danger')) return anywhere;
    if (others.length === 0) return writes.length === 0 ? undefined : anywhere;
    // For a plain `rm`, only the named paths are watched. It often waits for the person's answer, and the files that
    // they edit meanwhile must not be recorded as its changes.
    const isPlain = others.every(({ words }) => words[0] === 'rm') && writes.every(({ target }) => isCertain(target));
    return { anywhere: !isPlain || writes.length === 0 || writes.length >= MOST_NAMED, named };
  }
  if (writes.length > 0) return { anywhere: named.length < paths.length && named.length === MOST_NAMED, named };
  if (traits.internal) return undefined;
  const isReader = traits.files || traits.lists || traits.searches || traits.browses || traits.handlesText;
  return isReader && !traits.shell && !traits.runsCode && !traits.writes && !traits.deletes ? undefined : anywhere;
}
