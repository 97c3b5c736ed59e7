// Caches the endpoint's answers, which cost money. All envoys of one home share one SQLite file, and each falls back to
// its own memory if that fails. A file that is not our cache is never written, replaced or removed.

import fs from 'node:fs';
import path from 'node:path';
import type Database from 'libsql';
import { ifPresent, withFile } from '../../shared/host/files.ts';
import { keepAtMost } from '../../shared/lazy.ts';

export const MAX_ENTRIES = 2000;
const MAX_IN_MEMORY = 500;
const MAX_ENTRY_BYTES = 16 * 1024;
const BUSY_MS = 1000;
/** How long the file is left alone after a fault. */
const RETRY_AFTER_MS = 30_000;

/** "SVEN" in SQLite's `application_id`, which is at this offset of the file. */
const APPLICATION_ID = 0x5356454e;
const APPLICATION_ID_AT = 68;
const VERSION = 1;
const SCHEMA = `
  CREATE TABLE answers (id TEXT PRIMARY KEY, answers TEXT NOT NULL, stored INTEGER NOT NULL);
  CREATE INDEX answers_by_age ON answers (stored);
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${VERSION};`;

interface Entry {
  answers: string;
  stored: number;
}

export interface Cache {
  get(id: string, lifetimeMs: number): string | undefined;
  put(id: string, answers: string, lifetimeMs: number): void;
}

export const cacheFile = (folder: string): string => path.join(folder, 'cache.db');

/**
 * Do not call this while the cache is open: closing any descriptor of a file drops the process's SQLite locks on it.
 */
export function cacheState(folder: string): 'empty' | 'ours' | 'foreign' {
  const stats = ifPresent(() => fs.lstatSync(cacheFile(folder)));
  if (stats && !stats.isFile()) return 'foreign';
  if (!stats?.size) return 'empty';
  const id = Buffer.alloc(4);
  withFile(cacheFile(folder), 'r', (fd) => fs.readSync(fd, id, 0, id.length, APPLICATION_ID_AT));
  return id.readUInt32BE() === APPLICATION_ID ? 'ours' : 'foreign';
}

export function removeCache(folder: string): void {
  if (cacheState(folder) === 'foreign') return;
  for (const suffix of ['', '-wal', '-shm']) fs.rmSync(cacheFile(folder) + suffix, { force: true });
}

function initialise(db: Database.Database): void {
  const number = (sql: string): unknown => (db.prepare(sql).raw().all()[0] as unknown[])[0];
  const isBlank = (): boolean => number('SELECT count(*) FROM sqlite_schema') === 0;
  // Another envoy may be creating the schema too, so check again inside the transaction.
  if (isBlank()) db.transaction(() => isBlank() && db.exec(SCHEMA)).immediate();
  if (number('PRAGMA application_id') !== APPLICATION_ID || number('PRAGMA user_version') !== VERSION) {
    throw new Error('it is not a cache of this version');
  }
  db.exec('PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON');
  try {
    db.exec('PRAGMA journal_mode = WAL');
  } catch (error) {
    // This statement does not wait for a lock. The mode is stored in the file, so it is enough that one envoy succeeds.
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
  }
}

export async function openCache(folder: string, warn: (message: string) => void, now = Date.now): Promise<Cache> {
  const file = cacheFile(folder);
  const library = await import('libsql').catch(() => undefined);
  const memory = new Map<string, Entry>();
  let open: { db: Database.Database; inode: bigint } | undefined;
  let retryAt = 0;

  function close(): void {
    open?.db.close();
    open = undefined;
  }

  /** Checks the file each time, since a logout may have removed it. */
  function connection(): Database.Database {
    if (!library) throw new Error('libsql did not load');
    // Create the file ourselves, since SQLite would make it readable by everyone. Its other files copy this mode.
    if (!ifPresent(() => fs.lstatSync(file))) fs.appendFileSync(file, '', { mode: 0o600 });
    const stats = fs.lstatSync(file, { bigint: true });
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (open?.inode === stats.ino) return open.db;
    close();
    open = { db: new library.default(file), inode: stats.ino };
    open.db.exec(`PRAGMA busy_timeout = ${BUSY_MS}`);
    initialise(open.db);
    return open.db;
  }

  function onDisk<T>(use: (db: Database.Database) => T): T | undefined {
    if (now() < retryAt) return undefined;
    try {
      return use(connection());
    } catch (error) {
      retryAt = now() + RETRY_AFTER_MS;
      warn(`The cache in ${file} cannot be used (${(error as Error).message}). Answers are kept in memory.`);
      close();
      return undefined;
    }
  }

  function store(db: Database.Database, id: string, { answers, stored }: Entry, lifetimeMs: number): true {
    db.transaction(() => {
      db.prepare('INSERT OR REPLACE INTO answers VALUES (?, ?, ?)').run(id, answers, stored);
      db.prepare('DELETE FROM answers WHERE stored <= ?').run(stored - lifetimeMs);
      db.exec(`DELETE FROM answers WHERE rowid <= (SELECT max(rowid) FROM answers) - ${MAX_ENTRIES}`);
    }).immediate();
    return true;
  }

  return {
    get(id, lifetimeMs) {
      const saved = onDisk((db) => db.prepare('SELECT answers, stored FROM answers WHERE id = ?').all(id)[0] as Entry);
      // An entry from the future means that the clock went back, and its age is not known.
      const isFresh = (entry?: Entry): boolean => !!entry && entry.stored <= now() && now() - entry.stored < lifetimeMs;
      return [memory.get(id), saved].find(isFresh)?.answers;
    },
    put(id, answers, lifetimeMs) {
      if (Buffer.byteLength(answers) > MAX_ENTRY_BYTES) return;
      const entry = { answers, stored: now() };
      memory.delete(id);
      if (onDisk((db) => store(db, id, entry, lifetimeMs))) return;
      memory.set(id, entry);
      keepAtMost(memory, MAX_IN_MEMORY);
    },
  };
}
