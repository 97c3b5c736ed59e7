// Whose signatures a verifier accepts. It comes from the caller, and never from the document.
import { hex } from '@scure/base';
import { digest, isDigest } from '../crypto.ts';
import { CodedError } from '../errors.ts';
import { pinnedKey, SPKI_PREFIX } from '../signer.ts';
import type { WitnessPolicy } from './ledger/witness-policy.ts';

export interface TrustedSigner {
  /** A did:key, a public key in hex, base64 or PEM, or a key's `sha256:` fingerprint. */
  key: string;
  /** What the verdict calls this signer. */
  name?: string;
}

export interface Trust {
  /** Default: the keys of the witness policy's logs, if it has any. */
  signers?: TrustedSigner[] | undefined;
  /** Who must have cosigned the ledger that a document is in. `parseWitnessPolicy` reads one. */
  witnesses?: WitnessPolicy | undefined;
}

export interface VerifyOptions {
  /** The one signer to insist on. It is short for `trust: {signers: [{key}]}`. */
  signer?: string;
  trust?: Trust;
}

/** A `Trust`, read and ready to ask. */
export interface Pins {
  /** False if the caller named nobody. Then any signer passes, and the verdict says that it is unpinned. */
  pinned: boolean;
  /** The pinned keys in hex, for a signature that does not name its own. */
  keys: string[];
  signerOf(publicKeyHex: string): TrustedSigner | undefined;
  accepts(publicKeyHex: string): boolean;
}

/** The hash of a key's SubjectPublicKeyInfo, as CCS names a signer. */
export const fingerprintOf = (publicKeyHex: string): string => digest(hex.decode(SPKI_PREFIX + publicKeyHex));

function signersIn({ signer, trust }: VerifyOptions): TrustedSigner[] | undefined {
  if (signer !== undefined && trust?.signers) throw new CodedError('bad_input', 'Give signer or trust, not both.');
  if (signer !== undefined) return [{ key: signer }];
  if (!trust || trust.signers) return trust?.signers;
  const logs = trust.witnesses?.logs.map(({ publicKeyHex }) => ({ key: publicKeyHex }));
  return logs?.length === 0 ? undefined : (logs ?? []);
}

/** A pin that cannot be read is an error, and an empty list accepts nobody: neither may count as no pin. */
export function pinsOf(options: VerifyOptions): Pins {
  const signers = signersIn(options);
  const byKey = new Map(
    signers?.map((trusted) => {
      const fingerprint = trusted.key.trim().toLowerCase();
      return [isDigest(fingerprint) ? fingerprint : pinnedKey(trusted.key), trusted] as const;
    }),
  );
  const pinned = signers !== undefined;
  const signerOf = (key: string): TrustedSigner | undefined => byKey.get(key) ?? byKey.get(fingerprintOf(key));
  return {
    pinned,
    keys: [...byKey.keys()].filter((key) => !key.startsWith('sha256:')),
    signerOf,
    accepts: (key) => !pinned || signerOf(key) !== undefined,
  };
}
