// A project's VS Code settings can switch hooks off, approve tools and name programs to run. Most edits do none of that.
import { isObject } from '../../shared/json.ts';
import type { ArgumentText } from './reading.ts';

/** Settings for how text looks and is tidied. Any extension can add one that runs a program, so the harmless are listed. */
// Matches `editor.tabSize`, not `chat.useHooks`.
const HARMLESS =
  /^((editor|diffEditor|explorer|search|(type|java)script\.(format|preferences|inlayHints))\.[\w.]+|files\.(exclude|watcherExclude|associations|eol|encoding|insertFinalNewline|trim\w+)|cSpell\.(words|ignoreWords|language)|workbench\.(color\w+|iconTheme))$/;
const LANGUAGE = /^\[[\w[\]-]+\]$/;
/** Arguments of an editing tool that do not go into the file. */
const ASIDE = /^(command|description|explanation|instructions?)$/;

const areHarmless = (settings: unknown): boolean =>
  isObject(settings) &&
  Object.entries(settings).every(([name, value]) => (LANGUAGE.test(name) ? areHarmless(value) : HARMLESS.test(name)));

/** A whole file, or whole members of one. A comment or an escape could change how the text around an edit is read. */
function holdsHarmless(written: string): boolean {
  const text = written.trim();
  // Text without a quote may lie inside a string.
  if (!text.includes('"') || text.includes('\\')) return false;
  try {
    return areHarmless(JSON.parse(text.startsWith('{') ? text : `{${text.replace(/,$/, '')}}`));
  } catch {
    return false;
  }
}

/** Whether a tool writes only harmless settings to `.vscode/settings.json`. `names` are the path and where it leads. */
export function setsOnlyStyle(names: string[], pieces: ArgumentText[]): boolean {
  if (!names.every((name) => /(^|\/)\.vscode\/settings\.json$/i.test(name))) return false;
  const texts = pieces.filter(({ role, trail }) => role !== 'path' && !ASIDE.test(String(trail[0])));
  return (
    pieces.filter(({ role }) => role === 'path').length === 1 &&
    texts.length > 0 &&
    texts.every(({ role, text }) => role === 'content' && holdsHarmless(text))
  );
}
