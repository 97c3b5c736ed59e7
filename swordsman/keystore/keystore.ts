// The keystore folder, and what may be read of it without the seed.

import fs from 'node:fs';
import path from 'node:path';
import type { KeyHistory } from '../../shared/formats/keys/history.ts';
import type { Keys } from '../../shared/formats/keys/keys.ts';
import { writeAtomically } from '../../shared/host/disk.ts';
import { ifPresent } from '../../shared/host/files.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { PublicIdentity } from '../../shared/signer.ts';
import { bytesToText } from '../../shared/text.ts';

export interface KeystoreFiles {
  folder: string;
  identity: string;
  policy: string;
  ledger: string;
  refusals: string;
  /** Operations that wait for consent. */
  requests: string;
  /** A folder of data that can be rebuilt, and so can be deleted at any time. */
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

/** The parts of an identity that are safe to show. The public key is the one that signs now. */
export interface Identity extends PublicIdentity {
  createdAt: string | null;
  card: JsonObject | null;
  encrypted: boolean;
}

/** Every signing key that the identity has had. `keyHistory` exists only once a recovery key has been made. */
export interface OwnKeys {
  keys: Keys;
  keyHistory: KeyHistory | undefined;
}

export function readText(file: string): string | undefined {
  return ifPresent(() => bytesToText(fs.readFileSync(file)));
}

/** Wraps `parse` so that it runs again only when its argument differs from the previous one. */
export function remembering<Text, Value>(parse: (text: Text) => Value): (text: Text) => Value {
  let last: { text: Text; value: Value } | undefined;
  return (text) => {
    if (!last || last.text !== text) last = { text, value: parse(text) };
    return last.value;
  };
}

/**
 * Writes a file atomically, for a caller that holds the lock. The draft always has the same name, so crashes leave at
 * most one copy. If the file is a link, its target is replaced. Replacing the link would leave the old content, such as
 * an unencrypted seed, in the target.
 */
export function writeUnderLock(file: string, content: string | ((fd: number) => void)): void {
  const real = ifPresent(() => fs.realpathSync(file)) ?? file;
  writeAtomically(real, content, { draft: `${real}.draft` });
}
