// The full check of a ledger: every line, link and signature. It streams, needs no key, and changes nothing.

import fs from 'node:fs';
import type { IdentityKey, Keys } from '../../shared/formats/keys/keys.ts';
import { breaksBareChain } from '../../shared/formats/ledger/chain.ts';
import type { Entry } from '../../shared/formats/ledger/entry.ts';
import { type Hash, rootOf } from '../../shared/formats/ledger/merkle.ts';
import { ifPresent } from '../../shared/host/files.ts';
import {
  addToChain,
  checkKnownEntry,
  checkLastSigner,
  checkSigned,
  Damage,
  follow,
  isNext,
  type KnownEntry,
  missingLedger,
  newChain,
  type OwnChain,
  originAfter,
  REPAIR,
} from './chain.ts';
import { readLines } from './lines.ts';

export interface AuditOptions {
  known?: KnownEntry;
  /** The sizes at which to note the root, for comparison with checkpoints. */
  rootsAt?: number[];
  onEntry?(entry: Entry, shareDone: number): void;
}

export interface Audit {
  /** The good entries before any damage, and the offset at which they end. */
  chain: OwnChain;
  end: number;
  damage?: Damage;
  /**
   * The length of an incomplete last line, as a crash leaves. It is not damage, since its signature was never returned.
   */
  tornBytes: number;
  /** The Merkle root at each size in `rootsAt` that the good entries reach. */
  roots: Map<number, Hash>;
  /** The ledger's present origin (its name in checkpoints), and the origins that it had before each repair. */
  origin: string;
  earlierOrigins: string[];
  /**
   * The number of the first bare record (a line in the oldest format) whose `prior` does not name the record before it.
   */
  unchained?: number;
}

export function auditLedger(file: string, keys: Keys, { known, rootsAt = [], onEntry }: AuditOptions = {}): Audit {
  const chain = newChain();
  const audit: Audit = {
    chain,
    end: 0,
    tornBytes: 0,
    roots: new Map(),
    origin: originAfter(keys, undefined),
    earlierOrigins: [],
  };
  function noteRoot(): void {
    if (rootsAt.includes(chain.tree.size)) audit.roots.set(chain.tree.size, rootOf(chain.tree));
  }
  noteRoot();
  const fd = ifPresent(() => fs.openSync(file, 'r'));
  if (fd === undefined) return { ...audit, damage: missingLedger() };
  try {
    const { size } = fs.fstatSync(fd);
    let signer: IdentityKey | undefined;
    for (const { text, start, end, whole } of readLines(fd)) {
      if (!whole && !isNext(chain, text, keys)) {
        audit.tornBytes = end - start;
        break;
      }
      const entry = follow(chain, text);
      signer = checkSigned(chain.tree, text, entry, keys);
      if (breaksBareChain(chain, entry)) audit.unchained ??= entry.seq;
      addToChain(chain, text, entry);
      audit.end = end;
      checkKnownEntry(known, chain);
      noteRoot();
      if (entry.kind === REPAIR) {
        audit.earlierOrigins.push(audit.origin);
        audit.origin = originAfter(keys, entry);
      }
      onEntry?.(entry, end / size);
    }
    checkKnownEntry(known, chain, true);
    checkLastSigner(chain, signer, keys);
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    audit.damage = error;
  } finally {
    fs.closeSync(fd);
  }
  return audit;
}
