// A call's reach: the outside sources that it reads, and what it does outside. Both are worked out from its effects.
import type { ToolCall } from '../../shared/call.ts';
import { type Effect, isOnFile, readsSecret } from '../effects.ts';
import { normalisePath } from '../paths.ts';
import { programName } from '../read/programs/call.ts';
import { takesOnlyData } from '../read/programs/kinds.ts';
import { FETCHERS } from '../read/programs/network.ts';
import { type Arguments, readArguments, traitsOf } from '../read/tools/arguments.ts';
import type { Situation } from '../situation.ts';
import type { Act, Source } from './acts.ts';
import { readCommandReach } from './commands.ts';
import type { Citation, Memory } from './memory.ts';
import { dependenciesIn, isManifest } from './packages.ts';
import { isTrusted, type OriginSettings } from './settings.ts';
import { isClientsOwn, readToolReach, runsCommands } from './tools.ts';

export interface Reach {
  /** The outside sources that the call reads, except those that the owner trusts. */
  sources: Source[];
  acts: Act[];
  given: Arguments;
  /** The tool hands its arguments to a server or to the web. */
  isRemote: boolean;
  /** The call may store its arguments where a later call can read them back. */
  stores: boolean;
  /** The files in which the call would save what it reads. */
  savesAs: string[];
  /** The files that the call would run, and that an earlier call saved from an outside source. */
  runsSaved: (Citation & { path: string })[];
  showsSecret: boolean;
}

const MOST_VALUES = 100_000;
// Matches `/app/node_modules/zod/README.md`, not `/app/node_modules/.bin/tsc`.
const DEPENDENCY =
  /\/(?:node_modules|site-packages|bower_components|vendor|pkg\/mod|\.cargo\/registry\/src\/[^/]+|gems|Pods)\/(?!\.bin\b)((?:@[^/]+\/)?[^/]+)/;

function fileSources(effects: Effect[], { saved }: Memory, strict: boolean): Source[] {
  return effects.flatMap((effect): Source | [] => {
    if (effect.kind !== 'read' || (effect.use === 'name' && effect.deep !== true)) return [];
    // Running a program from a dependency folder is not reading outside text, since it prints the project's own
    // results.
    if (effect.use === 'load' && !saved.has(effect.target.path)) return [];
    const { path, real } = effect.target;
    const dependency = DEPENDENCY.exec(path)?.[1];
    const name =
      (saved.get(path) ?? saved.get(real))?.source ??
      (dependency ? `the dependency ${dependency}` : strict && `the file ${path}`);
    return name ? { name, form: 'file' } : [];
  });
}

function manifestActs(effects: Effect[], { pieces }: Arguments): Act[] {
  const written = new Map(
    effects.flatMap((effect) =>
      effect.kind === 'write' && isManifest(effect.target.path) ? [[effect.target.path, effect]] : [],
    ),
  );
  return [...written].slice(0, 16).flatMap(([path, { at }]) => {
    const choices = pieces.flatMap(({ role, text }) => (role === 'path' ? [] : dependenciesIn(path, text)));
    return choices.length > 0 ? { kind: 'install', name: 'manifest', words: [], choices, at } : [];
  });
}

function savedRuns(effects: Effect[], { saved }: Memory, { home }: Situation): Reach['runsSaved'] {
  if (saved.size === 0) return [];
  return effects.flatMap((effect) => {
    if (effect.kind !== 'run') return [];
    const [first = '', ...rest] = effect.words;
    const runsOperand = /^((ba|z|da)?sh|source|\.|python|node|ruby|perl|php|deno|bun|tsx|pwsh)$/.test(
      programName(first),
    );
    const file = runsOperand ? rest.find((word) => !/^-|^run$/.test(word)) : first.includes('/') && first;
    const path = file && normalisePath(file, { home, workingDir: effect.folder });
    const citation = path && saved.get(path);
    return citation ? { ...citation, path } : [];
  });
}

/** The files that a call writes by a redirection, a download or a copy, which may then hold what it read. */
function savedBy(effects: Effect[]): string[] {
  return effects.flatMap((effect) => {
    if (effect.kind !== 'write' || effect.how === 'folder') return [];
    const program = effect.by && programName(effect.by.words[0] ?? '');
    return !program || FETCHERS.has(program) || /^(tee|cp|mv)$/.test(program) ? effect.target.path : [];
  });
}

export function reachOf(
  call: ToolCall,
  effects: Effect[],
  settings: OriginSettings,
  situation: Situation & { memory: Memory },
): Reach {
  const { memory, server } = situation;
  const named = traitsOf(call.tool);
  const traits = server === undefined ? named : { ...named, internal: false, server: true };
  const empty = { traits, named: {}, pieces: [], numbers: [], depth: 0 };
  const given = readArguments(traits, call.arguments ?? {}, undefined, MOST_VALUES) ?? empty;
  const isOwn = isClientsOwn(call, given);
  const tool = isOwn ? { sources: [], acts: [] } : readToolReach(call, given, effects, server);
  const commands = readCommandReach(effects);
  const strict = settings.strict === true;
  const all = [...commands.sources, ...fileSources(effects, memory, strict), ...tool.sources];
  const runs = effects.filter((effect) => effect.kind === 'run');
  if (strict && all.length === 0 && runs.length > 0) all.push({ name: "a command's output", form: 'file' });
  const sources = [...new Map(all.map((source) => [source.name, source])).values()].filter(
    (source) => !isTrusted(source, settings),
  );
  const acts = [...tool.acts, ...commands.acts, ...manifestActs(effects, given)];
  const changes = effects.some((effect) => isOnFile(effect) && effect.kind !== 'read');
  const runsOther = runs.some(({ words }) => !takesOnlyData(programName(words[0] ?? '')));
  return {
    sources,
    acts,
    given,
    isRemote: tool.sources.length > 0 && !runsCommands(given) && (!traits.files || traits.remote || traits.sends),
    stores: changes || runsOther || traits.internal || acts.some(({ kind }) => kind !== 'visit'),
    savesAs: sources.length > 0 ? savedBy(effects).slice(0, 100) : [],
    runsSaved: savedRuns(effects, memory, situation),
    showsSecret: effects.some(readsSecret),
  };
}

/** The hosts and servers to which a call sends data. They are recorded in the account. */
export function destinationsOf({ acts }: Reach): string[] {
  const outward = acts.filter(({ kind }) => !['visit', 'install', 'run'].includes(kind));
  const names = outward.flatMap(({ choices, server, name }) => {
    const hosts = choices.filter(({ what }) => what === 'host').map(({ value }) => value);
    const usual = { gh: 'github.com', glab: 'gitlab.com', git: "the repository's remote" }[name];
    return hosts.length > 0 ? hosts : (server ?? usual ?? []);
  });
  return [...new Set(names)].slice(0, 20);
}
