// Bakes a source into a folder.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError, errnoOf } from '../shared/errors.ts';
import { ifPresent, isInside } from '../shared/host/files.ts';
import { absolutePath } from '../shared/host/settings.ts';
import { type Changes, changesSince, pdfsBakedIn } from './changes.ts';
import { compareText } from './layout.ts';
import { checkReplaceable, writeBake } from './output.ts';
import type { PdfMemory } from './pdf/protocol.ts';
import { snapshotOf } from './snapshot.ts';
import { type FileNotice, ReadLog } from './sources/draft.ts';
import { readSource } from './sources/index.ts';
import { isBake } from './sources/tree.ts';

export interface BakeOptions {
  source: string;
  out: string;
  /** Folders that are neither read nor written. */
  privateFolders: string[];
  progress?(line: string): void;
  /** Pass the same cache to each bake of a watch, so that an unchanged PDF is read only once. */
  pdfs?: PdfMemory;
}

export interface BakeReport {
  source: string;
  out: string;
  pages: number;
  postured: number;
  links: number;
  sites: { id: string; pages: number }[];
  /** The changes since the bake that this one replaced. Null if there was none. */
  changes: Changes | null;
  /** Files and folders that were left out. */
  skipped: FileNotice[];
  /** Parts of baked pages that were left out. */
  omitted: FileNotice[];
  /** Pages that were baked, but perhaps not as their author meant. */
  warnings: FileNotice[];
}

export function realSource(written: string): string {
  try {
    return fs.realpathSync.native(absolutePath(written));
  } catch (error) {
    throw new CodedError('bad_source', `SOURCE names no readable file or folder (${errnoOf(error)}). Check the path.`);
  }
}

/** The real path of a folder that may not exist yet. */
function realOut(out: string): string {
  return ifPresent(() => fs.realpathSync.native(out)) ?? path.join(realOut(path.dirname(out)), path.basename(out));
}

function checkOutsideKeystore(field: string, place: string, privateFolders: string[]): void {
  // Refuse the keystore's path even if no keystore exists there yet.
  const isReserved = privateFolders.some((folder) => path.join(place, path.sep).startsWith(folder + path.sep));
  if (isReserved || isInside(place, privateFolders)) {
    throw new CodedError('forbidden_path', `${field} leads into the keystore. Name another folder.`);
  }
}

function checkPlaces(source: string, out: string, privateFolders: string[]): void {
  checkOutsideKeystore('SOURCE', source, privateFolders);
  checkOutsideKeystore('--out', out, privateFolders);
  if (isBake(source)) {
    throw new CodedError('bad_source', 'SOURCE is a bake already. To use it, set AGENTPRIVACY_GUIDE_SITE to it.');
  }
  if (isInside(source, [out])) {
    throw new CodedError('bad_out', '--out is SOURCE or holds it, so a bake would replace it. Name another folder.');
  }
  checkReplaceable(out);
}

const byFile = (notices: FileNotice[]): FileNotice[] => notices.toSorted((a, b) => compareText(a.file, b.file));

/** What a bake would change, with nothing written. */
export function pendingChanges({ privateFolders, ...places }: BakeOptions): Changes | null {
  const source = realSource(places.source);
  checkOutsideKeystore('SOURCE', source, privateFolders);
  return changesSince(places.out, readSource(source, privateFolders, new ReadLog(undefined, pdfsBakedIn(places.out))));
}

export function bake({ privateFolders, progress = () => {}, pdfs, ...places }: BakeOptions): BakeReport {
  const [source, out] = [realSource(places.source), realOut(absolutePath(places.out))];
  checkPlaces(source, out, privateFolders);
  const readLog = new ReadLog(progress, pdfs);
  const read = readSource(source, privateFolders, readLog);
  const drafts = read.sites.flatMap((site) => site.drafts);
  const skipped = byFile(readLog.skipped);
  if (drafts.length === 0) {
    const message = 'SOURCE holds no page. Name a folder of notes, or a FedWiki farm, site or export.';
    throw new CodedError('no_pages', message, { skipped });
  }
  const changes = changesSince(out, read);
  writeBake(out, snapshotOf(read, progress));
  return {
    source,
    out,
    pages: drafts.length,
    postured: drafts.filter(({ posture }) => posture !== undefined).length,
    links: drafts.reduce((sum, { links }) => sum + links.length, 0),
    sites: read.sites.map(({ id, drafts }) => ({ id, pages: drafts.length })),
    changes,
    skipped,
    omitted: byFile(readLog.omitted),
    warnings: byFile(readLog.warnings),
  };
}
