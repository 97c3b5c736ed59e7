import type { Command } from 'commander';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { say, sayCaution, sayOutcome } from '../../shared/host/terminal.ts';
import { counted } from '../../shared/text.ts';
import type { Check } from '../../sovereign/doctor/check.ts';
import { examine } from '../../sovereign/doctor/examine.ts';

function sayChecks({ checks }: { checks: Check[] }): void {
  for (const { subject, status, detail, fix } of checks) {
    if (status === 'warning') sayCaution(`${subject}: ${detail}`);
    else sayOutcome(status === 'ok', `${subject}: ${detail}`);
    if (fix) say(`    Fix: ${fix}`);
  }
  const count = (status: string): string => counted(checks.filter((check) => check.status === status).length, status);
  say(`${count('problem')}, ${count('warning')}.`);
}

export function register(program: Command): void {
  program
    .command('doctor')
    .description('check the keystore, the servers as each client starts them, the hooks and the configs')
    .option(...JSON_FLAG)
    .action(async (flags: JsonFlag) => report(flags, await examine(), sayChecks));
}
