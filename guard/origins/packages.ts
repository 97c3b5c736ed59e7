// The packages that a command or an edit to a manifest would install.
import { hasFlag, operandsOf, type ProgramCall, valuesOf } from '../read/programs/call.ts';
import { setOf } from '../rules/rule.ts';
import { type Choice, choicesOfUrl } from './acts.ts';

const MANAGERS = setOf(`npm pnpm yarn bun deno pip pipx uv poetry pdm pipenv conda mamba micromamba cargo go gem bundle
  composer brew apt apt-get dnf yum apk snap choco winget scoop dotnet nuget dart flutter helm code`);
const ADDS = /^(install|i|add|get|require|inject|tap)$/;
const RUNS = /^(dlx|exec|x|create)$/;
const VALUED =
  `-r --requirement -c -e -t --target --prefix --filter -F -w --workspace -C --cwd --dir --group -G --python
  --features --version -v --path -n`.split(/\s+/);
const REGISTRY_FLAGS = '--registry --index-url -i --extra-index-url --index --find-links --git --source'.split(' ');
// Matches `/app/package.json`, not `/app/package-lock.json`.
const MANIFEST =
  /\/(package\.json|deno\.json|composer\.json|requirements[\w.-]{0,40}\.(txt|in)|pyproject\.toml|pipfile|cargo\.toml|go\.mod|gemfile)$/i;

export const isManifest = (path: string): boolean => MANIFEST.test(path);

function choicesOfSpec(spec: string): Choice[] {
  const url = /[a-z+]{2,12}:\/\/\S+/i.exec(spec.slice(0, 2048))?.[0];
  if (url) return choicesOfUrl(url);
  const name = /^(?:[\w@/.-]{1,100}@(?=npm:))?(?:npm:|jsr:|github:)?(@?\w[\w./-]{0,200})/.exec(spec)?.[1];
  return name ? [{ what: 'package', value: name }] : [];
}

function specsOf(call: ProgramCall): string[] | undefined {
  const operands = operandsOf(call, ...VALUED, ...REGISTRY_FLAGS);
  const named = valuesOf(call, '--package', '--from', '--with', '--install-extension');
  if (/^(npx|bunx|pnpx|uvx)$/.test(call.program))
    return hasFlag(call, '--no-install') ? [] : [...named, ...operands.slice(0, 1)];
  const isPip = call.program === 'python' && operands[0] === 'pip';
  if (!MANAGERS.has(call.program) && !isPip) return undefined;
  const [first = '', second = ''] = operands;
  if (first === 'pkg') return operands.flatMap((operand) => /dependencies\.([^=]+)=/i.exec(operand)?.[1] ?? []);
  if (RUNS.test(first) || `${call.program} ${first}` === 'pipx run') return [...named, second];
  const verb = first === 'run' ? -1 : operands.slice(0, 3).findIndex((operand) => ADDS.test(operand));
  if (verb < 0) return named.length > 0 ? named : undefined;
  return [...named, ...operands.slice(verb + 1).filter((operand) => operand !== 'package')];
}

/** The packages and registries that a command would install from. Returns undefined if it is not an install. */
export function installedBy(call: ProgramCall): Choice[] | undefined {
  const specs = specsOf(call);
  const registries = valuesOf(call, ...REGISTRY_FLAGS).filter((value) => value.includes('://'));
  return specs && [...specs, ...registries].flatMap(choicesOfSpec);
}

const DEPENDENCIES = [
  // Matches `"zod": "^4.1.0"`, not `"name": "shop"`.
  /"(@?[\w./-]{1,200})"\s{0,9}:\s{0,9}"(?:[\^~<>=]{0,2}\d|\*|latest|npm:|git|https?:)/g,
  // serde = "1", or serde = { version = "1" }
  /^[+\s]{0,9}([\w-]{1,100}) ?= ?(?:"[\^~<>=]{0,2}[\d*]|\{)/gm,
  // Matches `httpx>=0.27`, not `import httpx`.
  /(?:^[+\s]{0,9}["']?|["'])(\w[\w.-]{0,100})(?:\[[\w,-]{1,80}\])? ?(?:[=~>]=|["'],$)/gm,
  // gem "rails"
  /\bgem ["']([\w-]{1,100})/g,
  // example.org/mod v1.2.3
  /(?:^|\s)([\w.-]{1,100}\/[\w./-]{1,200}) v\d/g,
];
/** A list of requirements may give a bare name, on a line of its own or after `echo`. */
const BARE_NAME = /(?:^\+?|\becho ["']?)(\w[\w.-]{0,100})["']?(?=\r?$| ?>>)/gm;

/**
 * Lists the packages in text that is written to a manifest. Packages that were already there raise no question, because
 * they became trusted when the agent read the manifest.
 */
export function dependenciesIn(path: string, text: string): Choice[] {
  const patterns = /\.(txt|in)$/.test(path) ? [...DEPENDENCIES, BARE_NAME] : DEPENDENCIES;
  const names = patterns.flatMap((pattern) => Array.from(text.matchAll(pattern), ([, name = '']) => name));
  return names
    .filter((name) => !/^(version|edition|node|npm|python|php|rust-version|resolver|EOF)$/.test(name))
    .map((value) => ({ what: 'package', value }));
}
