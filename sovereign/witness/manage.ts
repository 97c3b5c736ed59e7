// Adding, listing and removing the owner's witnesses.
import fs from 'node:fs';
import { CodedError } from '../../shared/errors.ts';
import { addressFault, isCosigningKey } from '../../shared/formats/ledger/witness-place.ts';
import { absolutePath } from '../../shared/host/home.ts';
import type { Settings } from '../../shared/host/settings.ts';
import { ORGANISATION_POLICY } from '../../shared/host/system.ts';
import {
  deleteWitness,
  endAlarm,
  ORGANISATION_PREFIX,
  RESTORE,
  WITNESS_NAME,
  type Witness,
  writeWitness,
} from '../../shared/host/witness-files.ts';
import { quoted } from '../../shared/text.ts';
import { currentWitnesses } from './organisation.ts';
import { headOf, type Push, push } from './push.ts';

const usage = (message: string): CodedError => new CodedError('bad_usage', message);

function serverAt(written: string, key = ''): Witness['place'] {
  const fault = addressFault(written);
  if (fault) throw usage(fault);
  if (isCosigningKey(key)) return { url: new URL(written).href, key: key.trim() };
  throw usage("Give --key the witness's whole cosigning key, as its operator publishes it: NAME+ID+KEY.");
}

function folderAt(written: string, key: string | undefined): Witness['place'] {
  const folder = absolutePath(written);
  if (key !== undefined) throw usage('A folder takes no --key. For a server, give its https:// address.');
  if (fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return { folder };
  throw usage(`${folder} is not a folder. Make it first, in a place that is synced to another machine.`);
}

export interface NewWitness {
  name: string;
  /** A server's address, or a folder. */
  where: string;
  key?: string | undefined;
  /** The Swordsman that is to sign its first checkpoint. */
  socket?: string | undefined;
}

/**
 * Stores a witness and pushes a checkpoint to it. `added` is called unless the witness is unfit, even if the push
 * fails.
 */
export async function addWitness(
  settings: Settings,
  { name: written, where, key, socket }: NewWitness,
  added: (name: string) => void,
): Promise<Push> {
  const { keystore } = settings;
  if (!fs.existsSync(keystore))
    throw new CodedError('no_identity', 'There is no keystore to witness. Run "sovereign setup".');
  const name = written.trim().toLowerCase();
  if (!WITNESS_NAME.test(name))
    throw usage("A witness's name is up to 64 letters, digits, dots, dashes or underscores.");
  if (name.startsWith(ORGANISATION_PREFIX))
    throw usage(
      `A name that starts with "${ORGANISATION_PREFIX}" is kept for an organisation's witnesses. Choose another.`,
    );
  if (currentWitnesses(keystore).some((other) => other.name === name)) {
    throw usage(`There is a witness called ${name} already. Remove it first, or choose another name.`);
  }
  writeWitness(keystore, { name, place: (/^\w+:\/\//.test(where) ? serverAt : folderAt)(where, key) });
  const pushed = await push(settings, { socket, only: name }).catch((error) => {
    added(name);
    throw error;
  });
  const unfit = pushed.witnesses.find(({ isUnfit }) => isUnfit);
  if (unfit) {
    deleteWitness(keystore, name);
    throw new CodedError('bad_witness', `${name} was not added. ${unfit.notice}`);
  }
  added(name);
  // A refusal is not a failure yet, because a server cannot cosign until its operator has the key that this push
  // prints.
  return { ...pushed, ok: pushed.alarms.length === 0 };
}

export interface ListedWitness {
  name: string;
  /** The organisation's policy names it. */
  organisation?: true;
  url?: string;
  key?: string;
  folder?: string;
  /** The newest checkpoint that it took, its size, and when. */
  checkpoint?: string;
  size?: number;
  at?: string;
  notice?: string;
}

export function listWitnesses(keystore: string): ListedWitness[] {
  return currentWitnesses(keystore).map(({ name, place, last, notice, organisation }) => ({
    name,
    organisation,
    ...place,
    ...(last && { ...last, size: headOf(last.checkpoint).size }),
    notice,
  }));
}

/**
 * Also ends any alarm that the witness raised, because removing it is how the owner says that they do not believe it.
 */
export function removeWitness(keystore: string, written: string): string {
  const name = written.trim().toLowerCase();
  const witnesses = currentWitnesses(keystore);
  const witness = witnesses.find((other) => other.name === name);
  if (!witness) throw usage(`There is no witness ${quoted(name)}. "sovereign witness list" names them.`);
  if (witness.organisation)
    throw new CodedError(
      'organisation_policy',
      `${name} is your organisation's witness. An administrator can take it out of ${ORGANISATION_POLICY}.`,
    );
  endAlarm(keystore, name);
  if (witnesses.length === 1) endAlarm(keystore, RESTORE);
  deleteWitness(keystore, name);
  return name;
}
