// Talks to `swordsman commits`. That may run as a user who cannot read the repository, so it asks us for git's objects.
import fs from 'node:fs';
import path from 'node:path';
import type { Absent, Objects, Question } from '../../shared/commits.ts';
import { projectOf, worktreesOf } from '../../shared/host/project.ts';
import { LARGEST_FILE } from '../../shared/watch.ts';
import { type Access, type Ask, withSavedFiles } from '../changes/owner.ts';
import { readObjects } from './git.ts';

/** The top folders of a repository's worktrees, since a line may have been written in any of them. */
export function foldersOf(top: string): string[] {
  const worktrees = worktreesOf(projectOf(top).repository ?? top).filter((folder) => fs.existsSync(folder));
  return [...new Set([top, ...worktrees.map((folder) => fs.realpathSync.native(folder))])];
}

async function answerTo(top: string, question: Question): Promise<Objects | Absent> {
  if ('absent' in question) return { absent: question.absent.filter((name) => !fs.existsSync(path.join(top, name))) };
  const found = await readObjects(top, question.objects, (type) =>
    type === 'blob' ? LARGEST_FILE : Number.MAX_SAFE_INTEGER,
  );
  const objects = question.objects.map((id) => found.get(id));
  return { objects: objects.map((object) => (object ? [object.type, object.content.toString('base64')] : null)) };
}

const isQuestion = (said: object): said is Question => 'objects' in said || 'absent' in said;

/**
 * Gives `work` an `ask` that answers the Swordsman's requests for objects itself, and returns only the final answer.
 */
export function withSwordsman<T>(top: string, access: Access, work: (ask: Ask) => Promise<T>): Promise<T> {
  const answering =
    (ask: Ask): Ask =>
    async <Answer>(request: object) => {
      let said = await ask<object>(request);
      while (isQuestion(said)) said = await ask(await answerTo(top, said));
      return said as Answer;
    };
  return withSavedFiles(access, (ask) => work(answering(ask)), 'commits');
}
