// Writes or deletes one text file as a step. A person's file is read and written with that person's rights.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { asUser, type Ids, ROOT } from '../../shared/host/as-user.ts';
import { writeAll, writeAtomically } from '../../shared/host/disk.ts';
import { ifPresent, readNamedFile } from '../../shared/host/files.ts';
import { type Enrolment, enrolmentFile } from '../../shared/host/system.ts';
import { checkOnlyRootWrites } from '../../shared/host/writers.ts';
import type { FileEdit } from './hooks.ts';
import type { Step } from './steps.ts';

const textOf = (file: string): string | undefined =>
  fs.statSync(file, { throwIfNoEntry: false }) && readNamedFile(file, file, []).toString();

/** Removes `folder` and those above it, as far as `top`, while they are empty. */
export function removeEmptyFolders(folder: string, top = folder): void {
  for (let at = folder; at.startsWith(top) && ifPresent(() => fs.readdirSync(at))?.length === 0; at = path.dirname(at))
    fs.rmdirSync(at);
}

/** A file that exists keeps its mode, and a link stays a link. */
function put(file: string, text: string | undefined, newMode: number): void {
  if (text === undefined) {
    fs.rmSync(file, { force: true });
    return;
  }
  const real = ifPresent(() => fs.realpathSync(file)) ?? file;
  const mode = fs.statSync(real, { throwIfNoEntry: false })?.mode ?? newMode;
  writeAtomically(real, (fd) => {
    writeAll(fd, Buffer.from(text));
    fs.fchmodSync(fd, mode & 0o777);
  });
}

interface Edit {
  file: string;
  /** Undefined means that there is no such file. */
  before: string | undefined;
  after: string | undefined;
}

function editStep(description: string, { file, before, after }: Edit, user: Ids): Step {
  // Otherwise another user could undo the edit, or lead root's write elsewhere with a link.
  if (user.uid === 0) checkOnlyRootWrites(file);
  // Everyone must read root's files, while a person's may hold their tokens.
  const newMode = user.uid === 0 ? 0o644 : 0o600;
  let found: { text: string | undefined } | undefined;
  let madeFolder: string | undefined;
  function run(): void {
    const text = textOf(file);
    const withoutBom = (some: string | undefined): string | undefined => some?.replace(/^\ufeff/, '');
    if (withoutBom(text) !== withoutBom(before)) throw new CodedError('busy', `${file} changed meanwhile. Try again.`);
    found = { text };
    if (after !== undefined) madeFolder = fs.mkdirSync(path.dirname(file), { recursive: true });
    put(file, after, newMode);
  }
  function undo(): void {
    if (found && textOf(file) !== found.text) put(file, found.text, newMode);
    if (madeFolder) removeEmptyFolders(path.dirname(file), madeFolder);
  }
  return { description, run: () => asUser(user, run), undo: () => asUser(user, undo) };
}

/** No step is needed if root's file is already as wanted. */
export function rootFileSteps(description: string, file: string, after: string | undefined): Step[] {
  const before = textOf(file);
  return before === after ? [] : [editStep(description, { file, before, after }, ROOT)];
}

export const hookSteps = (edits: FileEdit[], person: Ids): Step[] =>
  edits.map((edit) => editStep(`${edit.summary} (${edit.file}).`, edit, edit.owner === 'root' ? ROOT : person));

/** The text is made when the step runs, because only then are the key holder's ids known. */
export function enrolmentStep(enrolment: Enrolment): Step {
  const file = enrolmentFile(enrolment.person.uid);
  let steps: Step[] = [];
  return {
    description: `Write ${file}, by which the commands of ${enrolment.person.name} find their key.`,
    run() {
      const { format, person, keyHolder, personalHome, clients } = enrolment;
      steps = rootFileSteps(
        '',
        file,
        `${JSON.stringify({ format, person, keyHolder, personalHome, clients }, null, 2)}\n`,
      );
      steps[0]?.run();
    },
    undo: () => steps[0]?.undo?.(),
  };
}
