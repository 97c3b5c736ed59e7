// How the guard's time grows with its input. Run: npx tsx test/bench/guard.ts
// The commands and URLs are text to classify.
import { createMage } from '../../mage/index.ts';
import { median, timed } from './measure.ts';

const mage = createMage({ env: {} });
const caller = { agent_id: 'bench' };
const MIB = 1 << 20;

async function typical(runs, work) {
  const times = [];
  for (let run = 0; run < runs; run++) times.push(await timed(work));
  return median(times);
}

const fill = (unit, size) => unit.repeat(size / unit.length);
const call = (tool, args, more = {}) => [
  'verify_tool_call',
  { tool, arguments: args, caller, policy: { max_argument_bytes: 10 * MIB }, ...more },
];
const patch = (text) => ['jevguard_verify_code_patch', { patch_content: text, target_file: 'a.ts' }];
const config = (server) => ['audit_mcp_config', { config: { servers: { s: server } } }];
const UNITS = [
  'a',
  ' ',
  '/',
  '../',
  '.',
  '1.',
  '$(',
  '://a:',
  'eyJ-',
  'key=',
  'curl ',
  'eval(',
  'execute("',
  '${',
  '-----BEGIN ',
  '*** ',
  '[',
  '\n',
];

/** The slowest of several repetitive inputs stands for each of these. */
const REPEATING = {
  'file content': (text) => call('Write', { file_path: 'a', content: text }),
  'text sent out': (text) => call('http.post', { body: text }),
  path: (text) => call('Read', { file_path: text }),
  URL: (text) => call('WebFetch', { url: `http://${text}` }),
  code: (text) => call('python.run', { code: text }),
  apply_patch: (text) => call('apply_patch', { patch: text }),
  'one line of a patch': (text) => patch(`@@ -0,0 +1 @@\n+${text}`),
  "a patch's path": (text) => patch(`diff --git a/a b/${text}`),
  'an argument in a config': (text) => config({ command: 'sh', args: ['-c', `npx fs ${text}`], env: { TOKEN: text } }),
  'JSON with comments': (text) => ['audit_mcp_config', { config: `{${text}` }],
};
const SHAPED = {
  'lines of a patch': [8 * MIB, (size) => patch(`@@ -1 +1 @@\n${fill('+const a = b(c);\n', size)}`)],
  'files of a patch': [8 * MIB, (size) => patch(fill('--- /dev/null\n+++ b/a.json\n@@ -0,0 +1 @@\n+{}\n', size))],
  'many paths': [MIB, (size) => call('read_files', { paths: Array(size / 8).fill('a/b.c') })],
  'YAML keys': [MIB, (size) => ['audit_mcp_config', { config: fill('key: value\n', size) }]],
  'YAML brackets': [MIB, (size) => ['audit_mcp_config', { config: `a: ${fill('[', size - 9)}` }]],
  'YAML aliases': [MIB, (size) => ['audit_mcp_config', { config: fill('- &a b\n- *a\n', size) }]],
  'TOML tables': [MIB, (size) => ['audit_mcp_config', { config: fill('[[a]]\nb = 1\n', size) }]],
  'nested repetition': [
    8 * MIB,
    (size) => call('t', { a: `${fill('a', size)}!` }, { schema: { additionalProperties: { pattern: '^(a+)+$' } } }),
  ],
  uniqueItems: [
    MIB,
    (size) =>
      call(
        't',
        { a: Array.from({ length: size / 8 }, (_, i) => i) },
        { schema: { additionalProperties: { uniqueItems: true } } },
      ),
  ],
};

async function growth(name, size, make) {
  const time = (request) => typical(3, () => mage.call(...request));
  const [small, large] = [await time(make(size / 4)), await time(make(size))];
  console.log(
    `${name.padEnd(40)} ${size / MIB} MiB ${large.toFixed(0).padStart(6)} ms  ×${(large / small).toFixed(1)}`,
  );
}

console.log('Time at the size shown, and over that at a quarter of it. Linear is ×4, and quadratic ×16.');
for (const [name, make] of Object.entries(REPEATING)) {
  const times = [];
  for (const unit of UNITS) times.push(await typical(3, () => mage.call(...make(fill(unit, 32_768)))));
  const unit = UNITS[times.indexOf(Math.max(...times))];
  await growth(`${name}: ${JSON.stringify(unit)}`, 4 * MIB, (size) => make(fill(unit, size)));
}
for (const [name, [size, make]] of Object.entries(SHAPED)) await growth(name, size, make);
