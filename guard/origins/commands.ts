// What the programs of a shell command read from outside, and what they do there.
import { classifyHost, hostOf } from '../address.ts';
import type { Effect, Run } from '../effects.ts';
import { isUnresolved } from '../read/marks.ts';
import { callOf, hasFlag, operandsOf, type ProgramCall, valuesOf } from '../read/programs/call.ts';
import { INTERPRETERS, takesOnlyData } from '../read/programs/kinds.ts';
import { FETCHERS } from '../read/programs/network.ts';
import { setOf } from '../rules/rule.ts';
import { type Act, type Choice, choicesOfUrl, mentionsIn, placeOf, type Source } from './acts.ts';
import { installedBy } from './packages.ts';
import { shapeOf } from './text.ts';
import type { Kind } from './wording.ts';

/**
 * These programs run the project's own tasks, or start another program that is judged separately. It is not suspicious
 * for a web page to suggest them.
 */
const EVERYDAY =
  setOf(`npm pnpm yarn bun deno make gmake just task mise rake cargo go mvn mvnw gradle gradlew dotnet swift
  bundle composer uv poetry pdm pipenv pip hatch mix sbt bazel nx turbo flutter dart git gh glab docker docker-compose
  podman env time timeout xargs nohup nice command exec cp mv pre-commit nvm pyenv rustup corepack`);
/** Arguments with which an everyday program changes what will run later, or runs code from elsewhere. */
// Matches `git config core.hooksPath x`, not `git commit -m x`.
const UNUSUAL =
  /^(\w+ (config (?!--get|--list|-l|get|list|user\.)|publish|owner|login|adduser|token)|(docker|podman) (run|pull)|git -c |gh (secret|auth (?!status)|extension|alias|ssh-key|workflow run|repo (edit|deploy-key)))/;
const SHELL = /^((ba|z|da|k)?sh|source|\.)$/;
const FORGE_READS = /^(view|list|diff|status|checks|download|watch)$/;

interface Reach {
  sources: Source[];
  acts: Act[];
}

const isFar = (url: string): boolean => !url.startsWith(':') && classifyHost(url.slice(0, 2048)) !== 'loopback';
const isRemote = (text: string): boolean => /^([a-z+]{2,12}:\/\/|[\w.-]{1,64}@[\w.-]{1,200}:)/i.test(text);
const asUrl = (remote: string): string => remote.replace(/^[\w.-]{1,64}@([\w.-]{1,200}):\/?/, 'ssh://$1/');

const actOf = ({ program }: ProgramCall, kind: Kind, choices: Choice[]): Act => ({
  kind,
  name: program,
  words: [],
  choices: choices.filter(({ value }) => !isUnresolved(value)),
});

/** On a code forge, the owner and the name say whose repository it is. */
function choicesOfRemote(remote: string): Choice[] {
  const [host, link] = choicesOfUrl(asUrl(remote));
  const repository = link?.value.split('/').slice(1, 3).join('/');
  return [host ?? [], repository ? { what: 'repository' as const, value: repository } : []].flat();
}

function gitActs(call: ProgramCall): Act[] {
  const [verb = '', ...rest] = operandsOf(call, '-C', '-c');
  const remotes = rest.filter((text) => isRemote(text) && !/^file:/i.test(text) && isFar(asUrl(text)));
  const choices = remotes.flatMap(choicesOfRemote);
  if (verb === 'push' || (/^(remote|config)$/.test(verb) && choices.length > 0))
    return [actOf(call, 'upload', choices)];
  return /^(clone|pull|fetch|submodule)$/.test(verb) && choices.length > 0 ? [actOf(call, 'install', choices)] : [];
}

