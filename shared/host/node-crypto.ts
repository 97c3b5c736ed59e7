// Node's crypto module, loaded at first use. Most runs of the hook need no hash, and should not pay to load it. The hook
// avoids shared/crypto.ts for the same reason: that file also loads the library that checks signatures.

export const nodeCrypto = (): typeof import('node:crypto') => process.getBuiltinModule('node:crypto');

export const sha256Of = (data: string | Uint8Array): string =>
  nodeCrypto().createHash('sha256').update(data).digest('hex');
