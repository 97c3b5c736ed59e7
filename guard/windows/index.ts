// All that reads PowerShell, cmd and Windows' own programs. It is loaded when a command first needs it.
import { walkCmd } from '../cmd/walk.ts';
import type { WindowsShells } from '../command/scope.ts';
import { walkPowerShell } from '../powershell/evaluate.ts';
import { runWindowsProgram } from './programs.ts';

export const windows: WindowsShells = { powershell: walkPowerShell, cmd: walkCmd, program: runWindowsProgram };
