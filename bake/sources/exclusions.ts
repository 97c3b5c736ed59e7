// What a vault's own settings exclude: Obsidian's "Excluded files", and Logseq's `:hidden`.
import fs from 'node:fs';
import path from 'node:path';
import vm from 'node:vm';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import { packagePath } from '../../shared/host/settings.ts';
import { isObject, tryJson } from '../../shared/json.ts';
import { quoted } from '../../shared/text.ts';
import { fileKey } from '../layout.ts';
import { isString } from '../story.ts';
import { type ReadLog, readText, reasonOf } from './draft.ts';

const MAX_MATCH_MS = 2000;
/** A comment, a string, a bracket or a word of EDN, the notation of Logseq's settings. */
const EDN_TOKEN = /;.*|"(?:[^"\\]|\\.)*"|#_|[[\]{}()]|[^\s,;"#[\]{}()]+/g;

export interface Exclusion {
  /** The vault's top. */
  folder: string;
  reason: string;
  /** Takes a file's path from there, with forward slashes. */
  covers(name: string): boolean;
}

/** Unusable settings stop the bake, because continuing without them could bake notes that they exclude. */
const badSettings = (file: string, fault: string): CodedError =>
  new CodedError('bad_source', `${file} says which notes to leave out, and cannot be used. ${fault}`);

/** Vaults often share their settings through a link, so one is followed here. */
function readSettingsFile(file: string): string | undefined {
  try {
    return readText(fs.realpathSync.native(file));
  } catch (error) {
    if (errnoOf(error) === 'ENOENT' || errnoOf(error) === 'ENOTDIR') return undefined;
    throw badSettings(file, reasonOf(error));
  }
}

/** Both programs take a plain filter as the start of a path, so `Archive` also covers `Archive 2019/`. */
function startingWith(filter: string): Exclusion['covers'] {
  const start = fileKey(filter.replaceAll('\\', '/').replace(/^\.?\//, ''));
  return (name) => start !== '' && fileKey(name).startsWith(start);
}

/**
 * Filters may use lookaheads, so they need JavaScript's own regex engine. Only a `vm` time limit can interrupt that.
 */
function matching(pattern: RegExp, file: string): Exclusion['covers'] {
  const [script, context] = [new vm.Script('pattern.test(name)'), vm.createContext({ pattern })];
  return (name) => {
    context.name = name.normalize('NFC');
    try {
      return script.runInContext(context, { timeout: MAX_MATCH_MS });
    } catch {
      throw badSettings(file, `The filter ${quoted(pattern.source)} takes too long. Simplify it.`);
    }
  };
}

function obsidianExclusions(folder: string, settings: string, readLog: ReadLog): Exclusion[] {
  const file = path.join(folder, settings, 'app.json');
  const text = readSettingsFile(file)?.trim();
  if (text === '') readLog.warn(file, 'It is empty, so it excludes nothing. Check "Excluded files" in Obsidian.');
  const app = tryJson(text || '{}');
  // Another program's hidden folder may have a file of this name.
  if (!isObject(app) && !/^\.obsidian/i.test(settings)) return [];
  if (!isObject(app)) throw badSettings(file, 'It is not a JSON object. Mend it, or set "Excluded files" again.');
  const filters = [app.userIgnoreFilters].flat().filter(isString);
  return filters.flatMap((written) => {
    const filter = written.trim().normalize('NFC');
    const reason = `Obsidian's excluded files have ${quoted(filter)}.`;
    const source = /^\/(.+)\/$/s.exec(filter)?.[1];
    if (!source) return { folder, reason, covers: startingWith(filter) };
    try {
      return { folder, reason, covers: matching(new RegExp(source, 'i'), file) };
    } catch {
      readLog.warn(file, `The filter ${quoted(filter)} is no regular expression. As in Obsidian, it excludes nothing.`);
      return [];
    }
  });
}

function logseqExclusions(folder: string): Exclusion[] {
  const file = path.join(folder, 'logseq', 'config.edn');
  const tokens = (readSettingsFile(file)?.match(EDN_TOKEN) ?? []).filter((token) => !token.startsWith(';'));
  const hidden: string[] = [];
  let isListing = false;
  for (const [i, token] of tokens.entries()) {
    // `#_` comments out what follows it.
    const isLive = tokens[i - 1] !== '#_';
    if (token === ':hidden') isListing = isLive && /^[[({]$/.test(tokens[i + 1] ?? '');
    else if (/^[\])}]$/.test(token)) isListing = false;
    else if (isListing && isLive && token.startsWith('"')) hidden.push(token.slice(1, -1).replace(/\\(.)/g, '$1'));
  }
  if (isListing) throw badSettings(file, 'Its :hidden list is never closed. Mend it.');
  return hidden.map((start) => ({ folder, reason: `Logseq hides ${quoted(start)}.`, covers: startingWith(start) }));
}

/** The exclusions of a vault whose top is this folder, which holds these names. Obsidian's settings may be in any hidden folder. */
export function exclusionsOf(folder: string, names: string[], readLog: ReadLog): Exclusion[] {
  return names.flatMap((name) => {
    if (name === 'logseq') return logseqExclusions(folder);
    const hasSettings =
      /^\.obsidian/i.test(name) || (/^\.(?!trash)/i.test(name) && fs.existsSync(path.join(folder, name, 'app.json')));
    return hasSettings ? obsidianExclusions(folder, name, readLog) : [];
  });
}

/** A source may be one folder of a vault, whose exclusions still hold. */
export function exclusionsAbove(folder: string, readLog: ReadLog): Exclusion[] {
  const parent = path.dirname(folder);
  // Stop at our own package, so that the build can bake the manual even if the clone is in an excluded folder of a
  // vault.
  if (parent === folder || folder === packagePath()) return [];
  const names = ['.obsidian', 'logseq'].filter((name) => fs.existsSync(path.join(parent, name)));
  return [...exclusionsAbove(parent, readLog), ...exclusionsOf(parent, names, readLog)];
}

export function exclusionReason(exclusions: Exclusion[], file: string): string | undefined {
  return exclusions.find(({ folder, covers }) => covers(path.relative(folder, file).replaceAll(path.sep, '/')))?.reason;
}
