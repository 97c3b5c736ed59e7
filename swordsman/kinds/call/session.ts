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

/** Which client reported an event, through which channel, and in which project. */
export interface Source {
  channel: Exclude<Channel, 'agent'>;
  /** The client's name, as setup knows it. */
  client: string;
  /** The project that contains the event's working folder. */
  project?: Checkout | undefined;
  /** The project that the client says the session was opened in. */
  opened?: Checkout | undefined;
  /** The contents of `.env` and similar files. They are only for `knownSecrets`, and must never enter a stored hash. */
  secretFiles?: SecretFile[] | undefined;
  /** The hash of the profile that confines the client. Take it from the connection, never from an argument. */
  confined?: string | undefined;
}

const MOST_SESSIONS = 1000;
const firstProjects = new Map<string, Checkout | undefined>();

/** The client's id for a session. Calls that come with none are grouped by client and day. */
export const sessionIdOf = ({ client }: Source, { session }: Origin, now: number): string =>
  session ?? `${client} ${msToIso(now).slice(0, 10)}`;

/** The ledger's name for the session of an event. */
export function sessionOf(view: View, source: Source, origin: Origin): string {
  return sessionName(view.dataKey(), sessionIdOf(source, origin, view.now));
}

/** The project under which the session's first step was recorded. */
function recordedProject(view: View, session: string): Checkout | undefined {
  const entry = view.history.newest(sessionKind.tags.start(session));
  const step = entry && stepIn(entry);
  const root = step && textIn(objectIn(tryJson(readDetails(view.files, view.dataKey(), step).text ?? '')).project);
  return root ? { root } : undefined;
}

/**
 * The project in which the session began. Some clients report only each call's own folder, so the first project that is
 * seen in a session is remembered.
 */
export async function sessionProject(
  { gate, settings }: SwordsmanContext,
  source: Source,
  origin: Origin,
): Promise<Checkout | undefined> {
  if (source.opened || origin.session === undefined) return source.opened;
  const key = JSON.stringify([settings.keystore, origin.session]);
  // If this process started in the middle of the session, the project is read from the session's first step.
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
  startProject: Checkout | undefined,
): Setting {
  return {
    client,
    session,
    subagent,
    project: project?.repository ?? startProject?.repository ?? startProject?.root ?? project?.root,
  };
}

/** What is recorded of a call, apart from its decision. */
export const describeCall = (
  setting: Setting,
  kept: KeptCall,
  workingDir: string | undefined,
): Omit<CallDetails, 'at' | 'decision'> => ({
  ...setting,
  ...kept,
  workingDir: workingDir === setting.project ? undefined : workingDir,
});
