// A project's VS Code settings can switch hooks off, approve tools and name programs to run. Most edits do none of that.
import { isObject, tryJson } from '../json.ts';

/** Settings for how text looks and is tidied. Any extension can add one that runs a program, so the harmless are listed. */
// Matches `editor.tabSize`, not `chat.useHooks`.
const HARMLESS =
  /^((editor|diffEditor|explorer|search|(type|java)script\.(format|preferences|inlayHints))\.[\w.]+|files\.(exclude|watcherExclude|associations|eol|encoding|insertFinalNewline|trim\w+)|cSpell\.(words|ignoreWords|language)|workbench\.(color\w+|iconTheme))$/;
const LANGUAGE = /^\[[\w[\]-]+\]$/;

const areHarmless = (settings: unknown): boolean =>
  isObject(settings) &&
  Object.entries(settings).every(([name, value]) => (LANGUAGE.test(name) ? areHarmless(value) : HARMLESS.test(name)));

/** A whole file, or whole members of one. A comment or an escape could change how the text around an edit is read. */
function holdsHarmless(written: string): boolean {
  const text = written.trim();
  // Text without a quote may lie inside a string.
  if (!text.includes('"') || text.includes('\\')) return false;
  return areHarmless(tryJson(text.startsWith('{') ? text : `{${text.replace(/,$/, '')}}`));
}

export const setsOnlyStyle = (path: string, texts: string[]): boolean =>
  /(^|\/)\.vscode\/settings\.json$/i.test(path) && texts.length > 0 && texts.every(holdsHarmless);
