// The steps that concern the key. Each runs `swordsman`, because this process may never hold the seed.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { asUser } from '../../shared/host/as-user.ts';
import { type Service, SYSTEM_NODE, systemScript } from '../../shared/host/system.ts';
import { readWitnesses } from '../../shared/host/witness-files.ts';
import { type JsonObject, objectIn, tryJson } from '../../shared/json.ts';
import { askSwordsman, errorIn, isFailure } from '../swordsman/commands.ts';
import type { Plan, Step } from './steps.ts';

/** `identity.json.moving` is what swordsman/keystore/move.ts leaves on the side that does not sign. */
const [LIVE, MOVING] = ['identity.json', 'identity.json.moving'];

const holds = (home: string, name: string): boolean =>
  fs.lstatSync(path.join(home, 'swordsman', name), { throwIfNoEntry: false }) !== undefined;

const personHolds = ({ person, personalHome }: Service, name: string): boolean =>
  asUser(person, () => holds(personalHome, name));

async function move({ person }: Service, way: 'in' | 'out' | 'tidy'): Promise<unknown> {
  const answer = await askSwordsman(['move', String(person.uid), way], { isolated: true, interactive: true }).catch(
    () => {
      throw new CodedError('interrupted', 'The move of the keystore was cut short.');
    },
  );
  if (isFailure(answer)) throw errorIn(answer);
  return answer.outcome;
}

async function moveOrFail(service: Service, way: 'in' | 'out'): Promise<void> {
  if ((await move(service, way)) !== 'in both') return;
  const other = path.join(service.personalHome, 'swordsman');
  throw new CodedError(
    'identity_exists',
    `${other} holds a second keystore, which is never overwritten. Move it away.`,
  );
}

function asKeyHolder({ keyHolder, person, home }: Service, args: string[]): JsonObject {
  const { stdout } = spawnSync(SYSTEM_NODE, [systemScript('swordsman'), ...args, '--json'], {
    uid: keyHolder.uid,
    gid: keyHolder.gid,
    env: { HOME: person.home, AGENTPRIVACY_HOME: home },
    cwd: '/',
    encoding: 'utf8',
  });
  const answer = objectIn(tryJson(stdout ?? ''));
  if (Object.keys(answer).length === 0)
    throw new CodedError('server_failed', `"swordsman ${args[0]}" gave no answer when ${keyHolder.name} ran it.`);
  if (isFailure(answer)) throw errorIn(answer);
  return answer;
}

/** A key that was made in this run is known to nobody, so a rollback deletes it along with the service's folder. */
function makeKey(service: Service, notices: string[]): Step {
  return {
    description: `Make a new key in ${service.home}/swordsman.`,
    run() {
      const { did } = objectIn(asKeyHolder(service, ['init', '--salt']).identity);
      notices.push(`The new key is ${did}. Back it up with "sudo sovereign key export FILE".`);
    },
  };
}

/** The key holder cannot write a folder of the person's, such as one that is synced from their home. */
function witnessNotices({ person, keyHolder }: Service, keystore: string): string[] {
  return asUser(person, () => readWitnesses(keystore)).flatMap(({ name, place }) =>
    'folder' in place
      ? `The witness ${name} is shown the ledger by ${keyHolder.name} from now on. Let that user write ${place.folder}, or add another witness.`
      : [],
  );
}

/** Gives the service its key: the one that it has, or else the person's, or else a new one. */
export function planKey(service: Service, isUpgrade: boolean): Plan {
  const keystore = path.join(service.personalHome, 'swordsman');
  const [isLive, isMoving] = [personHolds(service, LIVE), personHolds(service, MOVING)];
  const tidy = {
    description: `Delete what the move leaves in ${service.personalHome}.`,
    run: () => move(service, 'tidy'),
  };
  const notices: string[] = [];

  if (holds(service.home, LIVE)) {
    if (isLive)
      notices.push(
        `${keystore} holds another keystore, which is left alone and is not used. If it is a copy of the same key, a script can read that key, so delete it.`,
      );
    return { steps: [], lastSteps: isMoving && !isLive ? [tidy] : [], notices };
  }
  if (!isLive && !isMoving) return { steps: [makeKey(service, notices)], lastSteps: [], notices };

  notices.push(
    'The service starts unattended, so its key has no passphrase. If the key has one now, you are asked for it, and the key is then stored unencrypted.',
    'Earlier backups still hold this key. If a script may have read it, replace it: "sovereign key rotate --help" says how.',
    ...witnessNotices(service, keystore),
  );
  const step = {
    description: `Move the keystore ${keystore}, with its history, exports and public store, to ${service.home}.`,
    run: () => moveOrFail(service, 'in'),
    // The service may have signed by now, so the keystore is moved back, and the copy that was left is not used. When
    // an earlier run has already enrolled the person, their commands go on looking for the key in the service.
    undo: () => isUpgrade || moveOrFail(service, 'out'),
  };
  return { steps: [step], lastSteps: [tidy], notices };
}

export const isHandedBack = (service: Service): boolean => !holds(service.home, LIVE) && personHolds(service, LIVE);

export const handKeyBack = (service: Service): Step => ({
  description: `Move the keystore, with its history, exports and public store, back to ${service.personalHome}.`,
  run: () => moveOrFail(service, 'out'),
  async undo() {
    if (!holds(service.home, LIVE) && holds(service.home, MOVING)) await move(service, 'in');
    if (personHolds(service, MOVING)) await move(service, 'tidy');
  },
});

export const turnRecordingOn = (service: Service): Step => ({
  description:
    'Turn recording on, so that calls and changed files are kept, encrypted, for "sovereign calls" and "undo".',
  run: () => asKeyHolder(service, ['policy', 'set', 'recordCalls', 'true']),
});
