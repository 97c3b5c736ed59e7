// Imports run one way: bin → mage | swordsman → bake → shared.
const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

module.exports = {
  forbidden: [
    forbid('shared-is-the-base', { path: '^shared/' }, { path: '^(bake|mage|swordsman|bin)/' }),
    forbid('bake-is-below-the-servers', { path: '^bake/' }, { path: '^(mage|swordsman|bin)/' }),
    forbid('mage-cannot-sign', { path: '^(mage/|bin/mage)' }, { path: '^swordsman/', reachable: true }),
    forbid('sovereign-cannot-sign', { path: '^bin/sovereign' }, { path: '^swordsman/', reachable: true }),
    forbid('swordsman-has-no-mage', { path: '^(swordsman/|bin/swordsman)' }, { path: '^mage/', reachable: true }),
    forbid('servers-are-below-bin', { path: '^(mage|swordsman)/' }, { path: '^bin/' }),
    forbid('domain-code-needs-no-node', { path: '^shared/(?!host/|mcp/)' }, { dependencyTypes: ['core'] }),
    forbid('domain-code-needs-no-host', { path: '^shared/(?!host/|mcp/)' }, { path: '^shared/(host|mcp)/' }),
    forbid(
      'one-file-knows-the-sdk-server',
      { pathNot: '^shared/mcp/connection\\.ts$' },
      { path: '@modelcontextprotocol/sdk/dist/[a-z]+/server/' },
    ),
    forbid('page-is-pure', { path: '^page/' }, { path: '^(bake|mage|swordsman|bin|shared/(host|mcp))/' }),
    forbid('no-cycles', {}, { circular: true }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
