// policy set, unset, edit, apply and log.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import type { Command } from 'commander';
import { CodedError } from '../../../shared/errors.ts';
import { report } from '../../../shared/host/command.ts';
import { readInput } from '../../../shared/host/input.ts';
import { say } from '../../../shared/host/terminal.ts';
import { tryJson } from '../../../shared/json.ts';
import { bytesToText, shellWord } from '../../../shared/text.ts';
import { readText } from '../../../swordsman/keystore/keystore.ts';
import { editPolicy, pastChanges, rewritePolicy, withMember } from '../../../swordsman/owner/policy.ts';
import { unlockedGate } from '../owner.ts';
import { type Flags, keyedCommand, sayDifference, sayEdited } from './print.ts';

async function setMember(member: string, value: unknown, flags: Flags): Promise<void> {
  const gate = await unlockedGate(flags);
  report(flags, await editPolicy(gate, (written) => withMember(written, member, value)), sayEdited);
}

/** As for git, the variable is a shell command, such as `code --wait`. */
function runEditor(file: string): void {
  const isWindows = process.platform === 'win32';
  const editor = process.env.VISUAL || process.env.EDITOR || (isWindows ? 'notepad' : 'vi');
  const { status } = spawnSync(`${editor} ${isWindows ? `"${file}"` : shellWord(file)}`, {
    shell: true,
    stdio: 'inherit',
  });
  if (status !== 0) throw new CodedError('editor_failed', 'The editor failed, so nothing changed. Check EDITOR.');
}

/** The copy is made in the keystore, where no agent can change it while it is open. */
async function editCopy(flags: Flags): Promise<void> {
  const gate = await unlockedGate(flags);
  const { policy: file } = gate.keystore.files;
  const [copy, before] = [file.replace(/json$/, `${process.pid}.json`), readText(file)];
  fs.writeFileSync(copy, before ?? '{}\n', { mode: 0o600 });
  try {
    runEditor(copy);
    const edited = await rewritePolicy(gate, (text) => {
      if (text === before) return readText(copy) ?? '';
      throw new CodedError('busy', 'The policy was changed while your editor was open.');
    });
    report(flags, edited, sayEdited);
  } catch (error) {
    if (error instanceof CodedError && readText(copy) !== before) {
      const next = `Your edit is kept. Once it is right, run: swordsman policy apply ${shellWord(copy)}`;
      throw new CodedError(error.code, `${error.message} ${next}`);
    }
    fs.rmSync(copy, { force: true });
    throw error;
  }
  fs.rmSync(copy, { force: true });
}

async function applyFile(file: string, flags: Flags): Promise<void> {
  const text = bytesToText(await readInput(file));
  report(flags, await rewritePolicy(await unlockedGate(flags), () => text), sayEdited);
}

async function listChanges(flags: Flags): Promise<void> {
  report(flags, { changes: await pastChanges(await unlockedGate(flags)) }, ({ changes }) => {
    if (changes.length === 0) say('The ledger records no change of the policy.');
    for (const { seq, at, how, changes: members } of changes) {
      say(`#${seq} ${at.replace(/\.\d+/, '')} ${how === 'edit' ? 'found edited' : 'changed by command'}`);
      members.forEach(sayDifference);
    }
  });
}

export function registerEdits(policy: Command): void {
  keyedCommand(policy, 'set', 'set one member')
    .argument('<MEMBER>', 'such as guard.mode')
    .argument('<VALUE>', 'JSON, or else text')
    .action((member: string, value: string, flags: Flags) => setMember(member, tryJson(value) ?? value, flags));
  keyedCommand(policy, 'unset', 'give one member its default again')
    .argument('<MEMBER>')
    .action((member: string, flags: Flags) => setMember(member, undefined, flags));
  keyedCommand(policy, 'edit', 'edit a copy in $EDITOR, and put it in force if it is valid').action(editCopy);
  keyedCommand(policy, 'apply', 'put a whole policy in force, if it is valid')
    .argument('<FILE>', '- is standard input')
    .action(applyFile);
  keyedCommand(policy, 'log', 'list the changes of the policy').action(listChanges);
}
