// Reads a call into effects. A call is read only here, and every later step works from the effects.
import { MAX_PATHS, type ToolCall } from '../../shared/call.ts';
import type { Effect, Run } from '../effects.ts';
import type { Situation } from '../situation.ts';
import { programName } from './programs/call.ts';
import { LISTERS, READERS, SEARCHERS, TALKERS } from './programs/kinds.ts';
import type { Notes } from './scope.ts';
import type { Arguments } from './tools/arguments.ts';
import { readTool } from './tools/tool.ts';

export interface CallEffects extends Notes {
  /**
   * Whether the call succeeds only if its main programs do. It is true of `cd web && npm test`, and false of
   * `npm test | tail` and of a call that runs no program.
   */
  hasOwnExitCode: boolean;
}

/**
 * These programs only prepare the shell or pass output on. They count as a call's main programs only if it has no
 * others.
 */
const isMinor = (program: string): boolean =>
  /^(source|\.|tee)$/.test(program) || [TALKERS, LISTERS, READERS, SEARCHERS].some((programs) => programs.has(program));

function hasOwnExitCode(effects: Effect[]): boolean {
  const runs = effects.filter((effect): effect is Effect & Run => effect.kind === 'run' && !effect.script?.guess);
  const main = runs.filter(({ words }) => !isMinor(programName(words[0] ?? '')));
  const isWhole = !effects.some((effect) => effect.kind === 'danger' && effect.rule.startsWith('shell.'));
  // An `exit 0` anywhere, even in a trap, can make the call succeed although the main program failed or never ran.
  if (runs.some(({ words }) => words.join(' ') === 'exit 0')) return false;
  return isWhole && runs.length > 0 && (main.length > 0 ? main : runs).every(({ decidesExit }) => decidesExit);
}

/** `readings` has a second item if the tool's own schema gives its arguments other roles. Both count. */
export function readCall(call: ToolCall, readings: Arguments[], situation: Situation): CallEffects {
  const notes: Notes = { effects: [{ kind: 'tool', name: call.tool }], paths: new Set() };
  for (const given of readings) readTool(call, given, { ...notes, situation });
  if (notes.paths.size > MAX_PATHS) notes.effects.push({ kind: 'danger', rule: 'structure.too-many-paths' });
  return { ...notes, hasOwnExitCode: hasOwnExitCode(notes.effects) };
}
