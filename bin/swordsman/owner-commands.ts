import type { Command } from 'commander';
import { registerAccount } from './account/commands.ts';
import { registerBackup } from './backup.ts';
import { registerConsent } from './consent.ts';
import { registerIdentity } from './identity.ts';
import { registerImport } from './import.ts';
import { registerKeys } from './keys.ts';
import { registerLedger } from './ledger.ts';
import { registerLog } from './log.ts';
import { registerPolicy } from './policy/index.ts';
import { registerReport } from './report.ts';

const COMMANDS = [
  registerIdentity,
  registerKeys,
  registerPolicy,
  registerConsent,
  registerAccount,
  registerLog,
  registerLedger,
  registerReport,
  registerImport,
  registerBackup,
];

export function registerOwnerCommands(program: Command): void {
  for (const register of COMMANDS) register(program);
}
