// The commands that read, check, prove and repair the ledger, and import into it.

import path from 'node:path';
import * as z from 'zod';
import { soleValue } from '../../../shared/formats/document.ts';
import { noteIn } from '../../../shared/formats/ledger/checkpoint.ts';
import { writeTlogProof } from '../../../shared/formats/ledger/tlog-proof.ts';
import { writeNewFile } from '../../../shared/host/files.ts';
import { absolutePath } from '../../../shared/host/home.ts';
import { readInputDocument } from '../../../shared/host/input.ts';
import { historyInStore } from '../../../shared/host/store-history.ts';
import { asCaller } from '../../../shared/host/sudo.ts';
import { readUnchecked } from '../../../shared/host/unchecked.ts';
import { didOf, pinnedKey } from '../../../shared/signer.ts';
import { withCommas } from '../../../shared/text.ts';
import { uncheckedSchema } from '../../kinds/call/unchecked.ts';
import { proveEntry, proveSince } from '../../kinds/checkpoint.ts';
import { checkImports } from '../../kinds/claim/import.ts';
import { witnessedCheckpoint } from '../../kinds/witnesses.ts';
import type { AuditOptions } from '../../ledger/audit.ts';
import type { Repair } from '../../ledger/repair.ts';
import { type Period, period } from '../account/filter.ts';
import { importReceipts, repairKeystore, takeCheckpoint } from '../actions.ts';
import { type EvidenceExport, exportEvidence } from '../export-evidence.ts';
import { type LedgerLog, type LogFilter, readLog } from '../log.ts';
import { existingKeystore, ownHost, type PassphraseFlag, passphraseFrom, unlockedGate } from '../open.ts';
import { operation } from '../operation.ts';
import { makeReport, unlockIfWilling } from '../report.ts';
import { verifyLedger } from '../verify.ts';

/** Returns a listener for work that checks a whole ledger, which reports every thousandth entry. */
export function progressOfChecks(doing: string, progress: (line: string) => void): AuditOptions['onEntry'] {
  progress(doing);
  return ({ seq }, share) => {
    if (seq % 1000 === 0) progress(`Checked ${withCommas(seq)} entries (${Math.min(100, Math.floor(share * 100))}%)`);
  };
}

/** Undefined if no file is named, and null if the file holds no checkpoint. */
export async function checkpointIn(file: string | undefined): Promise<unknown> {
  return file === undefined ? undefined : (noteIn((await readInputDocument(file)).value) ?? null);
}

const logFilter = period.extend({
  kind: z.string().optional(),
  verdict: z.string().optional(),
  limit: z.int().positive(),
  unchecked: uncheckedSchema,
});

export const listEntries = operation('log', logFilter, ({ unchecked, ...filter }, { gate }) =>
  readLog(existingKeystore(gate), filter, unchecked),
);

export const readOwnLog = (filter: LogFilter): Promise<LedgerLog> =>
  listEntries({ ...filter, unchecked: readUnchecked(ownHost().settings.home) });

export const exportOwnEvidence = (out: string, wanted: Period): EvidenceExport =>
  exportEvidence(existingKeystore().files, out, wanted);

/** A checkpoint in the form that `checkpointIn` returns. */
const keptCheckpoint = z.unknown().optional();

export const verifyOwnLedger = operation('verify', z.object({ checkpoint: keptCheckpoint }), (kept, access) =>
  verifyLedger(access.gate.keystore, kept.checkpoint, progressOfChecks('Checking the ledger', access.progress)),
);

export const checkpointOwnLedger = operation('checkpoint', z.object({}), async (_, { unlocked }) =>
  takeCheckpoint(await unlocked()),
);

const entryNumber = z.int().positive();

/** Proves that the ledger contains entry `seq`, or, without `seq`, that it extends the checkpoint `since`. */
export const proveOwnLedger = operation(
  'prove',
  z.object({ seq: entryNumber.optional(), since: keptCheckpoint }),
  async ({ seq, since }, { unlocked }) =>
    (await unlocked()).transactAsOwner((tx): object =>
      seq === undefined ? proveSince(tx, since) : proveEntry(tx, seq),
    ),
);

/** The proof is against a cosigned checkpoint, if one holds the entry. */
export const proveWitnessed = operation('prove-witnessed', entryNumber, async (seq, { unlocked }) =>
  (await unlocked()).transactAsOwner((tx) => {
    const witnessed = witnessedCheckpoint(tx, seq);
    return { text: writeTlogProof(proveEntry(tx, seq, witnessed)), cosigned: witnessed !== undefined };
  }),
);

export async function proveToFile(
  seq: number,
  out: string,
  options: PassphraseFlag,
): Promise<{ file: string; cosigned: boolean }> {
  const { text, cosigned } = await proveWitnessed(seq, options);
  const { dir, base } = path.parse(absolutePath(out));
  return { file: asCaller(() => writeNewFile(dir, base, '.tlog-proof', text)), cosigned };
}

export interface Repaired {
  repair: Repair | null;
  ledgerHead: string | null;
  /** Where the ledger is kept as it was before the repair. */
  oldLedger: string | undefined;
}

export async function repairOwnLedger(options: PassphraseFlag): Promise<Repaired> {
  const gate = await unlockedGate(options);
  const { repair, ledgerHead } = await repairKeystore(gate);
  return {
    repair,
    ledgerHead,
    oldLedger: repair ? path.join(gate.keystore.files.setAside, repair.setAside) : undefined,
  };
}

const reportRequest = z.object({
  limit: z.int().positive(),
  walks: z.boolean().optional(),
  /** If false, the owner may decline to give a passphrase, and then gets a report with no checkpoint. */
  needsSeed: z.boolean(),
});

/**
 * `lastPrivate` is the last entry with an unsalted hash, against which someone could test guesses about a call. The
 * report omits that entry and all before it.
 */
export const reportOwnLedger = operation('report', reportRequest, async ({ limit, walks, needsSeed }, access) => {
  const { gate, progress } = access;
  const unlocked = needsSeed
    ? Boolean(await access.unlocked())
    : await unlockIfWilling(gate, passphraseFrom(undefined, 'Passphrase (or Enter for no checkpoint)'));
  let lastPrivate = 0;
  progress('Reading the ledger');
  const report = await makeReport(gate, {
    limit,
    walks,
    unlocked,
    onRead: (lines) => progress(`Read ${withCommas(lines)} entries`),
    onPrivate(seq) {
      lastPrivate = seq;
    },
  });
  return { report, lastPrivate };
});

export interface ImportResult {
  signer: string;
  imported: number;
  known: number;
  /** Whether the receipts reached `publicStore`. */
  published: boolean;
  publicStore: string;
}

export type ImportOptions = PassphraseFlag & { signer: string; keys?: string };

export async function importFile(file: string, options: ImportOptions): Promise<ImportResult> {
  const host = ownHost();
  const signer = pinnedKey(options.signer) as string;
  const keyHistory =
    options.keys === undefined ? undefined : soleValue(await readInputDocument(options.keys), '--keys');
  // If the receipt is in its signer's public store, the signer's key history is one folder above the receipt's own.
  const stores = [host.settings.publicStore, ...(file === '-' ? [] : [path.join(absolutePath(file), '..', '..')])];
  const trusted = { signer, keyHistory, localHistories: stores.map((store) => asCaller(() => historyInStore(store))) };
  const receipts = checkImports((await readInputDocument(file)).value, trusted);
  const counts = await importReceipts(await unlockedGate(options), host, receipts);
  return { signer: didOf(signer), ...counts, publicStore: host.settings.publicStore };
}
