// Plain labels for the members of a verdict, for the terminal and the verifier page. JSON keeps the members' own names.

/** Splits a name such as `recomputedHash` or `evidence-chain` into lower-case words. */
export const wordsOf = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|[-_]/g, ' ').toLowerCase();

/** The members whose names would not be understood even as words. */
const LABELS = new Map(
  Object.entries({
    kappa: "κ, the key's hash",
    prior: 'previous κ',
    seq: 'number',
    hashesOk: 'hashes hold',
    signatureOk: 'signature holds',
    at: 'signed at',
    vScore: 'score',
    keyChecked: 'came with its key',
    bound: 'audience and nonce checked',
    omitted: 'older entries left out',
    checkpointed: 'ends at a checkpoint',
    sinceSize: 'earlier size',
    sinceRoot: 'earlier root',
    proof: 'ledger proof',
  }),
);

export const labelOf = (name: string): string => LABELS.get(name) ?? wordsOf(name);
