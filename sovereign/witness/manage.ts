// Adding, listing and removing the owner's witnesses.
import fs from 'node:fs';
import { CodedError } from '../../shared/errors.ts';
import { KEY_TYPES, parseVerifierKey } from '../../shared/formats/ledger/cosignature.ts';
import { absolutePath } from '../../shared/host/home.ts';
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
import { headOf } from './push.ts';

const usage = (message: string): CodedError => new CodedError('bad_usage', message);

function serverAt(written: string, key: string | undefined): Witness['place'] {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  // Nothing signs a witness's report of a rollback, so whoever could change its replies could stop all signing.
  const isLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(url?.hostname ?? '');
  if (!url || !(url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback))) {
    throw usage("A witness's address must start with https://, unless it is on this machine.");
  }
  if (url.username || url.password || url.search || url.hash) {
    throw usage("A witness's address takes no password, query or fragment.");
  }
  const parsed = parseVerifierKey(key ?? '');
  if (parsed?.type === KEY_TYPES.postQuantumWitness) {
    throw usage('That is an ML-DSA key, which cannot be checked here. Ask its operator for its Ed25519 key.');
  }
  if (parsed?.type !== KEY_TYPES.witness || parsed.publicKeyHex.length !== 64) {
    throw usage("Give --key the witness's whole cosigning key, as its operator publishes it: NAME+ID+KEY.");
  }
  return { url: url.href, key: (key as string).trim() };
}

function folderAt(written: string, key: string | undefined): Witness['place'] {
  const folder = absolutePath(written);
  if (key !== undefined) throw usage('A folder takes no --key. For a server, give its https:// address.');
  if (fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return { folder };
  throw usage(`${folder} is not a folder. Make it first, in a place that is synced to another machine.`);
}

export function addWitness(keystore: string, written: string, where: string, key: string | undefined): Witness {
  if (!fs.existsSync(keystore))
    throw new CodedError('no_identity', 'There is no keystore to witness. Run "sovereign setup".');
  const name = written.trim().toLowerCase();
  if (!WITNESS_NAME.test(name))
    throw usage("A witness's name is up to 64 letters, digits, dots, dashes or underscores.");
  if (readWitnesses(keystore).some((other) => other.name === name)) {
    throw usage(`There is a witness called ${name} already. Remove it first, or choose another name.`);
  }
  const witness = { name, place: (/^\w+:\/\//.test(where) ? serverAt : folderAt)(where, key) };
  writeWitness(keystore, witness);
  return witness;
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
