// The files that a call asks its tool to change, from the tool's name and its arguments.
import path from 'node:path';
import type { ToolCall } from '../../../shared/clients/client.ts';
import { maskSecrets, wordsOf } from '../../../shared/secrets.ts';

const MOST_FILES = 100;
const LONGEST_PATH = 1024;

/** Such as `Write`, `NotebookEdit`, `write_file`, `apply_patch` and `mcp__fs__move_file`. */
const CHANGES = new Set(['write', 'edit', 'multiedit', 'create', 'replace', 'insert', 'patch', 'delete', 'move']);
const PATH_NAME = /^(file_?path|notebook_path|target_file|path|source|destination)$/i;
/** Such as `*** Update File: src/main.ts`. */
const PATCH_HEADER = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

export function filesChangedBy(
  { tool, arguments: given, working_dir }: ToolCall,
  isProxied = false,
): string[] | undefined {
  // One editor is a single tool, which also reads. To any other, `command` would be a way to leave a change out.
  if (tool.startsWith('str_replace_') && given.command === 'view') return undefined;
  if (!wordsOf(tool.split('__').at(-1) ?? '').some((word) => CHANGES.has(word))) return undefined;
  // A server's `path` may be a page's or a repository's, so it counts only if the tool speaks of files.
  if ((isProxied || tool.startsWith('mcp__')) && !/(^|__)(write|edit|move|delete)_file$/.test(tool)) return undefined;
  const named = Object.entries(given).flatMap(([name, value]) => {
    if (typeof value !== 'string') return [];
    if (PATH_NAME.test(name)) return [value];
    return value.startsWith('*** Begin Patch')
      ? [...value.matchAll(PATCH_HEADER)].map(([, file = '']) => file.trim())
      : [];
  });
  const files = named
    .filter((file) => file && file.length <= LONGEST_PATH)
    .slice(0, MOST_FILES)
    .map((file) => maskSecrets(working_dir && !path.isAbsolute(file) ? path.join(working_dir, file) : file));
  return files.length > 0 ? [...new Set(files)] : undefined;
}
