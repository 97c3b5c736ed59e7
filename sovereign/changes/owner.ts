// Talks to `swordsman changes`, the owner's command that reads the saved files. No MCP tool returns them.

import { spawn } from 'node:child_process';
import fs from 'node:fs';
import readline from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { CodedError } from '../../shared/errors.ts';
import { homeFrom } from '../../shared/host/home.ts';
import { projectOf } from '../../shared/host/project.ts';
import { ownService } from '../../shared/host/system.ts';
import type { Choice } from '../../shared/undo.ts';
import { errorIn, isFailure } from '../swordsman/commands.ts';
import { locate } from '../swordsman/locate.ts';
import { startSwordsman } from '../swordsman/start.ts';
import { pathOnDisk } from './entry.ts';

export interface Access {
  passphraseFile?: string | undefined;
  /** The command that runs `swordsman` as the user who has the keystore. Its words are split at spaces. */
  via?: string | undefined;
}

export type Selection = Omit<Choice, 'project' | 'purpose'>;

/** Sends a request, and returns the answer. */
export type Ask = <Answer>(request: object) => Promise<Answer>;

const KEY_ELSEWHERE_MESSAGE =
  'The saved files are with a Swordsman that is another user, or outside this sandbox, and its socket gives none out. ' +
  `Say how to run it as that user, as in --via 'sudo -u swordsman env AGENTPRIVACY_HOME=/var/lib/sovereign node /opt/sovereign-suite/dist/swordsman/main.js'.`;

export function choiceOf(
  purpose: Choice['purpose'],
  { session, call, since, until, paths, except }: Selection,
): Choice {
  const project = fs.realpathSync.native(projectOf(process.cwd()).root);
  return {
    project,
    purpose,
    session,
    call,
    since,
    until,
    paths: paths?.map(pathOnDisk),
    except: except?.map(pathOnDisk),
  };
}

export async function withSavedFiles<T>(
  { passphraseFile, via }: Access,
  work: (ask: Ask) => Promise<T>,
  command: 'changes' | 'commits' = 'changes',
): Promise<T> {
  const [program, ...words] = via?.split(' ').filter(Boolean) ?? [];
  const home = homeFrom(process.env.AGENTPRIVACY_HOME);
  if (!program && !ownService(home) && locate({ home }).keyElsewhere)
    throw new CodedError('no_identity', KEY_ELSEWHERE_MESSAGE);
  const args = [command, '--json', ...(passphraseFile ? ['--passphrase-file', passphraseFile] : [])];
  // A Swordsman that we start keeps the terminal as its input, to ask for a passphrase, and takes requests on
  // descriptor 3. With --via they go on standard input, because sudo closes descriptor 3.
  const child = program
    ? spawn(program, [...words, ...args], { stdio: ['pipe', 'pipe', 'inherit'] })
    : startSwordsman([...args, '--input', '3'], { stdio: ['inherit', 'pipe', 'inherit', 'pipe'] });
  const requests = (child.stdio[program ? 0 : 3] as Writable).on('error', () => {});
  child.on('error', () => {});
  const lines = readline.createInterface({ input: child.stdout as Readable })[Symbol.asyncIterator]();

  async function ask<Answer>(request: object): Promise<Answer> {
    requests.write(`${JSON.stringify(request)}\n`);
    let text: string = (await lines.next()).value ?? '';
    // An error is printed as JSON over several lines, and nothing follows it, so read to the end.
    if (text === '{') {
      requests.end();
      for await (const line of lines) text += line;
    }
    if (!text.startsWith('{'))
      throw new CodedError('server_failed', `"${via ?? 'swordsman'} ${command}" gave no answer. Check that it runs.`);
    const answer = JSON.parse(text);
    if (isFailure(answer)) throw errorIn(answer);
    return answer;
  }
  return work(ask).finally(() => requests.end());
}
