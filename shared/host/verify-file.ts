// Reads a document and the files that say whom to trust, and gives the verdict.

import { soleValue } from '../formats/document.ts';
import { trustFrom } from '../formats/trust-file.ts';
import { type DocumentVerdict, verifyDocument } from '../formats/verify.ts';
import { readInputDocument } from './input.ts';
import { readSettings } from './settings.ts';
import { localKeys } from './store-history.ts';

/** `keys`, `proof`, `trust` and `witnesses` name files. */
export type VerifyOptions = Partial<
  Record<'signer' | 'keys' | 'kind' | 'audience' | 'nonce' | 'proof' | 'trust' | 'witnesses', string>
>;

const ONLY_THE_DATA =
  "This checks the signed data in the page, and cannot vouch for what its sender's page draws. " +
  '"sovereign report --from FILE" draws the same data with your own verifier.';

/** Whether it is a session's report from which something may be missing. */
export const isPartialSession = (verdict: DocumentVerdict): boolean =>
  verdict.kind === 'session-report' && (verdict.standing === 'partial' || ('whole' in verdict && !verdict.whole));

export async function verifyFile(file: string, options: VerifyOptions): Promise<DocumentVerdict> {
  const { privateFolders } = readSettings();
  const document = await readInputDocument(file, privateFolders);
  const read = async (named: string | undefined): Promise<unknown> =>
    named === undefined ? undefined : soleValue(await readInputDocument(named, privateFolders), named);
  const trust = trustFrom({ team: await read(options.trust), witnesses: await read(options.witnesses) });
  const { keys, ...demands } = options;
  const verdict = verifyDocument(document, {
    ...demands,
    trust,
    ...localKeys(readSettings()),
    keyHistory: await read(keys),
    proof: await read(options.proof),
  });
  if (verdict.ok && document.page) verdict.notices = [...(verdict.notices ?? []), ONLY_THE_DATA];
  return verdict;
}
