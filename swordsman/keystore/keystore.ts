// The keystore folder. It is read again for each request, so `init` and policy edits need no restart.
import fs from 'node:fs';
import path from 'node:path';
import { Refusal } from '../../shared/errors.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { commandPath } from '../../shared/host/settings.ts';
import type { JsonObject } from '../../shared/json.ts';
import { type PublicIdentity, publicIdentity } from '../../shared/signer.ts';
import { bytesToText, shellWord } from '../../shared/text.ts';
import { parseIdentity, type StoredIdentity } from './identity.ts';
import { type Policy, parsePolicy } from './policy.ts';

export interface KeystoreFiles {
  folder: string;
  identity: string;
  policy: string;
  ledger: string;
  refusals: string;
  /** Operations that wait for consent. */
  requests: string;
  /** Can be deleted at any time. */
  derived: string;
  /** What was taken out of the ledger. Nothing here is ever deleted. */
  setAside: string;
}

export function keystoreFiles(folder: string): KeystoreFiles {
  const file = (name: string): string => path.join(folder, name);
  return {
    folder,
    identity: file('identity.json'),
    policy: file('policy.json'),
    ledger: file('ledger.jsonl'),
    refusals: file('refusals.jsonl'),
    requests: file('requests'),
    derived: file('derived'),
    setAside: file('set-aside'),
  };
}

/** All that may be shown of an identity. */
export interface Bearer extends PublicIdentity {
  createdAt: string | null;
  card: JsonObject | null;
  encrypted: boolean;
}

function bearerOf({ publicKeyHex, createdAt, card, encryptedSeed }: StoredIdentity): Bearer {
  return {
    ...publicIdentity(publicKeyHex),
    createdAt: createdAt ?? null,
    card: card ?? null,
    encrypted: !!encryptedSeed,
  };
}

/** As ssh does, refuse a key that others can read. Windows has no such modes: its profile folders are private. */
function checkPrivate({ folder, identity }: KeystoreFiles): void {
  if (process.platform === 'win32') return;
  if (((fs.statSync(folder).mode | fs.statSync(identity).mode) & 0o077) === 0) return;
  throw new Refusal(
    'keystore_exposed',
    `Other users can reach the keystore. The owner must run: chmod 700 ${shellWord(folder)} && chmod 600 ${shellWord(identity)}`,
  );
}

export function readText(file: string): string | undefined {
  return ifPresent(() => bytesToText(fs.readFileSync(file)));
}

/** Parses a text only when it differs from the last. */
function remembering<Text, Value>(parse: (text: Text) => Value): (text: Text) => Value {
  let last: { text: Text; value: Value } | undefined;
  return (text) => {
    if (!last || last.text !== text) last = { text, value: parse(text) };
    return last.value;
  };
}

export interface Keystore {
  files: KeystoreFiles;
  identity(): { stored: StoredIdentity; bearer: Bearer };
  policy(): Policy;
}

export function openKeystore(folder: string): Keystore {
  const files = keystoreFiles(folder);
  const policyFrom = remembering((text: string | undefined) => parsePolicy(text, files.policy));
  const identityFrom = remembering((text: string) => {
    const stored = parseIdentity(text);
    return { stored, bearer: bearerOf(stored) };
  });
  return {
    files,
    policy: () => policyFrom(readText(files.policy)),
    identity() {
      const text = readText(files.identity);
      if (text === undefined) {
        const init = `"swordsman init" (node ${shellWord(commandPath('swordsman'))} init)`;
        throw new Refusal('no_identity', `There is no identity in ${folder}. The owner makes one with ${init}.`);
      }
      checkPrivate(files);
      return identityFrom(text);
    },
  };
}
