// The owner's commands that need the keystore. `swordsman` declares and runs them. `sovereign` never holds the key, so
// it offers each by starting `swordsman`.

/** Maps each command, as it is typed after `sovereign`, to its name in `swordsman`. */
export const OWNER_COMMANDS = {
  sessions: 'sessions',
  calls: 'calls',
  show: 'show',
  forget: 'forget',
  approve: 'approve',
  deny: 'deny',
  policy: 'policy',
  events: 'events',
  'key init': 'init',
  'key status': 'status',
  'key passphrase': 'passphrase',
  'key export': 'export',
  'key restore': 'restore',
  'key recovery': 'recovery',
  'key rotate': 'rotate',
  'key history': 'keys',
  'key trust': 'trust',
  'ledger log': 'log',
  'ledger checkpoint': 'checkpoint',
  'ledger prove': 'prove',
  'ledger import': 'import',
  'ledger repair': 'repair',
  'city adopt': 'adopt',
  'city salt': 'salt',
} as const;

/** If these words start one of those commands, returns it as it was typed, and its name in `swordsman`. */
export function ownerCommandIn([first, second]: string[]): [typed: string, name: string] | undefined {
  return Object.entries(OWNER_COMMANDS).find(([typed]) => typed === first || typed === `${first} ${second}`);
}

/** Whether a word, such as `key`, is the first of several commands. */
export const isOwnerGroup = (word = ''): boolean =>
  Object.keys(OWNER_COMMANDS).some((typed) => typed.startsWith(`${word} `));

/** This variable tells `swordsman` what the person typed, such as `key export`. It changes only help and messages. */
export const TYPED_AS = 'SOVEREIGN_TYPED_AS';
