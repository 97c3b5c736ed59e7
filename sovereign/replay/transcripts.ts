// Finds transcripts, and reads them a line at a time.
import fs from 'node:fs';
import path from 'node:path';
import { TRANSCRIPT_FORMATS } from '../../shared/clients/transcripts/index.ts';
import type { Turn } from '../../shared/clients/transcripts/transcript.ts';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import { isObject, tryJson } from '../../shared/json.ts';
import { splitLines } from '../../shared/mcp/lines.ts';
import { bytesToText, quoted } from '../../shared/text.ts';
import { localClients } from '../clients/machine.ts';

export interface Transcript {
  file: string;
  bytes: number;
  changedAt: number;
}

/** Where the clients whose transcripts we can read keep them. */
export function usualFolders(): string[] {
  const readable = localClients().filter(({ name }) => TRANSCRIPT_FORMATS.some(({ client }) => client === name));
  return readable.flatMap(({ transcripts = [] }) => transcripts);
}

/** A session's own file comes before the folder of the same name, which holds its subagents' files. */
function filesUnder(folder: string, unreadable: string[]): string[] {
  try {
    const entries = fs.readdirSync(folder, { withFileTypes: true });
    const order = (entry: fs.Dirent): string =>
      `${entry.name.replace(/\.jsonl$/i, '')}\0${entry.isDirectory() ? 1 : 0}`;
    return entries
      .sort((a, b) => (order(a) < order(b) ? -1 : 1))
      .flatMap((entry) => {
        const file = path.join(folder, entry.name);
        return entry.isDirectory() ? filesUnder(file, unreadable) : /\.jsonl$/i.test(entry.name) ? file : [];
      });
  } catch (error) {
    if (!errnoOf(error)) throw error;
    unreadable.push(folder);
    return [];
  }
}

/**
 * Finds the transcripts in `given`, or in the usual folders if it is empty. Unreadable folders go into `unreadable`.
 */
export function findTranscripts(given: string[], unreadable: string[]): Transcript[] {
  const missing = given.find((name) => !fs.existsSync(name));
  if (missing !== undefined)
    throw new CodedError(
      'bad_usage',
      `There is no ${quoted(missing)}. Give a transcript, a folder of them, or no path.`,
    );
  const roots = given.length > 0 ? given : usualFolders().filter((folder) => fs.existsSync(folder));
  const files = roots.flatMap((root) => (fs.statSync(root).isDirectory() ? filesUnder(root, unreadable) : root));
  return [...new Set(files.map((file) => path.resolve(file)))].flatMap((file) => {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    return stats && !stats.isDirectory() ? { file, bytes: stats.size, changedAt: stats.mtimeMs } : [];
  });
}

/** A batch of lines. Lines that no client's reader knows, or that are too long, are only counted. */
export interface Batch {
  turns: (Turn & { client: string })[];
  bytes: number;
  skipped: number;
}

export async function* readTranscript(file: string): AsyncGenerator<Batch> {
  const readers = TRANSCRIPT_FORMATS.map(({ client, reader }) => ({ client, read: reader() }));
  let batch: Batch = { turns: [], bytes: 0, skipped: 0 };
  function line(bytes: Buffer): void {
    const text = bytesToText(bytes).trim();
    const value = tryJson(text);
    for (const { client, read } of readers) {
      const turns = isObject(value) ? read(value) : undefined;
      for (const turn of turns ?? []) batch.turns.push({ ...turn, client });
      if (turns) return;
    }
    if (text) batch.skipped++;
  }
  const feed = splitLines({ line, overflow: () => void batch.skipped++ });
  for await (const chunk of fs.createReadStream(file, { highWaterMark: 1 << 18 })) {
    feed(chunk);
    yield { ...batch, bytes: chunk.length };
    batch = { turns: [], bytes: 0, skipped: 0 };
  }
  feed(Buffer.from('\n'));
  yield batch;
}
