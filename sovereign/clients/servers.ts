// Tells our two servers from others in a config. An entry's name proves nothing: what it starts does.
import fs from 'node:fs';
import path from 'node:path';
import type { ServerEntry } from '../../guard/config/servers.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { commandPath } from '../../shared/host/settings.ts';
import { isObject, tryJson } from '../../shared/json.ts';
import { namesOfNode } from './node.ts';

export const SERVERS = ['mage', 'swordsman'] as const;
export type ServerName = (typeof SERVERS)[number];

/** The settings that setup carries from its own environment into the entries. */
export const CARRIED = ['AGENTPRIVACY_HOME', 'AGENTPRIVACY_GUIDE_SITE'];

const isNode = (command = ''): boolean => command === process.execPath || /(^|[/\\])node(js|\.exe)?$/i.test(command);

/** Where in `argv` Node's script is, after any flags of Node's own. */
export const scriptIndex = (argv: string[]): number => argv.findIndex((word, i) => i > 0 && !word.startsWith('-'));

/** Which server an entry starts from some copy of this package, even one that has since moved. */
export function serverOf({ argv }: Pick<ServerEntry, 'argv'>): ServerName | undefined {
  const script = argv[scriptIndex(argv)] ?? '';
  const name = SERVERS.find((server) => script.replaceAll('\\', '/').endsWith(`/dist/${server}/main.js`));
  if (!name || !isNode(argv[0])) return undefined;
  const manifest = ifPresent(() => fs.readFileSync(path.join(script, '../../../package.json'), 'utf8'));
  if (manifest === undefined) return fs.existsSync(script) ? undefined : name;
  const described = tryJson(manifest);
  return isObject(described) && described.name === 'sovereign-suite' ? name : undefined;
}

/** Whether an entry starts this very copy's server, with no code loaded beside it. */
export function startsThisCopy({ argv, url, env }: ServerEntry, server: ServerName): boolean {
  const [command, script = ''] = argv;
  const real = path.isAbsolute(script) && ifPresent(() => fs.realpathSync(script));
  return !url && isNode(command) && real === commandPath(server) && !Object.hasOwn(env, 'NODE_OPTIONS');
}

/** A project's file came with the project. It may choose our settings, and nothing else that is run. */
export function isSafeFromProject(entry: ServerEntry, server: ServerName): boolean {
  const isPlain = namesOfNode().includes(entry.argv[0] ?? '') && !entry.cwd;
  return isPlain && startsThisCopy(entry, server) && Object.keys(entry.env).every((name) => CARRIED.includes(name));
}

/** Where a flag is in `argv`, as one word with `=` or as two. */
function findFlag(argv: string[], flag: string): { at: number; words: number; value: string | undefined } | undefined {
  const at = argv.findIndex((word) => word === flag || word.startsWith(`${flag}=`));
  if (at < 0) return undefined;
  if (argv[at] === flag) return { at, words: 2, value: argv[at + 1] };
  return { at, words: 1, value: argv[at]?.slice(flag.length + 1) };
}

/** The socket that a Swordsman's entry relays to. */
export const socketOf = (argv: string[]): string | undefined => findFlag(argv, '--connect')?.value;

export const passphraseFileOf = (argv: string[]): string | undefined => findFlag(argv, '--passphrase-file')?.value;

/** Undefined is all of them. */
export const toolsetsOf = (argv: string[]): string[] | undefined =>
  findFlag(argv, '--toolsets')
    ?.value?.toLowerCase()
    .split(/[\s,]+/);

export function withToolsets(flags: string[], toolsets: string[] | undefined): string[] {
  const { at = flags.length, words = 0 } = findFlag(flags, '--toolsets') ?? {};
  return flags.toSpliced(at, words, ...(toolsets ? ['--toolsets', toolsets.join(',')] : []));
}
