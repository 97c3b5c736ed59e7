// Files that the owner names on a command line, where `-` is standard input.

import { type Document, documentFromBytes } from '../formats/document.ts';
import { checkSize } from '../limits.ts';
import { readNamedFile } from './files.ts';
import { asCaller } from './sudo.ts';

export async function readInput(file: string, privateFolders: string[] = []): Promise<Buffer> {
  if (file !== '-') return asCaller(() => readNamedFile(file, file, privateFolders));
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    checkSize(size, 'Standard input');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readInputDocument(file: string, privateFolders: string[] = []): Promise<Document> {
  return documentFromBytes(await readInput(file, privateFolders), file === '-' ? 'Standard input' : file);
}
