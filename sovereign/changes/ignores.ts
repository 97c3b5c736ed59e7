// Decides which of a project's files are not watched: those that git would ignore, and folders such as node_modules.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { parentOf } from './entry.ts';
import { gitFoldersOf, textOf } from './git.ts';

/** Default rules, since a project may have no .gitignore. A project can override one, as with `!node_modules/`. */
const DEFAULT_RULES = 'node_modules/\n.venv/\n__pycache__/\n.hg/\n.svn/\n.jj/\n.DS_Store\n';

export const isGitsOwn = (name: string): boolean => /(^|\/)\.git(\/|$)/i.test(name);
export const isRuleFile = (name: string): boolean => /(^|\/)\.gitignore$/.test(name);

/** The rules of one ignore file, and the folder to which their paths are relative. */
interface Layer {
  folder: string;
  rules: Ignore;
}

const compiled = new Map<string, Ignore>();

function layerOf(folder: string, text: string): Layer[] {
  if (!text) return [];
  if (compiled.size > 1000) compiled.clear();
  const rules =
    compiled.get(text) ?? ignore({ ignorecase: process.platform !== 'linux', allowRelativePaths: true }).add(text);
  compiled.set(text, rules);
  return [{ folder, rules }];
}

export const usualExcludesFile = (): string =>
  path.join(process.env.XDG_CONFIG_HOME || path.join(os.homedir(), '.config'), 'git', 'ignore');

export interface IgnoreRules {
  /** Whether a rule matches this name itself. The caller must check the folders above it first. */
  isIgnored(name: string, isFolder: boolean): boolean;
  /** Notes that a folder has no .gitignore and no .git, so that they need not be looked for. */
  hasNone(folder: string): void;
}

/**
 * `excludesFile` is the user's global ignore file. The result caches what it reads, so make a new one for each look.
 */
export function ignoreRules(root: string, excludesFile: string): IgnoreRules {
  const known = new Map<string, Layer[]>();
  const everywhere = DEFAULT_RULES + textOf(excludesFile);

  /** The rules that apply in a folder, nearest first. A nested repository does not inherit the outer one's rules. */
  function layersIn(folder: string): Layer[] {
    let layers = known.get(folder);
    if (layers) return layers;
    const at = path.join(root, folder);
    const outer =
      folder === '' || fs.existsSync(`${at}/.git`)
        ? layerOf(folder, `${everywhere}\n${textOf(path.join(gitFoldersOf(at).common, 'info', 'exclude'))}`)
        : layersIn(parentOf(folder));
    layers = [...layerOf(folder, textOf(`${at}/.gitignore`)), ...outer];
    known.set(folder, layers);
    return layers;
  }

  function isIgnored(name: string, isFolder: boolean): boolean {
    for (const { folder, rules } of layersIn(parentOf(name))) {
      const { ignored, unignored } = rules.test(name.slice(folder ? folder.length + 1 : 0) + (isFolder ? '/' : ''));
      if (ignored || unignored) return ignored;
    }
    return false;
  }
  return { isIgnored, hasNone: (folder) => void (folder && known.set(folder, layersIn(parentOf(folder)))) };
}
