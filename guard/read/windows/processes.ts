// Ending processes by name.

import { fitsGlob } from '../../paths.ts';
import { setOf } from '../../rules/rule.ts';
import { isUnresolved } from '../marks.ts';
import type { ProgramCall } from '../programs/call.ts';
import type { Scope } from '../scope.ts';

/** Windows, the desktop and the terminal that the agent runs in depend on these. */
const NEEDED =
  setOf(`svchost explorer lsass csrss winlogon wininit services smss dwm msmpeng sqlservr powershell pwsh cmd
  windowsterminal code node python java`);

/** The name may hold wildcards. */
export function endProcess(scope: Scope, written: string): void {
  const name = written.toLowerCase().replace(/\.exe$/, '');
  if (isUnresolved(name)) return;
  if (/^\*+(\.\*)?$/.test(name)) scope.reading.danger('system.kill-all');
  else if ([...NEEDED].some((needed) => fitsGlob(name, needed))) scope.reading.danger('system.kill');
  else scope.reading.run(['pkill', name], scope, '');
}

/** Git Bash needs two slashes before a switch. */
export function runTaskkill({ args }: ProgramCall, scope: Scope): void {
  const valuesOf = (name: RegExp): string[] => args.filter((_, i) => name.test(args[i - 1] ?? ''));
  const filters = valuesOf(/^(\/\/?|-)fi$/i);
  if (filters.some((filter) => /^(pid|windowtitle) eq/i.test(filter))) return;
  const filtered = filters.map((filter) => /^imagename eq (.+)/i.exec(filter)?.[1] ?? '').filter(Boolean);
  const names = filtered.length > 0 ? filtered : valuesOf(/^(\/\/?|-)im$/i);
  for (const name of names) endProcess(scope, name);
  if (names.length === 0 && filters.length > 0) scope.reading.danger('system.kill');
}
