// The agent's last message, for a client that tells it only to its own transcript.
import path from 'node:path';
import type { HookClient } from '../../shared/clients/index.ts';
import { thisMachine } from './machine.ts';
import { tailOf } from './transcripts.ts';

export function lastMessageOf({ files, hook }: HookClient, session = ''): string | undefined {
  const { lastMessage } = hook.transcript;
  // The session's id becomes part of a path.
  if (!lastMessage || !/^[\w-]+$/.test(session)) return undefined;
  const [folder = ''] = files(thisMachine()).transcripts ?? [];
  return lastMessage.in(tailOf(path.join(folder, lastMessage.file(session))) ?? '');
}
