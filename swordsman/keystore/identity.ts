// Reads and writes identity.json, which holds the Swordsman's public identity and its seed, encrypted or not.

import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { CodedError, Refusal } from '../../shared/errors.ts';
import { ANY_TIME, openHistory } from '../../shared/formats/keys/history.ts';
import { newestKey, soleKey } from '../../shared/formats/keys/keys.ts';
import { socketFor } from '../../shared/host/socket.ts';
import { type JsonObject, parseJson, without } from '../../shared/json.ts';
import { publicIdentity } from '../../shared/signer.ts';
import { shellWord } from '../../shared/text.ts';
import { type Identity, type KeystoreFiles, type OwnKeys, readText, remembering } from './keystore.ts';
import { decryptSeed, encryptSeed } from './passphrase.ts';
import { type SigningKey, signingKey } from './signing-key.ts';

const IDENTITY_KIND = 'agentprivacy.swordsman-identity/1';
const SEED_SCHEME = 'age-scrypt/1';

const hex32 = z
  .string()
  .regex(/^[0-9a-f]{64}$/i)
  .toLowerCase();

const identitySchema = z.looseObject({
  kind: z.literal(IDENTITY_KIND),
  publicKeyHex: hex32,
  seedHex: hex32.optional(),
  encryptedSeed: z.object({ scheme: z.literal(SEED_SCHEME), age: z.string() }).optional(),
  createdAt: z.string().optional(),
  salt: hex32.optional(),
  card: z.record(z.string(), z.unknown()).nullish(),
  keyHistory: z.unknown().optional(),
  /** The keys that were derived from earlier seeds, encrypted with a key derived from this seed. */
  ring: z.string().optional(),
});

export type StoredIdentity = z.output<typeof identitySchema>;

const badIdentity = (fault: string): CodedError =>
  new CodedError('bad_identity', `identity.json ${fault}. Put it back from a backup, or use a newer release.`);

export function parseIdentity(text: string): StoredIdentity {
  const { data, error } = identitySchema.safeParse(parseJson(text, 'identity.json'));
  // The error names only the member, because its value may be the seed.
  if (error) throw badIdentity(`has no valid ${String(error.issues[0]?.path[0] ?? 'identity')}`);
  if (!data.seedHex === !data.encryptedSeed) throw badIdentity('must hold either seedHex or encryptedSeed');
  return data;
}

/** Derives the signing key from the seed, and checks it against the public key that the file states. */
export function keyOf({ publicKeyHex, ring }: StoredIdentity, seedHex: string): SigningKey {
  const key = signingKey(seedHex, ring);
  if (key.publicKeyHex !== publicKeyHex) throw badIdentity('holds a seed that is not that of its public key');
  return key;
}

export function ownKeys({ publicKeyHex, keyHistory }: StoredIdentity): OwnKeys {
  if (keyHistory === undefined) return { keys: soleKey(publicKeyHex), keyHistory };
  const opened = openHistory(keyHistory, ANY_TIME);
  if (opened.fault || newestKey(opened.keys) !== publicKeyHex) throw badIdentity('has no valid keyHistory');
  return { keys: opened.keys, keyHistory: opened.history };
}

export async function seedOf(identity: StoredIdentity, passphrase: () => Promise<string>): Promise<string> {
  if (!identity.encryptedSeed) return identity.seedHex as string;
  return decryptSeed(identity.encryptedSeed.age, await passphrase());
}

export type SeedMember = Pick<StoredIdentity, 'seedHex' | 'encryptedSeed'>;

/** The seed as it is stored: encrypted, if there is a passphrase. */
export async function seedMember(seedHex: string, passphrase?: string): Promise<SeedMember> {
  if (passphrase === undefined) return { seedHex };
  return { encryptedSeed: { scheme: SEED_SCHEME, age: await encryptSeed(seedHex, passphrase) } };
}

/** The file's text, with another seed if one is given. Members that we do not know are kept. */
export function identityFile(identity: JsonObject, seed?: SeedMember): string {
  const members = seed ? { ...without(identity, 'seedHex', 'encryptedSeed'), ...seed } : identity;
  return `${JSON.stringify(members, null, 2)}\n`;
}

export async function identityText(identity: JsonObject, seedHex: string, passphrase?: string): Promise<string> {
  return identityFile(identity, await seedMember(seedHex, passphrase));
}

export function newIdentity(publicKeyHex: string, createdAt: string, card: unknown, salt?: string): JsonObject {
  return { kind: IDENTITY_KIND, ...publicIdentity(publicKeyHex), createdAt, card: card ?? null, salt };
}

function identityOf({ publicKeyHex, createdAt, card, encryptedSeed }: StoredIdentity): Identity {
  return {
    ...publicIdentity(publicKeyHex),
    createdAt: createdAt ?? null,
    card: card ?? null,
    encrypted: !!encryptedSeed,
  };
}

/** Refuses a key that other users can reach, as ssh does. Windows has no such modes, and its profiles are private. */
function checkPrivate({ folder, identity }: KeystoreFiles): void {
  if (process.platform === 'win32') return;
  if (((fs.statSync(folder).mode | fs.statSync(identity).mode) & 0o077) === 0) return;
  throw new Refusal(
    'keystore_exposed',
    `Other users can reach the keystore. The owner must run: chmod 700 ${shellWord(folder)} && chmod 600 ${shellWord(identity)}`,
  );
}

export interface OpenIdentity extends OwnKeys {
  /** The content of identity.json. It may include the seed, so never show it. */
  stored: StoredIdentity;
  identity: Identity;
}

/**
 * If the home points to a Swordsman behind a socket, do not advise making a key, which would start a second history.
 */
function noIdentity({ folder }: KeystoreFiles): Refusal {
  const socket = socketFor(path.dirname(folder));
  const next = socket
    ? `The key is with the Swordsman on ${socket}. Run this command where that one runs, and as its user.`
    : 'Its owner can make one with "sovereign setup", or with "sovereign key init" to set up no client.';
  return new Refusal('no_identity', `There is no key in ${folder}. ${next}`);
}

/** Reads identity.json afresh at each call. */
export function identityReader(files: KeystoreFiles): () => OpenIdentity {
  const parse = remembering((text: string) => {
    const stored = parseIdentity(text);
    return { stored, identity: identityOf(stored), ...ownKeys(stored) };
  });
  return () => {
    const text = readText(files.identity);
    if (text === undefined) throw noIdentity(files);
    checkPrivate(files);
    return parse(text);
  };
}
