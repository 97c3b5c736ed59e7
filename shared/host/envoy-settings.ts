// The settings that the owner chose at `sovereign envoy login`. This file holds no key, and the Mage reads no other
// file of the envoy's.

import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { SUBJECTS } from '../decisions/envoy-protocol.ts';
import { failure } from '../decisions/failure.ts';
import { tryJson } from '../json.ts';
import { bytesToText } from '../text.ts';

const schema = z.strictObject({
  version: z.literal(1),
  endpoint: z.string(),
  secondOpinion: z.array(z.enum(SUBJECTS)),
  cacheTtlSeconds: z.int().min(0),
});

export type EnvoySettings = z.output<typeof schema>;

export const settingsFile = (folder: string): string => path.join(folder, 'settings.json');

/** Undefined if nobody has logged in. It is read for each call, so that a change needs no restart. */
export function readEnvoySettings(folder: string): EnvoySettings | undefined {
  const file = settingsFile(folder);
  if (!fs.existsSync(file)) return undefined;
  const { data } = schema.safeParse(tryJson(bytesToText(fs.readFileSync(file))));
  if (data) return data;
  throw failure('bad_login', `${file} is damaged, or from a later version. Run "sovereign envoy login" again.`);
}
