import type { Command } from 'commander';
import { JSON_FLAG, type JsonFlag, report, SOCKET_FLAG } from '../../shared/host/command.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { enterServiceAsRoot } from '../../shared/host/sudo.ts';
import { needsSudo, ownService } from '../../shared/host/system.ts';
import { say, sayCaution, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { alarmInWords } from '../../shared/host/witness-files.ts';
import { countedEntries } from '../../shared/text.ts';
import { addWitness, listWitnesses, removeWitness } from '../../sovereign/witness/manage.ts';
import { type Push, push } from '../../sovereign/witness/push.ts';

type PushFlags = JsonFlag & { socket?: string; unattended?: boolean };

function sayPush({ witnesses, alarms }: Push): void {
  for (const { name, size, notice } of witnesses) {
    if (size !== undefined) sayOutcome(true, `${name} has a checkpoint of ${countedEntries(size)}.`);
    if (notice) sayCaution(`${name}: ${notice}`);
  }
  for (const alarm of alarms) sayOutcome(false, `Signing is stopped. ${alarmInWords(alarm)}`);
}

async function add(name: string, where: string, flags: PushFlags & { key?: string }): Promise<void> {
  const sayAdded = (added: string): void => {
    if (!flags.json) sayOutcome(true, `Added ${added}. It is shown the ledger now, and at the end of each session.`);
  };
  report(
    flags,
    await addWitness(readSettings(), { name, where, key: flags.key, socket: flags.socket }, sayAdded),
    sayPush,
  );
}

function list(flags: JsonFlag): void {
  report(flags, { witnesses: listWitnesses(readSettings().keystore) }, ({ witnesses }) => {
    if (witnesses.length === 0) say('There is no witness. "sovereign witness add" names a server or a synced folder.');
    for (const { name, url, key, folder, size, at, notice } of witnesses) {
      say(name);
      sayFields({
        url,
        key,
        folder,
        'has seen': size === undefined ? 'nothing yet' : `${countedEntries(size)}, at ${at}`,
        notice,
      });
    }
  });
}

function remove(name: string, flags: JsonFlag): void {
  const removed = removeWitness(readSettings().keystore, name);
  report(flags, { ok: true, removed }, () => sayOutcome(true, `Removed ${removed}, and any alarm that it raised.`));
}

function reachKeystore(): void {
  enterServiceAsRoot();
  if (ownService()) throw needsSudo('So are your witnesses, which "sovereign key status" names.');
}

export function register(program: Command): void {
  const witness = program
    .command('witness')
    .description('keep checkpoints of your ledger elsewhere, so that a rollback or a second copy shows')
    .hook('preAction', reachKeystore);
  witness
    .command('add')
    .description('name a witness: a C2SP witness server, or a folder that is synced to another machine')
    .argument('<NAME>', 'what you call it')
    .argument('<WHERE>', "the server's https:// address, or the folder")
    .option('--key <KEY>', "the server's cosigning key: NAME+ID+KEY")
    .option(...SOCKET_FLAG)
    .option(...JSON_FLAG)
    .action(add);
  witness
    .command('list')
    .description('show the witnesses, and what each has seen')
    .option(...JSON_FLAG)
    .action(list);
  witness
    .command('remove')
    .description('forget a witness')
    .argument('<NAME>')
    .option(...JSON_FLAG)
    .action(remove);
  witness
    .command('push')
    .description('show every witness the ledger now')
    .option('--unattended', 'for a timer or a script: leave any rollback or fork alarm for the owner to end')
    .option(...SOCKET_FLAG)
    .option(...JSON_FLAG)
    .action(async (flags: PushFlags) => report(flags, await push(readSettings(), flags), sayPush));
}
