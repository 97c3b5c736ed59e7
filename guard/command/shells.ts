// Which shell a command is for, and the analysis of a command that may be for any of several.
import { lazy } from '../../shared/lazy.ts';
import { wordsOf } from '../../shared/secrets.ts';
import type { Place } from '../paths.ts';
import { analyseCommand, type CommandAnalysis, type CommandOptions, conclude } from './analyse.ts';
import { programName } from './call.ts';
import { SHELLS } from './interpreters.ts';
import { setOf } from './rule.ts';
import type { Shell } from './scope.ts';

const windowsShells = lazy(() => import('../windows/index.ts'));

export interface ShellClues extends Place {
  tool?: string;
  client?: string | undefined;
  /** The call's own `shell` argument. */
  named?: unknown;
}

function shellNamed(program: string): Shell | undefined {
  if (program === 'powershell' || program === 'pwsh') return 'powershell';
  return program === 'cmd' ? 'cmd' : SHELLS.has(program) ? 'bash' : undefined;
}

function shellsOfTool({ tool = '', client, home, workingDir = '' }: ShellClues): Shell[] {
  const words = wordsOf(tool);
  if (/powershell|pwsh/i.test(tool)) return ['powershell'];
  const onWindows = [home, workingDir].some((path) => /^([a-z]:|\\\\)/i.test(path));
  if (!onWindows || (client === 'claude-code' && tool === 'Bash')) return ['bash'];
  if (words.some((word) => /^(ssh|wsl|docker|container|sandbox)$/.test(word))) return ['bash', 'powershell'];
  // Whatever they call the tool, clients on Windows use PowerShell, unless their user has chosen another shell.
  return words.includes('cmd') ? ['cmd', 'powershell', 'bash'] : ['powershell', 'bash', 'cmd'];
}

/** The likeliest first. A tool may ignore a `shell` argument, so that rules out no other shell. */
export function shellsOf(clues: ShellClues): Shell[] {
  const named = typeof clues.named === 'string' ? shellNamed(programName(clues.named)) : undefined;
  return [...new Set([...(named ? [named] : []), ...shellsOfTool(clues)])];
}

/** Text for one shell raises these in another merely by being foreign to it, as `src\dist` is to bash. */
const MISREAD = setOf(
  'shell.unparsed shell.unresolved files.delete files.delete-unresolved files.overwrite unknown.destructive',
);

async function analyseIn(shell: Shell, command: string, options: CommandOptions): Promise<CommandAnalysis> {
  const plain = shell === 'bash' ? analyseCommand(command, options) : undefined;
  if (plain && !plain.needsWindows) return plain;
  return analyseCommand(command, { ...options, shell, windows: (await windowsShells()).windows });
}

/** Judges a command as the first shell would read it, and adds the dangers that any of the others would see in it. */
export async function analyseInShells(
  command: string,
  [first = 'bash', ...others]: Shell[],
  options: CommandOptions,
): Promise<CommandAnalysis> {
  const likeliest = await analyseIn(first, command, options);
  if (others.length === 0) return likeliest;
  const { findings, effects } = likeliest;
  for (const shell of others) {
    // cmd has no strings of several lines, so it would take another shell's data for commands.
    if (shell === 'cmd' && /['\n]/.test(command)) continue;
    const other = await analyseIn(shell, command, options);
    const isForeign = other.findings.some(({ rule }) => rule === 'shell.unparsed');
    for (const finding of other.findings) {
      const counts = finding.policy === 'DENY_DESTRUCTIVE' || !(isForeign || MISREAD.has(finding.rule));
      if (counts && !findings.some(({ rule }) => rule === finding.rule)) findings.push(finding);
    }
    effects.readsSensitive ||= !isForeign && other.effects.readsSensitive;
    effects.sendsOut ||= !isForeign && other.effects.sendsOut;
  }
  return conclude(findings, effects);
}
