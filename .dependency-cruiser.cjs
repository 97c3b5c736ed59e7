// Imports run down this list: bin → mage | swordsman | sovereign | page → guard | bake → shared.
const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

const PROGRAMS = ['mage', 'swordsman', 'sovereign', 'page'];
const folders = (names) => `^(${names.join('|')})/`;
/** The commands that only declare flags, call their program and print. */
const BIN = { path: '^bin/' };
/**
 * What runs unchanged in a browser. `guard/arguments.ts` is where the guard meets the two servers, and a client's
 * plugin runs only inside that client.
 */
const PURE = {
  path: '^(page/|guard/|shared/(?!host/|mcp/|arguments/|clients/plugins/))',
  pathNot: '^guard/arguments\\.ts$',
};

module.exports = {
  forbidden: [
    forbid('bin-is-the-top', { pathNot: '^bin/' }, { path: '^bin/' }),
    forbid('bin-opens-no-file-socket-or-process', BIN, {
      path: '^(node:)?(fs|net|https?|child_process)(/|$)|node_modules/execa/',
    }),
    forbid('bin-leaves-the-keystore-to-its-program', BIN, { path: '^swordsman/(gate|keystore|ledger|kinds)/' }),
    ...PROGRAMS.map((name) =>
      forbid(
        `${name}-reaches-no-other-program`,
        { path: `^(${name}/|bin/${name})` },
        { path: folders(PROGRAMS.filter((other) => other !== name)), reachable: true },
      ),
    ),
    forbid('guard-is-below-the-programs', { path: '^guard/' }, { path: folders([...PROGRAMS, 'bake']) }),
    forbid('bake-is-below-the-programs', { path: '^bake/' }, { path: folders([...PROGRAMS, 'guard']) }),
    forbid('shared-is-the-base', { path: '^shared/' }, { path: folders([...PROGRAMS, 'guard', 'bake']) }),
    forbid('pure-code-needs-no-node', PURE, { dependencyTypes: ['core'] }),
    forbid('pure-code-needs-no-host', PURE, { path: '^(bake|shared/(host|mcp|arguments|clients/plugins))/' }),
    forbid('plumbing-knows-no-format', { path: '^shared/mcp/' }, { path: '^shared/(formats|decisions|arguments)/' }),
    forbid(
      'one-file-knows-the-sdk-server',
      { pathNot: '^shared/mcp/connection\\.ts$' },
      { path: '@modelcontextprotocol/sdk/dist/[a-z]+/server/' },
    ),
    forbid(
      'gate-and-ledger-know-no-kind',
      { path: '^swordsman/(gate|ledger|keystore)/' },
      { path: '^(swordsman/(kinds|owner)|shared/formats/(delta|evidence|meeting)|guard)/' },
    ),
    forbid('ledger-knows-no-city-key', { path: '^swordsman/(gate|ledger)/' }, { path: '^shared/formats/city/' }),
    forbid(
      'only-gate-and-keystore-touch-the-seed',
      { pathNot: '^swordsman/(gate/(gate|key-changes)\\.|keystore/)' },
      { path: '^swordsman/keystore/(identity|signing-key|passphrase)\\.' },
    ),
    forbid('no-cycles', {}, { circular: true }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
