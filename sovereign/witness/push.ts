// Sends each witness a checkpoint of the current ledger, and stores the answers.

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
  // First compare with the witness's last stored checkpoint, which can reveal a rollback even if the witness is down.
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
  // Read the witness again, because the owner may have removed it or another push may have updated it.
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
  /** Every alarm that currently stops signing, whatever raised it. */
  alarms: Alarm[];
}

export interface PushOptions {
  socket?: string | undefined;
  /** The one witness to ask, in place of all. */
  only?: string;
  /**
   * True for an automatic push. It never ends an alarm, since the witness may simply have forgotten the rollback or
   * fork.
   */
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
    // End a restore's alarm only when every witness accepts, since any one may be alone in having seen a later copy.
    if (taken.length === named.length && only === undefined) endAlarm(keystore, RESTORE);
    const { origin, verifierKey } = ledger.head;
    const alarms = readAlarms(keystore).filter((alarm) => alarm.origin === origin);
    return { ok: taken.length === named.length && alarms.length === 0, origin, verifierKey, witnesses, alarms };
  } finally {
    connection.close();
  }
}
