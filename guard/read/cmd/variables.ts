// cmd's variables.
import { UNKNOWN } from '../marks.ts';
import { assigned, type Scope, spend } from '../scope.ts';
import { environmentVariable } from '../windows/environment.ts';

/** Fills `%NAME%`, `!NAME!`, a loop's `%f` or `%%~nf`, and a script's `%1` or `%~dp0`. */
export function expandPercents(text: string, scope: Scope): string {
  // Matches `%TEMP%`, not `100 %`.
  const variable =
    /%([a-z_][\w()]{1,63})(:[^%\n]{1,64})?%|!([a-z_]\w{0,63})!|%%?(~[a-z]{0,9})?([a-z\d*])(%(?![a-z]))?/gi;
  return text.replace(variable, (whole, name, edit, delayed, modifier, letter, closed) => {
    const named = name ?? delayed ?? (closed && letter);
    const looped = named ? undefined : assigned(scope, `%${letter}`);
    if (!named && looped === undefined) return /[\d*]/.test(letter) ? UNKNOWN : whole;
    const value = /^cd$/i.test(named) ? scope.cwd : (looped ?? environmentVariable(scope, named));
    spend(scope, value.length);
    return edit || /^~.*[dpnx]/i.test(modifier ?? '') ? UNKNOWN : value;
  });
}
