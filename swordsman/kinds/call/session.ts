// What the Swordsman knows of a session: its name in the ledger, and the project that it began in.

import type { Origin } from '../../../shared/clients/client.ts';
import type { CallDetails, Setting } from '../../../shared/formats/account/details.ts';
import { stepIn } from '../../../shared/formats/account/step.ts';
import type { Channel } from '../../../shared/formats/evidence/record.ts';
import type { Checkout } from '../../../shared/host/project.ts';
import { objectIn, textIn, tryJson } from '../../../shared/json.ts';
import { keepAtMost } from '../../../shared/lazy.ts';
import type { SecretFile } from '../../../shared/secrets/known.ts';
import { msToIso } from '../../../shared/time.ts';
import type { SwordsmanContext } from '../../context.ts';
import type { KeptCall } from '../../examiner/keep.ts';
import type { View } from '../../gate/kind.ts';
import { sessionKind, sessionName } from './steps.ts';
import { readDetails } from './store.ts';

/** Who tells of an event, and from where. */
export interface Source {
  channel: Exclude<Channel, 'agent'>;
  /** The client's name, as setup knows it. */
  client: string;
  /** The project of the event's own folder. */
  project?: Checkout | undefined;
  /** The project that the client says the session was opened in. */
  opened?: Checkout | undefined;
  /** The `.env` files and their like, for `knownSecrets` alone. They must enter no hash. */
  secretFiles?: SecretFile[] | undefined;
  /** The hash of the profile that confines the client. Take it from the connection, never from an argument. */
  confined?: string | undefined;
}

const MOST_SESSIONS = 1000;
const firstProjects = new Map<string, Checkout | undefined>();

/** Calls that come with no session are grouped by client and day. */
export function sessionOf(view: View, { client }: Source, { session }: Origin): string {
  return sessionName(view.dataKey(), session ?? `${client} ${msToIso(view.now).slice(0, 10)}`);
}

/** The project under which the session's first step was recorded. */
function recordedProject(view: View, session: string): Checkout | undefined {
  const entry = view.history.newest(sessionKind.tags.start(session));
  const step = entry && stepIn(entry);
  const root = step && textIn(objectIn(tryJson(readDetails(view.files, view.dataKey(), step).text ?? '')).project);
  return root ? { root } : undefined;
}

/** Some clients give only each call's own folder, so the first that a session shows is remembered. */
export async function sessionProject(
  { gate, settings }: SwordsmanContext,
  source: Source,
  origin: Origin,
): Promise<Checkout | undefined> {
  if (source.opened || origin.session === undefined) return source.opened;
  const key = JSON.stringify([settings.keystore, origin.session]);
  // A Swordsman that started in mid-session learns it from the account.
  const known = firstProjects.has(key)
    ? firstProjects.get(key)
    : await gate.read((view) => recordedProject(view, sessionOf(view, source, origin)));
  firstProjects.set(key, known ?? source.project);
  keepAtMost(firstProjects, MOST_SESSIONS);
  return known ?? source.project;
}

/** An event outside any repository is filed under its session's project. */
export function settingOf(
  { client, project }: Source,
  { session, subagent }: Origin,
  first: Checkout | undefined,
): Setting {
  return {
    client,
    session,
    subagent,
    project: project?.repository ?? first?.repository ?? first?.root ?? project?.root,
  };
}

/** What is recorded of a call, apart from its decision. */
export const describe = (
  setting: Setting,
  kept: KeptCall,
  workingDir: string | undefined,
): Omit<CallDetails, 'at' | 'decision'> => ({
  ...setting,
  ...kept,
  workingDir: workingDir === setting.project ? undefined : workingDir,
});
