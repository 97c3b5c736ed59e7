// The tests that assume something of Linux, by what they assume. vitest.config.ts skips them on a system that lacks it.
// The list comes from reading the tests, and not from running them there. A test that guards itself is not in it.

interface Assumption {
  what: string;
  lackedBy: string[];
  /** Whole files, from this folder and without `.test.ts`. */
  files?: string[];
  /** A part of each test's name, by its file. */
  tests?: Record<string, string[]>;
}

export const ASSUMPTIONS: Assumption[] = [
  {
    what: "a file's mode",
    lackedBy: ['win32'],
    files: ['policy/organisation'],
    tests: {
      'bake/output': ['keeps the folder closed'],
      'decisions/cache': ['eight processes share one new cache'],
      'decisions/envoy': ['login and logout take effect', 'a key that others can read'],
      'page/session': ['the page holds one whole session'],
      'sovereign/doctor': ['it finds a loose mode'],
      'sovereign/setup': ['comes back byte for byte', 'a link and a mode are kept'],
      'swordsman/keystore': ['with its card, into private files', 'if others can read its'],
    },
  },
  {
    what: 'Unix sockets. pipe.test.ts has the same for Windows',
    lackedBy: ['win32'],
    files: ['sovereign/on-demand', 'swordsman/socket'],
    tests: {
      'sovereign/homes': ["behind another's socket"],
      'sovereign/hook': ['a socket that gives no verdict', 'a Swordsman of an older release denies'],
      'sovereign/proxy': ['a stuck Swordsman costs'],
      'sovereign/setup': ['a socket, once chosen'],
    },
  },
  {
    what: 'signals that pause a process, and `ps`',
    lackedBy: ['win32'],
    tests: {
      'sovereign/proxy': ['it takes a stubborn child'],
      'swordsman/lock': [
        'a paused holder keeps the lock',
        'when a holder is killed',
        'a holder whose claim was deleted',
        'those who wait are served in the order',
        'a Mac that was renamed',
      ],
    },
  },
  {
    what: 'a POSIX shell, `mkfifo`, or paths that start with a slash',
    lackedBy: ['win32'],
    files: [
      'changes/hostile',
      'changes/loss',
      'changes/record',
      'changes/undo',
      'commits/attest',
      'commits/checks',
      'sovereign/hook-server',
    ],
    tests: {
      'changes/property': ['no undo or redo loses a byte'],
      'mage/walk': ['must be a regular file within the limit'],
      'sovereign/doctor': ['a client that skips a hook until it is trusted'],
      'sovereign/homes': ['which a server may resolve against its own root'],
      'sovereign/sandbox': ['a dot file that holds a secret', 'Seatbelt'],
      'sovereign/setup-places': ['a hook that ends with'],
      'sovereign/setup': ["the hook's line survives a shell", "Homebrew's Node"],
    },
  },
  {
    what: 'a folder that can be synced, and file names in traces that have slashes',
    lackedBy: ['win32'],
    files: ['swordsman/faults', 'swordsman/account-faults'],
  },
  {
    what: 'a home that the variable HOME chooses',
    lackedBy: ['win32'],
    files: ['policy/projects'],
  },
  {
    what: "a desktop application's settings in ~/.config",
    lackedBy: ['darwin', 'win32'],
    tests: {
      'sovereign/client-events': ["another client's hook judges a call"],
      'sovereign/doctor': ['turns us off'],
      'sovereign/hook-off': ['VS Code is not taken to be guarded'],
    },
  },
];

/** What Vitest needs to skip them: the files, and a pattern that matches every name but theirs. */
export function skippedOn(platform: string): { files: string[]; allOtherNames: RegExp | undefined } {
  const lacking = ASSUMPTIONS.filter(({ lackedBy }) => lackedBy.includes(platform));
  const names = lacking
    .flatMap(({ tests = {} }) => Object.values(tests).flat())
    .map((name) => name.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
  return {
    files: lacking.flatMap(({ files = [] }) => files.map((file) => `test/${file}.test.ts`)),
    allOtherNames: names.length > 0 ? new RegExp(`^(?!.*(${names.join('|')}))`, 's') : undefined,
  };
}
