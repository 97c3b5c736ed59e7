// The commands that read, check, prove and repair the ledger, and import into it.

import path from 'node:path';
import { soleValue } from '../../../shared/formats/document.ts';
import { noteIn } from '../../../shared/formats/ledger/checkpoint.ts';
import type { LedgerReport } from '../../../shared/formats/ledger/report.ts';
import { absolutePath } from '../../../shared/host/home.ts';
import { readInputDocument } from '../../../shared/host/input.ts';
import { historyInStore } from '../../../shared/host/store-history.ts';
import { didOf, pinnedKey } from '../../../shared/signer.ts';
import type { SignedCheckpoint } from '../../kinds/checkpoint.ts';
import { checkImports } from '../../kinds/claim/import.ts';
import type { AuditOptions } from '../../ledger/audit.ts';
import type { Repair } from '../../ledger/repair.ts';
import { importReceipts, makeProof, repairKeystore, takeCheckpoint, writeProofFile } from '../actions.ts';
import { type EvidenceExport, exportEvidence, type Period } from '../export-evidence.ts';
import { type LedgerLog, type LogFilter, readLog } from '../log.ts';
import { existingKeystore, ownGate, ownHost, type PassphraseFlag, passphraseFrom, unlockedGate } from '../open.ts';
import { makeReport, type ReportRequest, unlockIfWilling } from '../report.ts';
import { type LedgerVerdict, verifyLedger } from '../verify.ts';

/** Runs the slow part of a command, so that the caller can show progress then, and not over a passphrase's prompt. */
export type WatchChecks = <T>(work: (onEntry: AuditOptions['onEntry']) => Promise<T>) => Promise<T>;

/** Undefined if no file is named, and null if the file holds no checkpoint. */
export async function checkpointIn(file: string | undefined): Promise<unknown> {
  return file === undefined ? undefined : (noteIn((await readInputDocument(file)).value) ?? null);
}

export const readOwnLog = (filter: LogFilter): LedgerLog =>
  readLog(existingKeystore(), filter, ownHost().settings.home);

export const exportOwnEvidence = (out: string, period: Period): EvidenceExport =>
  exportEvidence(existingKeystore().files, out, period);

export async function verifyOwnLedger(checkpointFile: string | undefined, watch: WatchChecks): Promise<LedgerVerdict> {
  const checkpoint = await checkpointIn(checkpointFile);
  return watch((onEntry) => verifyLedger(ownGate().keystore, checkpoint, onEntry));
}

export const checkpointOwnLedger = async (options: PassphraseFlag): Promise<SignedCheckpoint> =>
  takeCheckpoint(await unlockedGate(options));

/** A proof of entry `seq`, or else that the ledger extends the checkpoint in the file `since`. */
export async function proveOwnLedger(
  seq: number | undefined,
  options: PassphraseFlag & { since?: string },
): Promise<object> {
  const since = await checkpointIn(options.since);
  return makeProof(await unlockedGate(options), seq, since);
}

export const proveToFile = async (
  seq: number,
  out: string,
  options: PassphraseFlag,
): ReturnType<typeof writeProofFile> => writeProofFile(await unlockedGate(options), seq, out);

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

export type ReportOptions = PassphraseFlag & Pick<ReportRequest, 'limit' | 'walks' | 'onPrivate'>;

/** `watch` runs the slow part, once any passphrase has been given. */
export async function reportOwnLedger(
  options: ReportOptions,
  watch: (work: (onRead: (lines: number) => void) => Promise<LedgerReport>) => Promise<LedgerReport>,
): Promise<LedgerReport> {
  const { limit, walks, onPrivate, passphraseFile } = options;
  const needsSeed = walks || passphraseFile !== undefined;
  const gate = needsSeed ? await unlockedGate(options) : ownGate();
  const unlocked =
    needsSeed || (await unlockIfWilling(gate, passphraseFrom(undefined, 'Passphrase (or Enter for no checkpoint)')));
  return watch((onRead) => makeReport(gate, { limit, walks, unlocked, onRead, onPrivate }));
}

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
  // A receipt that lies in its signer's public store is one folder below that store's history.
  const stores = [host.settings.publicStore, ...(file === '-' ? [] : [path.join(absolutePath(file), '..', '..')])];
  const trusted = { signer, keyHistory, localHistories: stores.map(historyInStore) };
  const receipts = checkImports((await readInputDocument(file)).value, trusted);
  const counts = await importReceipts(await unlockedGate(options), host, receipts);
  return { signer: didOf(signer), ...counts, publicStore: host.settings.publicStore };
}
