// This is separate from record.ts, so that the hook starts without loading any cryptography.

/** The names that the hook and the proxy give at `initialize`. Any other client is an agent. */
export const CLIENT_NAMES = { hook: 'sovereign-hook', proxy: 'sovereign-proxy' } as const;
