// Shows each witness the ledger as it stands, and keeps what they say.

import { CodedError } from '../../shared/errors.ts';
import { partsOf } from '../../shared/formats/ledger/cosignature.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import type { Settings } from '../../shared/host/settings.ts';
import {
  type Alarm,
  endAlarm,
  RESTORE,
  raiseAlarm,
  readAlarms,
  readWitnesses,
  type Witness,
  writeWitness,
} from '../../shared/host/witness-files.ts';
import { msToIso } from '../../shared/time.ts';
import { connect } from '../swordsman/connect.ts';
import { askFolder } from './folder.ts';
import { type Answer, type Ledger, openLedger } from './ledger.ts';
import { currentWitnesses } from './organisation.ts';
import { askServer } from './server.ts';

export interface Pushed {
  name: string;
  /** The size of the ledger that it took. */
  size?: number;
  notice?: string;
  /** It gave an answer that no working witness can give. */
  isUnfit?: true;
}

export function headOf(checkpoint: string): { origin: string; size: number } {
  const [origin = '', size] = partsOf(checkpoint).body.split('\n');
  return { origin, size: Number(size) };
}

async function ask({ place, last }: Witness, ledger: Ledger): Promise<Answer> {
  // What it took last is evidence even while it cannot be reached.
  const mismatch = last && (await ledger.compare([last.checkpoint]));
  if (mismatch) return mismatch;
  const seen = last && headOf(last.checkpoint);
  const tookBefore = seen?.origin === ledger.head.origin;
  if ('folder' in place) return askFolder(place.folder, ledger, tookBefore);
  return askServer(place, ledger, tookBefore ? seen.size : 0);
}

async function pushTo(keystore: string, witness: Witness, ledger: Ledger): Promise<Pushed> {
  const { name } = witness;
  const at = msToIso(ledger.openedAt);
  const answer = await ask(witness, ledger).catch(asCodedError);
  // The owner may have removed it meanwhile, and another push may have moved it on.
  const current = readWitnesses(keystore).find((other) => other.name === name);
  if (!current) return { name, notice: 'It was removed.' };
  if (answer instanceof CodedError) {
    writeWitness(keystore, { ...current, notice: answer.message });
    return { name, notice: answer.message, ...(answer.code === 'bad_witness' && { isUnfit: true }) };
  }
  if (answer.code) {
    const alarm = {
      source: name,
      code: answer.code,
      why: `The witness ${name} ${answer.why}`,
      origin: ledger.head.origin,
    };
    raiseAlarm(keystore, alarm);
    return { name };
  }
  const { checkpoint } = answer;
  writeWitness(keystore, { ...current, last: { checkpoint, at }, notice: undefined });
  return { name, size: headOf(checkpoint).size };
}

export interface Push {
  /** True if every witness took the checkpoint. */
  ok: boolean;
  /** What a server's operator needs in order to know this ledger. */
  origin: string;
  verifierKey: string;
  witnesses: Pushed[];
  /** All that stop signing now, whoever raised them. */
  alarms: Alarm[];
}

export interface PushOptions {
  socket?: string | undefined;
  /** The one witness to ask, in place of all. */
  only?: string;
  /** The owner did not ask for it, so a witness that has forgotten a rollback or a fork cannot end its alarm. */
  unattended?: boolean | undefined;
}

export async function push({ home, keystore }: Settings, { socket, only, unattended }: PushOptions): Promise<Push> {
  const named = currentWitnesses(keystore).filter(({ name }) => name === (only ?? name));
  if (named.length === 0)
    throw new CodedError('no_witness', 'There is no witness. Name one with "sovereign witness add".');
  const connection = await connect({ home, socket }, 'sovereign-witness');
  try {
    const ledger = await openLedger(connection.client);
    const witnesses = await Promise.all(named.map((witness) => pushTo(keystore, witness, ledger)));
    const taken = witnesses.filter(({ size }) => size !== undefined);
    if (!unattended) for (const { name } of taken) endAlarm(keystore, name);
    // Any one of them may be the only one that saw what a later copy signed.
    if (taken.length === named.length && only === undefined) endAlarm(keystore, RESTORE);
    const { origin, verifierKey } = ledger.head;
    const alarms = readAlarms(keystore).filter((alarm) => alarm.origin === origin);
    return { ok: taken.length === named.length && alarms.length === 0, origin, verifierKey, witnesses, alarms };
  } finally {
    connection.close();
  }
}
