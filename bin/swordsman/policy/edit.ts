// policy set, unset, edit, apply and log.
import type { Command } from 'commander';
import { report } from '../../../shared/host/command.ts';
import { say } from '../../../shared/host/terminal.ts';
import { tryJson } from '../../../shared/json.ts';
import { applyFile, changePolicy, editInEditor, listChanges } from '../../../swordsman/owner/commands/policy-edit.ts';
import { type Flags, keyedCommand, sayDifference, sayEdited } from './print.ts';

const HOW = { command: 'changed by command', edit: 'found edited', organisation: 'changed by the organisation' };

async function set(member: string, value: unknown, flags: Flags): Promise<void> {
  report(flags, await changePolicy({ member, value }, flags), sayEdited);
}

async function edit(flags: Flags): Promise<void> {
  report(flags, await editInEditor(flags), sayEdited);
}

async function apply(file: string, flags: Flags): Promise<void> {
  report(flags, await applyFile(file, flags), sayEdited);
}

async function log(flags: Flags): Promise<void> {
  report(flags, { changes: await listChanges({}, flags) }, ({ changes }) => {
    if (changes.length === 0) say('The ledger records no change of the policy.');
    for (const { seq, at, how, changes: members } of changes) {
      say(`#${seq} ${at.replace(/\.\d+/, '')} ${HOW[how]}`);
      members.forEach(sayDifference);
    }
  });
}

export function registerEdits(policy: Command): void {
  keyedCommand(policy, 'set', 'change one setting, such as guard.mode')
    .argument('<MEMBER>', 'such as guard.mode')
    .argument('<VALUE>', 'JSON, or else text')
    .action((member: string, value: string, flags: Flags) => set(member, tryJson(value) ?? value, flags));
  keyedCommand(policy, 'unset', 'give one setting its default again')
    .argument('<MEMBER>')
    .action((member: string, flags: Flags) => set(member, undefined, flags));
  keyedCommand(policy, 'edit', 'edit a copy in $EDITOR, and put it in force if it is valid').action(edit);
  keyedCommand(policy, 'apply', 'put a whole policy in force, if it is valid')
    .argument('<FILE>', '- is standard input')
    .action(apply);
  keyedCommand(policy, 'log', 'list the changes of the policy').action(log);
}
