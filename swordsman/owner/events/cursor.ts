// The file in which `sovereign events` keeps its place in each person's ledger. The command opens it, never the service.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { CodedError } from '../../../shared/errors.ts';
import { makeFolder, writeAtomically } from '../../../shared/host/disk.ts';
import { ifPresent } from '../../../shared/host/files.ts';
import { absolutePath } from '../../../shared/host/home.ts';
import { asCaller } from '../../../shared/host/sudo.ts';
import { tryJson } from '../../../shared/json.ts';
import { bytesToText } from '../../../shared/text.ts';
import { positionSchema } from './position.ts';

const FORMAT = 'sovereign-suite.events-cursor/1';

const placeSchema = z.object({ user: z.string(), did: z.string().nullable(), position: positionSchema });
const cursorSchema = z.object({ format: z.literal(FORMAT), places: z.array(placeSchema) });

export type Place = z.output<typeof placeSchema>;

export interface StreamCursor {
  of(user: string): Place | undefined;
  save(place: Place): void;
}

function readPlaces(file: string): Place[] {
  const text = bytesToText(ifPresent(() => fs.readFileSync(file)) ?? new Uint8Array());
  if (text.trim() === '') return [];
  const { data } = cursorSchema.safeParse(tryJson(text));
  if (data) return data.places;
  throw new CodedError(
    'bad_cursor',
    `${file} is not a cursor, or is from a newer release. Name another file, or delete it to print every row again.`,
  );
}

/** With no file, the places last only as long as the command. */
export function openCursor(named: string | undefined): StreamCursor {
  if (named === '') throw new CodedError('bad_usage', "--cursor must not be empty. Give a file's path.");
  const file = named && absolutePath(named);
  const places = new Map((file ? asCaller(() => readPlaces(file)) : []).map((place) => [place.user, place]));

  function write(): void {
    if (!file) return;
    asCaller(() => {
      makeFolder(path.dirname(file));
      writeAtomically(file, `${JSON.stringify({ format: FORMAT, places: [...places.values()] })}\n`);
    });
  }

  // Write the file now, so that an unwritable cursor fails before any rows have been printed.
  write();
  return {
    of: (user) => places.get(user),
    save(place) {
      places.set(place.user, place);
      write();
    },
  };
}
