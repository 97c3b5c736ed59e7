import { createProgram, runProgram } from '../shared/host/command.ts';
import { registerBackup } from './swordsman/backup.ts';
import { registerIdentity } from './swordsman/identity.ts';
import { registerImport } from './swordsman/import.ts';
import { registerLedger } from './swordsman/ledger.ts';
import { registerLog } from './swordsman/log.ts';
import { registerReport } from './swordsman/report.ts';
import { registerServe } from './swordsman/serve.ts';

const program = createProgram(
  'swordsman',
  'Holds the key, and signs what it has re-derived. With no command, it serves MCP on stdio.',
);

for (const register of [
  registerIdentity,
  registerLog,
  registerLedger,
  registerReport,
  registerImport,
  registerBackup,
  registerServe,
])
  register(program);

await runProgram(program);
