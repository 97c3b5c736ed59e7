import { createProgram, groupCommands, runProgram } from '../shared/host/command.ts';
import { becomePersonAsRoot, enterServiceAsRoot } from '../shared/host/sudo.ts';
import { registerAccount } from './swordsman/account.ts';
import { registerBackup } from './swordsman/backup.ts';
import { registerConsent } from './swordsman/consent.ts';
import { registerDialogues } from './swordsman/dialogues.ts';
import { registerEvents } from './swordsman/events.ts';
import { registerIdentity } from './swordsman/identity.ts';
import { registerImport } from './swordsman/import.ts';
import { registerKeys } from './swordsman/keys.ts';
import { registerLedger } from './swordsman/ledger.ts';
import { registerLog } from './swordsman/log.ts';
import { registerMove } from './swordsman/move.ts';
import { registerPolicy } from './swordsman/policy/index.ts';
import { registerReport } from './swordsman/report.ts';
import { registerServe } from './swordsman/serve.ts';
import { registerService } from './swordsman/service.ts';
import { registerTrust } from './swordsman/trust.ts';
import { nameAsTyped } from './swordsman/typed-as.ts';

const program = createProgram(
  'swordsman',
  'Holds the key, and signs what it has re-derived. With no command, it serves MCP on stdio.',
);
registerServe(program);
registerService(program);
registerMove(program);
registerIdentity(program);
registerKeys(program);
registerTrust(program);
registerPolicy(program);
registerConsent(program);
registerAccount(program);
registerEvents(program);
registerDialogues(program);
registerLog(program);
registerLedger(program);
registerReport(program);
registerImport(program);
registerBackup(program);

groupCommands(program, {
  'See what your agents did': ['sessions', 'calls', 'show', 'share', 'events', 'forget'],
  'Decide what they may do': ['policy', 'approve', 'deny'],
  'Keep your signing key': ['init', 'status', 'passphrase', 'serve', 'export', 'restore', 'recovery', 'rotate', 'keys'],
  'Check and prove the ledger': ['log', 'verify', 'checkpoint', 'prove', 'trust', 'report', 'import', 'repair'],
  'Keep your City Key, the record of pages walked': ['adopt', 'salt'],
});
program.addHelpText('after', '\nYou need not remember these: "sovereign" does each job of the owner\'s.');

const [typed, args] = nameAsTyped(program, process.argv.slice(2));
typed.hook('preAction', (_, command) => {
  const onlyReadsPolicy = command.parent?.name() === 'policy' && /^(show|check|explain|try)$/.test(command.name());
  if (onlyReadsPolicy) becomePersonAsRoot();
  // The service gives up root in its own way.
  else if (command.name() !== 'service') enterServiceAsRoot();
});

await runProgram(typed, args);
