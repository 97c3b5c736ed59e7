// Adding, listing and removing the owner's witnesses.
import fs from 'node:fs';
import { CodedError } from '../../shared/errors.ts';
import { addressFault, isCosigningKey } from '../../shared/formats/ledger/witness-place.ts';
import { absolutePath } from '../../shared/host/home.ts';
import type { Settings } from '../../shared/host/settings.ts';
import {
  deleteWitness,
  endAlarm,
  RESTORE,
  readWitnesses,
  WITNESS_NAME,
  type Witness,
  writeWitness,
} from '../../shared/host/witness-files.ts';
import { quoted } from '../../shared/text.ts';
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

/** Stores a witness and shows it the ledger. `added` is called if it stays, as it does even when that push fails. */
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
  if (readWitnesses(keystore).some((other) => other.name === name)) {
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
  // A server cannot cosign until its operator has been given the key that this push prints.
  return { ...pushed, ok: pushed.alarms.length === 0 };
}

export interface ListedWitness {
  name: string;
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
  return readWitnesses(keystore).map(({ name, place, last, notice }) => ({
    name,
    ...place,
    ...(last && { ...last, size: headOf(last.checkpoint).size }),
    notice,
  }));
}

/** Any alarm that it raised goes with it: removing a witness is how the owner says that they do not believe it. */
export function removeWitness(keystore: string, written: string): string {
  const name = written.trim().toLowerCase();
  const names = readWitnesses(keystore).map((witness) => witness.name);
  if (!names.includes(name)) throw usage(`There is no witness ${quoted(name)}. "sovereign witness list" names them.`);
  endAlarm(keystore, name);
  if (names.length === 1) endAlarm(keystore, RESTORE);
  deleteWitness(keystore, name);
  return name;
}
