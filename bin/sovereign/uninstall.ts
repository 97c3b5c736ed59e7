import { type Command, Option } from 'commander';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { confirm } from '../../shared/host/confirm.ts';
import { say, sayCaution, sayOutcome } from '../../shared/host/terminal.ts';
import { type UninstallOptions, type UninstallResult, uninstall } from '../../sovereign/setup/uninstall.ts';
import { askLine, type Collected, inJson, inTerminal, listed, shortPath } from './setup-dialogue.ts';

const PHRASE = 'delete my key';

async function confirmKeyDeletion(did: string, keystore: string): Promise<boolean> {
  sayCaution(`This deletes your key, ${did}, in ${shortPath(keystore)}.`);
  say(
    'Your policy, every recorded session and the files saved for undo go with it. Only a backup can bring them back.',
  );
  return (await askLine(`Type "${PHRASE}" to go on, or anything else to keep it:`)) === PHRASE;
}

function sayResult({ changed, key, keystore }: UninstallResult): void {
  say(changed.length > 0 ? `Restart ${listed([...new Set(changed)])}.` : 'No client was changed.');
  if (key === 'deleted') sayOutcome(true, 'Deleted your key and its records.');
  if (key === 'kept') say(`Your key and its records stay in ${shortPath(keystore)}. --delete-key deletes them.`);
  if (key === 'system') {
    sayCaution('The system install stays, with your key and its hook. "sudo sovereign system uninstall" removes it.');
  }
}

async function run(flags: UninstallOptions & JsonFlag): Promise<void> {
  const collected: Collected = { clients: [], notes: [] };
  const dialogue = {
    ...(flags.json ? inJson(flags, collected) : inTerminal(flags)),
    confirmRemoval: () => confirm('Your agents will no longer be guarded. Go on?'),
    confirmKeyDeletion,
  };
  report(flags, { ...(await uninstall(flags, dialogue)), ...collected }, sayResult);
}

export function register(program: Command): void {
  program
    .command('uninstall')
    .description('take the hook and the tools out of every client; your key stays')
    .option('--yes', 'do not ask first')
    .option('--delete-key [DID]', "also delete your key and its records; it asks again, unless you give the key's did")
    .addOption(new Option('--dry-run', 'show each edit that it would make, and make none').implies({ print: true }))
    .option(...JSON_FLAG)
    .action(run);
}
