// `sovereign setup` with no flags. It asks what the person wants, and returns the equivalent options.
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { absolutePath, readSettings } from '../../shared/host/settings.ts';
import { ownService } from '../../shared/host/system.ts';
import { counted, withCommas } from '../../shared/text.ts';
import type { LocalClient } from '../clients/machine.ts';
import { chooseClients, type SetupOptions } from './setup.ts';
import { canInstallSystem, installCommand, installSystem } from './system-install.ts';
import { NO_TOOLS } from './toolsets.ts';

export interface Conversation {
  tell(line: string): void;
  /** Returns the line that the person typed. */
  ask(question: string): Promise<string>;
  bake(source: string, out: string): Promise<void>;
}

const PURPOSES = [
  { toolsets: [NO_TOOLS], label: 'A guard. It stops dangerous calls, records each session, and lets you undo.' },
  { toolsets: ['walk'], label: 'Answers from my notes. The agent searches a folder of yours, and cites it.' },
  { toolsets: ['all'], label: 'Every tool. The guard, and all the tools of both servers.' },
] as const;
const [GUARD, NOTES] = PURPOSES;

const RECENT = { newest: 10, mostMs: 4000 };

/** An empty answer is a yes. */
async function agrees({ ask }: Conversation, question: string): Promise<boolean> {
  for (;;) {
    const answer = await ask(`${question} [Y/n]`);
    if (/^(y|yes|n|no)?$/i.test(answer)) return !/^n/i.test(answer);
  }
}

async function wantsSystemInstall(talk: Conversation): Promise<boolean> {
  if (ownService() || !canInstallSystem()) return false;
  talk.tell('A system install gives your key and your rules to a separate system user, so that a script that your');
  talk.tell('agent runs cannot read the key, erase the record or switch the guard off. It needs sudo.');
  const wanted = await agrees(talk, 'Use a system install (recommended)?');
  talk.tell('');
  return wanted;
}

async function choosePurpose({ tell, ask }: Conversation): Promise<(typeof PURPOSES)[number]> {
  tell('What do you want?');
  for (const [index, { label }] of PURPOSES.entries()) tell(`  ${index + 1}. ${label}`);
  for (;;) {
    const chosen = PURPOSES[Number((await ask('Type 1, 2 or 3. [1]')) || 1) - 1];
    if (chosen) return chosen;
  }
}

/** Asks until a folder bakes. Returns where the bake is. */
async function bakeNotes({ tell, ask, bake }: Conversation): Promise<string> {
  const out = path.join(readSettings().home, 'notes');
  for (;;) {
    // A terminal puts quotes around a folder that is dragged into it.
    const source = (await ask('Which folder holds your notes?')).replace(/^(['"])(.*)\1$/, '$2');
    if (!source) continue;
    try {
      await bake(absolutePath(source), out);
      return out;
    } catch (error) {
      tell(asCodedError(error).message.replace('SOURCE', 'That'));
    }
  }
}

async function showReplay({ tell }: Conversation): Promise<void> {
  const { replay } = await import('../replay/replay.ts');
  // This is only a preview, so a transcript or a policy that cannot be read must not stop the set-up.
  const replayed = await replay([], () => {}, RECENT).catch(() => undefined);
  if (!replayed?.result.calls.length) return;
  const { result, stops } = replayed;
  const count = (decision: string): string => withCommas(stops.filter((stop) => stop.decision === decision).length);
  tell(
    `Of ${counted(result.calls.length, 'call')} from your recent sessions, the guard would have denied ${count('denied')} and asked about ${count('asked')}.`,
  );
  for (const { decision, call } of stops.slice(-3)) tell(`  ${decision.padEnd(6)}  ${call}`);
  if (stops.length > 0) tell('"sovereign replay" gives the reasons.');
}

async function chooseAmong(clients: LocalClient[], talk: Conversation): Promise<LocalClient[]> {
  if (await agrees(talk, `Set up ${clients.map(({ title }) => title).join(', ')}?`)) return clients;
  const chosen: LocalClient[] = [];
  for (const client of clients.length > 1 ? clients : []) {
    if (await agrees(talk, `  Set up ${client.title}?`)) chosen.push(client);
  }
  return chosen;
}

/** Returns undefined if the person chose no client. If they asked for a system install, this also attempts that. */
export async function askWhatToSetUp(talk: Conversation): Promise<SetupOptions | undefined> {
  const found = chooseClients(undefined);
  const isSystem = await wantsSystemInstall(talk);
  const purpose = await choosePurpose(talk);
  const usable = found.filter((client) => purpose !== GUARD || client.hook);
  if (usable.length === 0) {
    throw new CodedError(
      'no_client',
      'No client with hooks was found. "sovereign proxy" can guard the others\' servers.',
    );
  }
  const bake = purpose === NOTES ? await bakeNotes(talk) : undefined;
  const hook = purpose !== NOTES || isSystem || (await agrees(talk, "Guard the agent's calls too?"));
  talk.tell('');
  if (hook) await showReplay(talk);
  const clients = await chooseAmong(usable, talk);
  if (clients.length === 0) return undefined;

  const options = { client: clients.map(({ name }) => name), toolsets: [...purpose.toolsets], hook, isGuided: true };
  const hooked = clients.filter((client) => client.hook).map(({ name }) => name);
  if (!isSystem) return { ...options, bake };
  // Given no client, a system install would guard every one that it finds, and the person has declined those.
  if (hooked.length === 0 && found.some((client) => client.hook)) {
    talk.tell('No client that you chose has hooks, so setup goes on without a system install.');
    return { ...options, bake };
  }
  if ((await installSystem(hooked, bake)) && ownService()) return options;
  talk.tell('The system install did not finish, so setup goes on without it. You can try it again later with:');
  talk.tell(`  ${installCommand(hooked, bake)}`);
  return { ...options, bake };
}
