// The one way that an argument becomes a key, record, card or image.
import * as z from 'zod';
import { CodedError } from '../errors.ts';
import { type Document, documentFromBytes, documentFromText, looksLikeJson } from '../formats/document.ts';
import { readNamedFile } from '../host/files.ts';
import type { Settings } from '../host/settings.ts';
import { verbatim } from '../mcp/tool.ts';
import { badPng, isPng } from '../png.ts';

const DATA_URL = /^data:[^,]{0,100};base64,/i;
/** The PNG signature in base64. */
const PNG_BASE64 = 'iVBORw0KGg';

export const signerArgument = z.string().optional().describe('The signer to insist on: a did:key or public key');

export function documentArgument(what: string): z.ZodType<unknown> {
  return verbatim(['object', 'string'], `${what}: JSON, a file path or a base64 PNG`);
}

/** Takes an object, JSON text, several lines of text, a PNG (base64 or a `data:` URL), or the path of a file. */
export function readDocument(
  argument: unknown,
  field: string,
  { privateFolders }: Pick<Settings, 'privateFolders'>,
): Document {
  if (typeof argument !== 'string') return { value: argument };
  const text = argument.trim();
  if (!text) throw new CodedError('bad_input', `${field} is empty. Give JSON, a file path or a base64 PNG.`);
  if (text.startsWith(PNG_BASE64) || DATA_URL.test(text)) {
    const bytes = Buffer.from(text.replace(DATA_URL, ''), 'base64');
    if (!isPng(bytes)) throw badPng('it does not start as a PNG does');
    return documentFromBytes(bytes, field);
  }
  if (looksLikeJson(text) || text.includes('\n')) return documentFromText(argument, field);
  return documentFromBytes(readNamedFile(text, field, privateFolders), `The file in ${field}`);
}
