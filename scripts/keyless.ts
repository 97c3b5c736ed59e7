import fs from 'node:fs';
import type { Metafile } from 'esbuild';

/** What loading a private key or signing looks like, in our code, in Node's and in noble's. */
const SIGNING = /\b(createPrivateKey|createSign|generateKeyPair(Sync)?|getExtendedPublicKey\w*|seedHex)\b|\.sign\(null/;

/** Throws if a bundle holds any of the Swordsman's source, or any other code that could sign. */
export function checkKeyless(name: string, { inputs, outputs }: Metafile): void {
  // The jobs of these two threads are the only parts of the Swordsman that run with no key.
  const isOwn = (file: string): boolean =>
    (name === 'deriver' && file.startsWith('swordsman/deriver/')) ||
    (name === 'examiner' && /^swordsman\/examiner\/(jobs|keep|excerpt|recall|page-diff)\./.test(file));
  const source = Object.keys(inputs).find((file) => /^(swordsman\/|bin\/swordsman)/.test(file) && !isOwn(file));
  if (source) throw new Error(`The ${name} bundle must not contain ${source}.`);
  for (const file of Object.keys(outputs)) {
    const found = SIGNING.exec(fs.readFileSync(file, 'utf8'));
    if (found) throw new Error(`The ${name} bundle must not be able to sign, but ${file} contains "${found[0]}".`);
  }
}