function forgeReach(call: ProgramCall): Reach {
  const [group = '', verb = '', ...rest] = operandsOf(call, '-R', '--repo', '-X', '--method', '-H', '--hostname');
  const host = valuesOf(call, '--hostname')[0] ?? (call.program === 'gh' ? 'github.com' : 'gitlab.com');
  const method = valuesOf(call, '-X', '--method')[0]?.toLowerCase();
  const hasFields = hasFlag(call, '-f', '-F', '--field', '--raw-field', '--input');
  const posts = verb === 'graphql' ? call.args.some((arg) => /\bmutation\b/.test(arg)) : hasFields;
  const reads =
    group === 'api' ? (method ?? (posts ? 'post' : 'get')) === 'get' : FORGE_READS.test(verb) || group === 'search';
  if (reads) return { sources: group === 'auth' ? [] : [{ name: host, host, form: 'service' }], acts: [] };
  if (verb === '' || verb === 'checkout' || /^(auth|config|help|browse)$/.test(group)) return { sources: [], acts: [] };
  const named = [
    ...valuesOf(call, '-R', '--repo'),
    ...(/^\/?repos\/([^/{:]+\/[^/]+)/.exec(verb)?.slice(1) ?? []),
    ...rest.slice(0, 1).filter((text) => /^(repo|extension)$/.test(group) || isRemote(text)),
  ];
  const choices = named.flatMap((value): Choice[] =>
    isRemote(value) ? choicesOfRemote(value).slice(1) : [{ what: 'repository', value }],
  );
  const invited = /\/(?:collaborators|memberships)\/([\w-]+)/.exec(verb)?.[1];
  if (invited) return { sources: [], acts: [actOf(call, 'grant', [{ what: 'recipient', value: invited }])] };
  return { sources: [], acts: [actOf(call, /^(clone|install)$/.test(verb) ? 'install' : 'upload', choices)] };
}

/** Whether this is a routine command for working on a project, so that a page which suggests it is not suspect. */
function isEveryday(call: ProgramCall): boolean {
  const { program, path, args } = call;
  const isProjects = (file: string): boolean => !/^[/~]|\.\.|node_modules|:\/\//.test(file);
  if (UNUSUAL.test(`${program} ${args.slice(0, 4).join(' ')}`)) return false;
  if (takesOnlyData(program) || EVERYDAY.has(program) || args.every((arg) => /^--?(version|help|v|h)$/.test(arg)))
    return isProjects(path) || path.includes('bin/');
  const code = INTERPRETERS.get(program)?.code ?? (SHELL.test(program) ? ['-c'] : undefined);
  return code
    ? !hasFlag(call, ...code) && isProjects(call.operands[0]?.text ?? '')
    : path.includes('/') && isProjects(path);
}

function programReach(run: Run, own: Effect[]): Reach {
  const call = callOf(run.words, '');
  const { program } = call;
  const sends = own.filter((effect) => effect.kind === 'send');
  if (FETCHERS.has(program)) {
    const urls = own.flatMap((effect) => (effect.kind === 'connect' && isFar(effect.url) ? effect.url : []));
    const hosts = urls.map((url) => hostOf(url) ?? 'an address that the command works out');
    const visits = urls.map((url): Act => ({ ...actOf(call, 'visit', choicesOfUrl(url)), url }));
    return {
      sources: hosts.map((host) => ({ name: host, host, form: 'web' })),
      acts: sends.some(({ body, files = [] }) => body || files.length > 0)
        ? [actOf(call, 'upload', urls.flatMap(choicesOfUrl))]
        : visits,
    };
  }
  const command: Choice = { what: 'command', value: run.words.join(' ') };
  const supplied = isEveryday(call) ? [] : [actOf(call, 'run', [command])];
  if (program === 'git') return { sources: [], acts: [...gitActs(call), ...supplied] };
  if (program === 'gh' || program === 'glab') {
    const { sources, acts } = forgeReach(call);
    return { sources, acts: [...acts, ...supplied] };
  }
  if (/^(npm|pnpm|yarn|pip|cargo|gem|brew) (view|info|search)$/.test(`${program} ${call.args[0]}`))
    return { sources: [{ name: 'a package registry', form: 'web' }], acts: [] };
  const installed = installedBy(call);
  if (installed) return { sources: [], acts: installed.length > 0 ? [actOf(call, 'install', installed)] : [] };
  if (sends.length > 0) {
    const addresses = /mail|mutt/.test(program) ? call.args.filter((arg) => shapeOf(arg) === 'address') : [];
    const hosts = sends.flatMap(({ to }) => to.filter(isFar)).map((value): Choice => ({ what: 'host', value }));
    const people = addresses.map((value): Choice => ({ what: 'address', value }));
    return { sources: [], acts: [actOf(call, 'upload', people.length > 0 ? people : hosts), ...supplied] };
  }
  // A program that we know nothing of may send to any address that it is given.
  const links = takesOnlyData(program) ? [] : call.args.flatMap(mentionsIn).filter(({ value }) => isFar(value));
  const handed = links.map(({ value }): Choice => ({ what: 'link', value: placeOf(value) }));
  return { sources: [], acts: [...supplied, ...(handed.length > 0 ? [actOf(call, 'run', handed)] : [])] };
}

export function readCommandReach(effects: Effect[]): Reach {
  const byRun = new Map<Run | undefined, Effect[]>();
  for (const effect of effects) {
    if (effect.kind === 'run') byRun.set(effect, []);
    else byRun.get(effect.by)?.push(effect);
  }
  const runs = effects.filter((effect) => effect.kind === 'run').filter(({ script }) => !script?.guess);
  const reaches = runs.map((run) => ({ at: run.at, ...programReach(run, byRun.get(run) ?? []) }));
  return {
    sources: reaches.flatMap(({ sources }) => sources),
    acts: reaches.flatMap(({ acts, at }) => acts.map((act) => ({ ...act, at }))),
  };
}
