// Only a recorded call proves that a client runs its hook. If the client's own transcripts show calls that we did not
// record, the guard was off, whatever the settings say.
import fs from 'node:fs';
import type { Environment } from '../../shared/host/settings.ts';
import { type JsonObject, listIn, objectIn } from '../../shared/json.ts';
import type { LocalHookClient } from '../clients/machine.ts';
import { workSince } from '../clients/transcripts.ts';
import { askSwordsman } from '../swordsman/commands.ts';
import { type Check, fine, installAdvice, problem, warning } from './check.ts';

/** The variables that choose a hook's keystore, or the socket that it asks. */
export interface HookPlace {
  env: Environment;
  socket?: string | undefined;
}

/** A client may write a call down a little after the hook has seen it. */
const LAG_MS = 60_000;
/** A transcript may keep changing this long after its last call, if the person and the agent only talk. */
const TALK_MS = 60 * 60_000;

/** The Swedish locale is used for its format, which is 2026-01-31 14:00:00. */
const timeOf = (at: string | number): string => new Date(at).toLocaleString('sv');

async function callsOf(env: Environment, ...flags: string[]): Promise<JsonObject[] | undefined> {
  const { calls } = objectIn(await askSwordsman(['calls', ...flags], { env }).catch(() => undefined));
  return calls ? listIn(calls).map(objectIn) : undefined;
}

/** `lastSeen` is the time of the client's last call in the account, or 0. */
async function checkUnseenWork(
  client: LocalHookClient,
  env: Environment,
  lastSeen: number,
): Promise<Check | undefined> {
  const { title, hook, hooks, transcripts = [] } = client;
  // Ignore work from before the hook's settings last changed. The link's time counts too, as Nix resets files' times.
  const installed = Math.max(fs.lstatSync(hooks).mtimeMs, fs.statSync(hooks).mtimeMs);
  const work = workSince(transcripts, hook.transcript, Math.max(installed, lastSeen + LAG_MS));
  if (!work || (!work.isCall && work.at < lastSeen + TALK_MS)) return undefined;
  // An erased call may no longer name its client. If one exists from that time, it may be the call that we look for.
  const since = new Date(work.at - (work.isCall ? LAG_MS : TALK_MS)).toISOString();
  if ((await callsOf(env, '--since', since, '--limit', '1000'))?.some((call) => call.client === null)) return undefined;

  const subject = `${title}, unguarded work`;
  const seen = `we have seen no call from it${lastSeen ? ` since ${timeOf(lastSeen)}` : ''}`;
  const did = work.isCall ? 'used a tool' : 'worked';
  const detail = `${title} ${did} at ${timeOf(work.at)}, and ${seen}. Its own record is ${work.file}.`;
  const fix =
    `Mend any other fault of its hook, restart ${title} with no flag that turns hooks off, and have it run a command. ` +
    'If this stays, this version of it does not run the hook.';
  const check = (work.isCall || lastSeen < installed ? problem : warning)(subject, detail, fix);
  return { ...check, comesFirst: true };
}

export async function checkLastCall(client: LocalHookClient, { env, socket }: HookPlace): Promise<Check[]> {
  const subject = `${client.title}, last call`;
  const flags = ['--client', client.name, '--limit', '1'];
  const fix = `Run "sovereign calls ${flags.join(' ')}" in a terminal, as the user who holds the key.`;
  if (socket) return [warning(subject, 'It is behind a socket, and was not looked up.', fix)];

  const [calls, { policy }] = await Promise.all([callsOf(env, ...flags), askSwordsman(['status'], { env })]);
  if (!calls) return [warning(subject, 'The calls could not be read.', fix)];
  // The keystore's check reports a policy that cannot be read.
  if (!policy) return [];
  if (!objectIn(policy).recordCalls) return [warning(subject, 'Calls are not being recorded.', installAdvice(client))];

  const { at, seq } = objectIn(calls[0]);
  const unseen = await checkUnseenWork(client, env, typeof at === 'string' ? Date.parse(at) : 0);
  if (unseen) return [unseen];
  if (typeof at !== 'string') return [fine(subject, 'None yet, and no transcript shows one since setup.')];
  if (seq === null) return [warning(subject, `At ${timeOf(at)} it was denied, because it could not be checked.`, fix)];
  return [fine(subject, `It was recorded at ${timeOf(at)}.`)];
}
