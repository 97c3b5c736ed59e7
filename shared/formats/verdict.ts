import { didOf } from '../signer.ts';

/** What every verifier answers. "This does not verify" is a verdict, never an exception. */
export interface Verdict {
  ok: boolean;
  why?: string;
  /** The did:key that the record names as its signer. It has signed only if `ok` is true. */
  signer: string | null;
  /** True if the caller named the signer. If false, the signer is the record's own word, and anyone can make a key. */
  pinned: boolean;
}

export interface VerifyOptions {
  /** The signer to insist on: a did:key, or the public key in hex, base64 or PEM. */
  signer?: string;
}

/** Concludes a check that found `fault`, or none. With a pin, only that key's signature passes. */
export function verdict(fault: string | undefined, publicKeyHex: string | undefined, pin: string | undefined): Verdict {
  const stranger = publicKeyHex ? 'The signer is not the pinned one.' : 'It is unsigned, and a signer was pinned.';
  const why = fault ?? (pin !== undefined && pin !== publicKeyHex ? stranger : undefined);
  return {
    ok: why === undefined,
    ...(why !== undefined && { why }),
    signer: publicKeyHex ? didOf(publicKeyHex) : null,
    pinned: pin !== undefined,
  };
}
