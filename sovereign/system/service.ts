// Installs, starts and stops a person's service, with whichever manager this machine has.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { CodedError } from '../../shared/errors.ts';
import { socketState } from '../../shared/host/socket.ts';
import type { Service } from '../../shared/host/system.ts';
import { rootFileSteps } from './edits.ts';
import { detached } from './managers/detached.ts';
import { jobFiles, launchd } from './managers/launchd.ts';
import type { Manager } from './managers/manager.ts';
import { systemd, UNIT_FILES, UNIT_FOLDER, unitsOf } from './managers/systemd.ts';
import type { Step } from './steps.ts';
import { findTool, runTool, tryTool } from './tools.ts';

const START_MS = 30_000;
/** A process that is ending keeps its socket for a moment. */
const CLOSE_MS = 3000;

const isMac = process.platform === 'darwin';

/** The units are written even if systemd is not running, as when an image is being built. */
const hasSystemd = (): boolean => !isMac && fs.existsSync(UNIT_FOLDER) && findTool('systemctl') !== undefined;

/** sd_booted(3) tests for this folder. */
export const hasManager = (): boolean => isMac || (hasSystemd() && fs.existsSync('/run/systemd/system'));

const manager = (): Manager => (isMac ? launchd : hasManager() ? systemd : detached);

export const answers = async ({ toolSocket }: Service): Promise<boolean> =>
  (await socketState(toolSocket)) === 'answers';

/** The files that tell the service manager about this person's jobs, with their text. */
export const managerFiles = (service: Service): Record<string, string> =>
  isMac ? jobFiles(service) : hasSystemd() ? UNIT_FILES : {};

async function comesTrue(isTrue: () => Promise<boolean>, withinMs: number): Promise<boolean> {
  for (const until = performance.now() + withinMs; performance.now() < until; await sleep(50)) {
    if (await isTrue()) return true;
  }
  return false;
}

export async function stopService(service: Service): Promise<void> {
  await manager().stop(service);
  if (await comesTrue(async () => !(await answers(service)), CLOSE_MS)) return;
  throw new CodedError(
    'socket_in_use',
    `The service of ${service.person.name} still answers, so something else started it. End that process first.`,
  );
}

/** Returns once the service answers. One that hangs is replaced. False means that it was already running. */
export async function startService(service: Service): Promise<boolean> {
  if (await answers(service)) return false;
  await stopService(service);
  manager().start(service);
  if (await comesTrue(() => answers(service), START_MS)) return true;
  throw new CodedError(
    'no_socket',
    `The service of ${service.person.name} did not start. See ${manager().logOf(service)}.`,
  );
}

const isEnabled = (service: Service): boolean =>
  unitsOf(service).every((unit) => tryTool('systemctl', 'is-enabled', unit) !== undefined);

export function registerService(service: Service): Step[] {
  const files = Object.entries(managerFiles(service)).flatMap(([file, text]) =>
    rootFileSteps(`Write ${file}.`, file, text),
  );
  if (!hasSystemd() || isEnabled(service)) return files;
  const units = unitsOf(service);
  const enable = {
    description: `Enable ${units.join(' and ')}, so that they start with the machine.`,
    run: () => runTool('systemctl', 'enable', ...units),
    undo: () => tryTool('systemctl', 'disable', ...units),
  };
  return [...files, enable];
}

/** systemd's files serve everyone, so they go with the last person. */
export function unregisterService(service: Service, isLastUser: boolean): Step[] {
  const units = unitsOf(service);
  const disable = {
    description: `Disable ${units.join(' and ')}.`,
    run: () => tryTool('systemctl', 'disable', ...units),
  };
  const files = isMac || isLastUser ? Object.keys(managerFiles(service)) : [];
  return [
    ...(hasSystemd() ? [disable] : []),
    ...files.flatMap((file) => rootFileSteps(`Delete ${file}.`, file, undefined)),
  ];
}
