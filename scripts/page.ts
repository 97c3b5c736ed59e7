// Builds dist/verifier.html: one file, whose policy lets nothing run or load but its own script and style.
import fs from 'node:fs';
import { base64 } from '@scure/base';
import { build, type Metafile } from 'esbuild';
import { sha256 } from '../shared/crypto.ts';
import { VERSION } from '../shared/host/settings.ts';
import { thirdPartyNotices } from './notices.ts';

const PAGE = 'dist/verifier.html';

const allowed = (text: string): string => `'sha256-${base64.encode(sha256(text))}'`;

async function bundle(entry: string): Promise<{ text: string; metafile: Metafile }> {
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    write: false,
    metafile: true,
    target: ['chrome111', 'firefox115', 'safari16.4'],
    // Names stay, so that the page can be audited.
    minifyWhitespace: true,
    lineLimit: 200,
    logLevel: 'warning',
  });
  const text = outputFiles.map((file) => file.text).join('');
  if (/<!--|<\/(script|style)/i.test(text)) throw new Error(`${entry} holds text that would break out of its element.`);
  return { text, metafile };
}

export async function buildPage(): Promise<Metafile> {
  const [script, style] = await Promise.all([bundle('page/main.ts'), bundle('page/style/index.css')]);
  const policy = [
    "default-src 'none'",
    `script-src ${allowed(script.text)}`,
    `style-src ${allowed(style.text)}`,
    // The script starts a copy of itself from memory, which inherits this policy.
    'worker-src blob:',
    "base-uri 'none'",
    "form-action 'none'",
  ];
  const parts: Record<string, string> = {
    policy: policy.join('; '),
    style: `<style>${style.text}</style>`,
    script: `<script>${script.text}</script>`,
    version: VERSION,
    licences: thirdPartyNotices([script.metafile]).replaceAll('&', '&amp;').replaceAll('<', '&lt;'),
  };
  const template = fs.readFileSync('page/template.html', 'utf8');
  fs.writeFileSync(
    PAGE,
    template.replace(/(?:<!-- )?@@(\w+)(?: -->)?/g, (_, name) => parts[name] as string),
  );
  const [output] = Object.values(script.metafile.outputs);
  return { inputs: script.metafile.inputs, outputs: { [PAGE]: output as Metafile['outputs'][string] } };
}
