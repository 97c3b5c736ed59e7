// The owner's witnesses, and the alarms that stop signing. Both are kept in the keystore's folder, out of an agent's
// reach. They hold no secret, so `sovereign` may read and write them.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { CodedError } from '../errors.ts';
import { sameJson, tryJson } from '../json.ts';
import { bytesToText } from '../text.ts';
import { makeFolder, writeAtomically } from './disk.ts';
import { ifPresent } from './files.ts';

export const WITNESS_NAME = /^[a-z0-9][a-z0-9._-]{0,63}$/;

const witnessSchema = z.object({
  format: z.literal('sovereign-suite.witness/1'),
  name: z.string().regex(WITNESS_NAME),
  /** A server that cosigns, or a folder that keeps copies. */
  place: z.union([z.object({ url: z.string(), key: z.string() }), z.object({ folder: z.string() })]),
  /** The newest checkpoint that the witness accepted, with its cosignature if it gives one. */
  last: z.object({ checkpoint: z.string(), at: z.string() }).optional(),
  /** Why the witness did not accept the last checkpoint that it was sent. */
  notice: z.string().optional(),
  /** The organisation's policy names this witness, so the owner cannot remove it. */
  organisation: z.literal(true).optional(),
});

const alarmSchema = z.object({
  format: z.literal('sovereign-suite.alarm/1'),
  /** What raised the alarm: a witness's name, or a name that starts with `KEPT_CHECKPOINT` or `RESTORE`. */
  source: z.string(),
  code: z.enum(['rollback', 'fork', 'unchecked']),
  why: z.string(),
  /**
   * The origin of the ledger that the alarm is about. A repair gives the ledger a new origin, and so ends the alarm.
   */
  origin: z.string(),
});

/** Sources of alarms other than witnesses. A witness's name cannot start with `_`, so they cannot clash. */
export const KEPT_CHECKPOINT = '_checkpoint';
export const RESTORE = '_restore';

export type Witness = Omit<z.output<typeof witnessSchema>, 'format'>;
export type Alarm = Omit<z.output<typeof alarmSchema>, 'format'>;

const witnessFolder = (keystore: string): string => path.join(keystore, 'witnesses');
const alarmFolder = (keystore: string): string => path.join(keystore, 'alarms');

function readAll<Item>(folder: string, schema: z.ZodType<Item>): Item[] {
  // This runs before every signature, and the folder seldom exists, so check that first.
  const names = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => name.endsWith('.json')) : [];
  return names.sort().flatMap((name) => {
    const file = path.join(folder, name);
    const bytes = ifPresent(() => fs.readFileSync(file));
    if (!bytes) return [];
    const { data } = schema.safeParse(tryJson(bytesToText(bytes)));
    if (data) return [data];
    throw new CodedError('bad_witness', `${file} is damaged, or from a newer release. The owner can move it away.`);
  });
}

function write(folder: string, name: string, value: object): void {
  makeFolder(folder);
  writeAtomically(path.join(folder, `${name}.json`), `${JSON.stringify(value, null, 2)}\n`);
}

const remove = (folder: string, name: string): void => fs.rmSync(path.join(folder, `${name}.json`), { force: true });

export const readWitnesses = (keystore: string): Witness[] => readAll(witnessFolder(keystore), witnessSchema);

/** The name of each of the organisation's witnesses starts with this, so that it cannot clash with one of the owner's. */
export const ORGANISATION_PREFIX = 'organisation.';

/**
 * The owner's witnesses together with the organisation's. If the organisation changes a witness's address or key, what
 * was stored about that witness is dropped.
 */
export function witnessesInForce(stored: Witness[], named: ({ name: string } & Witness['place'])[] = []): Witness[] {
  const theirs = named.map(({ name, ...place }): Witness => {
    const fresh = { name: ORGANISATION_PREFIX + name, place, organisation: true } as const;
    return (
      stored.find((other) => other.organisation && other.name === fresh.name && sameJson(other.place, place)) ?? fresh
    );
  });
  return [
    ...stored.filter(({ name, organisation }) => !organisation && !theirs.some((other) => other.name === name)),
    ...theirs,
  ];
}

export function writeWitness(keystore: string, witness: Witness): void {
  write(witnessFolder(keystore), witness.name, { format: witnessSchema.shape.format.value, ...witness });
}

export const deleteWitness = (keystore: string, name: string): void => remove(witnessFolder(keystore), name);

export const readAlarms = (keystore: string): Alarm[] => readAll(alarmFolder(keystore), alarmSchema);

export function raiseAlarm(keystore: string, alarm: Alarm): void {
  write(alarmFolder(keystore), alarm.source, { format: alarmSchema.shape.format.value, ...alarm });
}

export const endAlarm = (keystore: string, source: string): void => remove(alarmFolder(keystore), source);

/** The alarm, and what the owner can do about it. */
export function alarmInWords({ source, code, why }: Alarm): string {
  const removal = source.startsWith(ORGANISATION_PREFIX)
    ? "an administrator can take it out of the organisation's policy, and the next push ends the alarm"
    : `"sovereign witness remove ${source}" ends the alarm`;
  if (code === 'unchecked')
    return `${why} The owner can run "sovereign witness push" to compare it. Every witness must answer, or be removed with "sovereign witness remove NAME".`;
  const isKept = source.startsWith(KEPT_CHECKPOINT);
  const again = isKept ? 'sovereign verify --checkpoint FILE' : 'sovereign witness push';
  return (
    `${why} The owner can put back the later copy of the keystore and run "${again}", or give that history up with ` +
    '"sovereign ledger repair", which records the break.' +
    (isKept ? '' : ` If the witness is wrong, ${removal}.`)
  );
}
