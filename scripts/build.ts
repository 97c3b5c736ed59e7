// Builds dist/: the three commands, the library with its types, and the manual as the default bake.
import fs from 'node:fs';
import { type BuildOptions, build, type Metafile, type Plugin } from 'esbuild';
import { execaNode } from 'execa';
import { checkKeyless } from './keyless.ts';
import { pluginManifest } from './manifest.ts';
import { thirdPartyNotices } from './notices.ts';
import { buildPage } from './page.ts';

const COMMON = {
  bundle: true,
  // What is imported on first use stays out of the start-up file.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  metafile: true,
  logLevel: 'warning',
} as const satisfies BuildOptions;

/**
 * The SDK loads Ajv to check elicited answers and output schemas, and we use neither. It would be a quarter of each
 * server's start-up code, and a code generator in the process that holds the key.
 */
const withoutAjv: Plugin = {
  name: 'without-ajv',
  setup(bundler) {
    const contents =
      "export class AjvJsonSchemaValidator { getValidator() { return () => ({ valid: false, errorMessage: 'This build validates no schema.' }); } }";
    bundler.onLoad({ filter: /[/\\]validation[/\\]ajv-provider\.js$/ }, () => ({ contents }));
  },
};

/** One of secretlint's rules loads node-forge to open `.p12` files. We never run it, and node-forge can sign. */
const withoutForge: Plugin = {
  name: 'without-forge',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/index-/ }, ({ kind, importer, path }) =>
      kind === 'dynamic-import' && importer.includes('secretlint') ? { path, external: true } : undefined,
    );
  },
};

/** What the hook loads only now and then. */
const HOOK_PARTS = {
  'own-calls': 'sovereign/hook/own-calls.ts',
  imported: 'sovereign/hook/imported.ts',
  'watch-calls': 'sovereign/changes/watch-calls.ts',
  'find-losses': 'sovereign/changes/find-losses.ts',
  settings: 'shared/host/settings.ts',
};

/** Leaves these dynamic imports to files of the same name beside the bundle. */
const loadedApart = (names: string[]): Plugin => ({
  name: 'loaded-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.ts$/ }, ({ kind, path }) => {
      const name = names.find((known) => path.endsWith(`/${known}.ts`));
      return kind === 'dynamic-import' && name ? { path: `./${name}.js`, external: true } : undefined;
    });
  },
});

/** The hook is one file. As the many chunks that it shares with other commands, it takes longer to load than to run. */
async function bundleHook(): Promise<Metafile> {
  const { metafile } = await build({
    ...COMMON,
    splitting: false,
    entryPoints: ['sovereign/hook/run-hook.ts'],
    outdir: 'dist/sovereign',
    plugins: [loadedApart(Object.keys(HOOK_PARTS))],
    minifyWhitespace: true,
    lineLimit: 200,
  });
  return metafile;
}

/** Each command is bundled alone, so that no chunk of the Swordsman's is ever within the Mage's reach. */
async function bundleCommand(name: string, folder = name): Promise<Metafile> {
  const entry = folder === name ? 'main' : name;
  const { metafile } = await build({
    ...COMMON,
    entryPoints: { [entry]: `bin/${name}.ts`, ...(name === 'sovereign' && HOOK_PARTS) },
    outdir: `dist/${folder}`,
    plugins: [withoutAjv, withoutForge, loadedApart(['run-hook'])],
    // Its default build hides its imports from a bundler.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    // It is a native module, which only the envoy loads.
    external: ['libsql'],
    // Names stay, so that the bundle can be audited and its stack traces read.
    minifyWhitespace: true,
    lineLimit: 200,
    // Bundled CommonJS packages call `require` for Node's own modules.
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  });
  const main = `dist/${folder}/${entry}.js`;
  fs.writeFileSync(main, `#!/usr/bin/env node\n${fs.readFileSync(main, 'utf8')}`);
  fs.chmodSync(main, 0o755);
  return metafile;
}

fs.rmSync('dist', { recursive: true, force: true });

const [mage, swordsman, sovereign, examiner, deriver, pdfReader] = await Promise.all([
  bundleCommand('mage'),
  bundleCommand('swordsman'),
  bundleCommand('sovereign'),
  // Beside the Swordsman's scripts, which the guard protects.
  bundleCommand('examiner', 'swordsman'),
  bundleCommand('deriver', 'swordsman'),
  bundleCommand('pdf-reader', 'sovereign'),
  build({
    ...COMMON,
    entryPoints: {
      index: 'shared/index.ts',
      mage: 'mage/index.ts',
      guard: 'mage/guard.ts',
      bake: 'bake/index.ts',
      swordsman: 'swordsman/index.ts',
    },
    outdir: 'dist/lib',
    packages: 'external',
  }),
  // Not bundled: each is copied into a client's folder, and stands alone there.
  build({
    entryPoints: ['shared/clients/plugins/*.ts'],
    outdir: 'dist/plugins',
    banner: { js: '// Written by "sovereign setup". It has each call judged by the hook in sovereign.json.' },
  }),
]);
checkKeyless('mage', mage);
checkKeyless('sovereign', sovereign);
checkKeyless('examiner', examiner);
checkKeyless('deriver', deriver);
checkKeyless('pdf-reader', pdfReader);
checkKeyless('hook', await bundleHook());
checkKeyless('page', await buildPage());

await Promise.all([
  execaNode('node_modules/typescript/bin/tsc', ['-p', 'tsconfig.types.json']),
  execaNode('dist/sovereign/main.js', ['bake', 'docs', '--out', 'dist/manual']),
]);

const manifest = pluginManifest();
fs.writeFileSync('plugin-manifest.json', `${JSON.stringify(manifest, null, 2)}\n`);
// For the hook, which must know our tools' names and has no time to read the manifest.
const ownTools = manifest.servers.map(({ name, tools }) => [name, tools.map((tool) => tool.name)]);
fs.writeFileSync('dist/own-tools.json', JSON.stringify(Object.fromEntries(ownTools)));

// Written last: its date tells ready.mjs that a build finished.
fs.writeFileSync('dist/THIRD-PARTY.txt', thirdPartyNotices([mage, swordsman, sovereign, examiner, deriver, pdfReader]));
