// A mask must not hide what a call does. An agent could otherwise write `X_TOKEN='rm -rf data'` into `.env`, and then run
// it as "[secret]". So a text stays readable if the guard found it to be a program, a script, a target or a host.
import type { Effect } from '../effects.ts';
import { runsIn } from './commands.ts';

const SCRIPT_FLAG = /^(-[a-z]?[ce]|--(eval|command|execute)|-command|eval)$/i;
const MOST_SCRIPTS = 100;

const tokensOf = (text: string): string[] => text.split(/[\s;|&()<>`'"]+/).filter(Boolean);

function namesIn(effect: Effect): string[] {
  if (effect.kind === 'send') return effect.to;
  if (effect.kind === 'connect') return URL.canParse(effect.url) ? [new URL(effect.url).hostname] : [];
  if (!('target' in effect) || effect.kind === 'read') return [];
  return effect.target.path.split('/').slice(-2);
}

/** Returns a test of whether masking a text would hide something that this call does. */
export function actsOf(effects: Effect[]): (text: string) => boolean {
  const runs = runsIn(effects);
  if (effects.length === 0) return () => false;
  const programs = new Set(runs.map(({ words }) => words[0]));
  const starts = new Set(runs.map(({ words }) => tokensOf(words.slice(0, 2).join(' ')).slice(0, 2).join(' ')));
  const names = new Set(effects.flatMap(namesIn));
  const scripts = runs
    .flatMap(({ words }) => words.filter((_, index) => SCRIPT_FLAG.test(words[index - 1] ?? '')))
    .slice(0, MOST_SCRIPTS);

  return (text) => {
    const tokens = tokensOf(text);
    const isRun = (token: string, index: number): boolean =>
      starts.has(token) || starts.has(`${token} ${tokens[index + 1]}`);
    if (tokens.some(isRun) || programs.has(tokens.at(-1))) return true;
    if (tokens.some((token) => names.has(token.replace(/\/$/, '').split('/').at(-1) as string))) return true;
    const isCode = (script: string): boolean => (/\s/.test(text) && script.startsWith(text)) || /\w\(["']/.test(text);
    return scripts.some((script) => isCode(script) && script.includes(text));
  };
}
