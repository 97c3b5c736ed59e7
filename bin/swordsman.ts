import { createProgram, runProgram } from '../shared/host/command.ts';
import { registerAccount } from './swordsman/account/commands.ts';
import { registerBackup } from './swordsman/backup.ts';
import { registerConsent } from './swordsman/consent.ts';
import { registerIdentity } from './swordsman/identity.ts';
import { registerImport } from './swordsman/import.ts';
import { registerKeys } from './swordsman/keys.ts';
import { registerLedger } from './swordsman/ledger.ts';
import { registerLog } from './swordsman/log.ts';
import { registerPolicy } from './swordsman/policy/index.ts';
import { registerReport } from './swordsman/report.ts';
import { registerServe } from './swordsman/serve.ts';

const program = createProgram(
  'swordsman',
  'Holds the key, and signs what it has re-derived. With no command, it serves MCP on stdio.',
);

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
  registerServe,
];
for (const register of COMMANDS) register(program);

await runProgram(program);
