// Plans `sovereign system uninstall`. Nothing is deleted until the person has a verified copy of their keystore.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import {
  allServices,
  enrolmentFile,
  ORGANISATION_POLICY,
  type Service,
  SYSTEM_PROGRAM,
  SYSTEM_SETTINGS,
} from '../../shared/host/system.ts';
import { accounts } from './accounts.ts';
import { enrolmentStep, hookSteps, removeEmptyFolders, rootFileSteps } from './edits.ts';
import { removeFolder } from './folders.ts';
import { planHookRemoval, SOURCE_FILE } from './hooks.ts';
import { handKeyBack, isHandedBack } from './key.ts';
import { namedUser, otherServices } from './person.ts';
import { removeProgram } from './program.ts';
import { answers, startService, stopService, unregisterService } from './service.ts';
import type { Plan, Step } from './steps.ts';

export interface UninstallOptions {
  user?: string;
  home?: string;
}

/** The record is searched, and not the system's users, because the person's account may have been deleted. */
export function serviceNamed(name: string): Service {
  const service = allServices().find(({ person }) => [person.name, String(person.uid)].includes(name));
  if (service) return service;
  throw new CodedError(
    'no_user',
    'That user has no system install here. "sudo sovereign system status" lists those who do.',
  );
}

function removeEnrolment({ person }: Service): Step {
  const file = enrolmentFile(person.uid);
  function run(): void {
    fs.rmSync(file);
    removeEmptyFolders(path.dirname(file), SYSTEM_SETTINGS);
  }
  return { description: `Delete ${file}.`, run };
}

/** It must outlast the last enrolment, because a second run reads it to see that the restored hook can stay. */
const forgetSource: Step = {
  description: `Delete ${SOURCE_FILE}.`,
  run() {
    fs.rmSync(SOURCE_FILE, { force: true });
    removeEmptyFolders(SYSTEM_SETTINGS);
  },
};

/** The service's folder keeps its copy until the end, so handing that to a second home would fork the history. */
function changeHome(service: Service, home: string): void {
  if (home !== service.personalHome && isHandedBack(service))
    throw new CodedError(
      'identity_exists',
      `An earlier uninstall has already handed the keystore back to ${service.personalHome}. Run this command without --home to finish it.`,
    );
  service.personalHome = home;
}

export async function planUninstall({ user, home }: UninstallOptions): Promise<Plan> {
  // An install or an uninstall that was killed can leave the program with nobody to use it.
  if (allServices().length === 0 && fs.existsSync(SYSTEM_PROGRAM))
    return { steps: [], lastSteps: [forgetSource, removeProgram()], notices: [] };
  const service = serviceNamed(namedUser(user));
  if (home !== undefined) changeHome(service, path.resolve(home));
  const { person, keyHolder, folder } = service;
  const isLastUser = otherServices(service).length === 0;
  const wasRunning = await answers(service);
  const { edits, notices } = await planHookRemoval(service, isLastUser);

  const steps = [
    {
      description: `Stop the service of ${person.name}.`,
      run: () => stopService(service),
      undo: () => wasRunning && startService(service),
    },
    ...(home === undefined ? [] : [enrolmentStep(service)]),
    handKeyBack(service),
    ...hookSteps(edits, person),
  ];
  const lastSteps = [
    ...unregisterService(service, isLastUser),
    { description: `Delete ${folder}.`, run: () => removeFolder(service) },
    {
      description: `Remove the system user ${keyHolder.name} and its group.`,
      run: () => accounts.remove(keyHolder.name),
    },
    ...(isLastUser ? rootFileSteps(`Delete ${ORGANISATION_POLICY}.`, ORGANISATION_POLICY, undefined) : []),
    // It goes late, because a second run needs it to finish the steps before.
    removeEnrolment(service),
  ];
  notices.push(`A script of ${person.name}'s can read the key again. "sovereign key passphrase" encrypts it.`);
  if (isLastUser) lastSteps.push(forgetSource, removeProgram());
  return { steps, lastSteps, notices };
}
