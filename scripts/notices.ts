import fs from 'node:fs';
import type { Metafile } from 'esbuild';

/** The licence of each package that the bundles copy from. Those licences ask to travel with the code. */
export function thirdPartyNotices(bundles: Metafile[]): string {
  const inputs = bundles.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(fs.readFileSync(`${folder}/package.json`, 'utf8'));
    const file = fs.readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? fs.readFileSync(`${folder}/${file}`, 'utf8') : ''}`;
  });
  return notices.join(`\n${'-'.repeat(80)}\n`);
}
