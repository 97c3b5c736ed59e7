// Which shell a command is for.
import { HOOK_CLIENTS } from '../../shared/clients/index.ts';
import { wordsOf } from '../../shared/secrets.ts';
import type { Place } from '../paths.ts';
import { programName } from './programs/call.ts';
import { SHELLS } from './programs/interpreters.ts';
import type { Shell } from './scope.ts';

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
  if (!onWindows || HOOK_CLIENTS.some(({ name, hook }) => name === client && hook.bashTool === tool)) return ['bash'];
  if (words.some((word) => /^(ssh|wsl|docker|container|sandbox)$/.test(word))) return ['bash', 'powershell'];
  // Whatever they call the tool, clients on Windows use PowerShell, unless their user has chosen another shell.
  return words.includes('cmd') ? ['cmd', 'powershell', 'bash'] : ['powershell', 'bash', 'cmd'];
}

/**
 * The shells that may run a command, likeliest first. A tool may ignore its `shell` argument, so that excludes none.
 */
export function shellsOf(clues: ShellClues): Shell[] {
  const named = typeof clues.named === 'string' ? shellNamed(programName(clues.named)) : undefined;
  return [...new Set([...(named ? [named] : []), ...shellsOfTool(clues)])];
}
