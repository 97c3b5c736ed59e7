// Ending processes by name.
import type { Call } from '../command/call.ts';
import { isUnresolved } from '../command/marks.ts';
import { setOf } from '../command/rule.ts';
import type { Scope } from '../command/scope.ts';
import { fitsGlob } from '../paths.ts';

/** Windows, the desktop and the terminal that the agent runs in depend on these. */
const NEEDED =
  setOf(`svchost explorer lsass csrss winlogon wininit services smss dwm msmpeng sqlservr powershell pwsh cmd
  windowsterminal code node python java`);

/** The name may hold wildcards. */
export function endProcess(scope: Scope, written: string): void {
  const name = written.toLowerCase().replace(/\.exe$/, '');
  if (isUnresolved(name)) return;
  if (/^\*+(\.\*)?$/.test(name)) scope.analysis.report('system.kill-all');
  else if ([...NEEDED].some((needed) => fitsGlob(name, needed))) scope.analysis.report('system.kill');
  else scope.analysis.run(['pkill', name], scope, '');
}

/** Git Bash needs two slashes before a switch. */
export function runTaskkill({ args }: Call, scope: Scope): void {
  const valuesOf = (name: RegExp): string[] => args.filter((_, i) => name.test(args[i - 1] ?? ''));
  const filters = valuesOf(/^(\/\/?|-)fi$/i);
  if (filters.some((filter) => /^(pid|windowtitle) eq/i.test(filter))) return;
  const filtered = filters.map((filter) => /^imagename eq (.+)/i.exec(filter)?.[1] ?? '').filter(Boolean);
  const names = filtered.length > 0 ? filtered : valuesOf(/^(\/\/?|-)im$/i);
  for (const name of names) endProcess(scope, name);
  if (names.length === 0 && filters.length > 0) scope.analysis.report('system.kill');
}
