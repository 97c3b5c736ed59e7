// The clients' own files, as their declarations list them.
import { CLIENTS } from '../shared/clients/index.ts';

const declared = CLIENTS.map(({ protectedPaths }) => protectedPaths);
const hookFiles = declared.flatMap(({ hooks = [] }) => hooks);

const oneOf = (paths: string[]): string =>
  `(${paths
    .map((path) =>
      path
        .replace(/[.+?^${}()|[\]\\]/g, '\\$&')
        .replaceAll('*', '[^/]*')
        .replace(/\/$/, '/.+'),
    )
    .join('|')})`;

/** Matches `project/.mcp.json`, and not `project/my.mcp.json`. */
export const CLIENT_SETTINGS = new RegExp(
  `(^|/)${oneOf([...declared.flatMap(({ servers }) => servers), ...hookFiles])}$`,
  'i',
);

export const CLIENT_CREDENTIALS = new RegExp(`${oneOf(declared.flatMap(({ credentials = [] }) => credentials))}$`, 'i');

const hookFolders = hookFiles.map((file) => file.slice(0, file.lastIndexOf('/')));
const hookNames = hookFiles.map((file) => file.slice(file.lastIndexOf('/') + 1)).filter(Boolean);
/** The folder above `hooks` or `plugins` belongs to the client, except for `.github`. */
const clientFolders = hookFolders.flatMap((folder) => /^(?!\.github)(.+)\/(hooks|plugins)$/.exec(folder)?.[1] ?? []);
/** Clients adopt each other's file names, so every name is protected in every client's folder. */
const HOOKS = new RegExp(
  `/(${oneOf(hookFolders)}(/${oneOf(hookNames)})?|${oneOf([...hookFiles, ...clientFolders])})$`,
  'i',
);

/** Taking one of these away turns a client's hooks off. */
export const holdsHooks = (path: string): boolean => HOOKS.test(path);

const CODING = CLIENTS.filter(({ hook }) => hook).map(({ name }) => name);

/** Whether a caller is a client that works in a project, as the hook names it or as it names itself, with a suffix. */
export const isCodingClient = (caller: string): boolean =>
  CODING.some((name) => caller === name || caller.startsWith(`${name}-`));

/** Whether a client says that putting these texts into one of its files, or taking them out, changes nothing that matters. */
export const isHarmlessEdit = (path: string, texts: string[]): boolean =>
  declared.some((paths) => paths.isHarmlessEdit?.(path, texts));
