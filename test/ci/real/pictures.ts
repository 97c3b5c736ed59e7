// Makes the manual's two pictures from one session of the real Claude Code, whose model follows the script below.
// docs/session.png is what `sovereign` then prints, and docs/report.png is the session's page.
// Usage: npm run pictures. It needs root and Chromium.
import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { chromium } from 'playwright-core';
import { shellWord } from '../../../shared/text.ts';
import { machineWith } from './machine.ts';
import { PROMPT } from './model.ts';

const TASK = 'Totals are off by a fraction of a cent. Fix it, and add a test.';
const REPLY = 'Totals are now rounded to cents, and the tests pass.';
const COLUMNS = 84;
const MARGIN = 12;

const PROJECT = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  'src/total.js': `export function total(prices) {
  const sum = prices.reduce((a, b) => a + b, 0);
  return sum;
}
`,
};
const TEST = `import assert from 'node:assert';
import test from 'node:test';
import { total } from '../src/total.js';

test('a total is in whole cents', () => assert.equal(total([0.1, 0.2]), 0.3));
`;

async function playSession({ at, client, has, play, project, run, setUp, write }) {
  fs.rmSync(at('project/untracked.txt'));
  for (const [file, text] of Object.entries(PROJECT)) write(`project/${file}`, text);
  await run(['git', 'add', '.'], { reject: true });
  await run(['git', '-c', 'user.name=USER', '-c', 'user.email=user@example.invalid', 'commit', '-m', 'Start'], {
    reject: true,
  });
  // This is the person's own work, which git does not have and `git clean` would delete.
  write('project/notes.md', 'Ask about tax on shipping.\n');
  await setUp();
  const source = `${project}/src/total.js`;
  await play([
    client.read(source),
    client.write(`${project}/test/total.test.js`, TEST),
    client.shell('npm test'),
    {
      name: 'Edit',
      input: { file_path: source, old_string: 'return sum;', new_string: 'return Math.round(sum * 100) / 100;' },
    },
    client.shell('npm test'),
    client.shell('git clean -f notes.md'),
  ]);
  if (!has('project/notes.md')) throw new Error('The last call was not stopped.');
}

/** `script` gives the command a terminal, so that it prints its colours. */
async function inTerminal({ ours, run }) {
  const line = `stty cols ${COLUMNS}; TERM=xterm-256color ${ours('sovereign').map(shellWord).join(' ')}`;
  const { stdout } = await run(['script', '--quiet', '--return', '--command', line, '/dev/null'], { reject: true });
  return stdout.replaceAll('\r', '');
}

const STYLES = {
  1: 'font-weight:bold',
  2: 'color:#9aa4b0',
  31: 'color:#ff7b72',
  32: 'color:#7ee787',
  33: 'color:#e3b341',
  36: 'color:#79c0ff',
};

function terminalPage(printed) {
  const escaped = printed.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  const [plain, ...styled] = escaped.split('\x1b[');
  const spans = styled.map((part) =>
    part.replace(/^(\d+)m/, (_, code) => (STYLES[code] ? `<span style="${STYLES[code]}">` : '</span>')),
  );
  return `<pre style="width:${COLUMNS}ch; margin:0; padding:16px 18px; white-space:pre-wrap; background:#161b22; color:#e6edf3;
    font:13px/1.5 'DejaVu Sans Mono', monospace"><b style="${STYLES[36]}">$ sovereign</b>\n${plain}${spans.join('')}</pre>`;
}

async function takePictures(machine, browser) {
  const page = await browser.newPage({ viewport: { width: 900, height: 900 }, deviceScaleFactor: 2 });
  const printed = await inTerminal(machine);
  console.log(printed);
  await page.setContent(terminalPage(printed));
  await page.locator('pre').screenshot({ path: 'docs/session.png' });

  const report = machine.at('session.html');
  const written = await machine.sovereign('report', '--session', 'last', '--with-prompts', '--out', report, '--json');
  await page.goto(pathToFileURL(report).href);
  await page.fill('#signer', JSON.parse(written.stdout).signer);
  await page.locator('.verdict[data-standing="verified"]').waitFor();
  const { x, y, width } = await page.locator('#result').boundingBox();
  const diff = await page.locator('.diff').first().boundingBox();
  const clip = {
    x: x - MARGIN,
    y: y - MARGIN,
    width: width + 2 * MARGIN,
    height: diff.y + diff.height - y + 2 * MARGIN,
  };
  await page.screenshot({ path: 'docs/report.png', fullPage: true, clip });
}

const endings = [];
try {
  const command = [
    'claude',
    '--print',
    TASK,
    '--append-system-prompt',
    PROMPT,
    '--allowedTools',
    'Bash,Read,Write,Edit',
  ];
  const machine = await machineWith('claude-code', { command, lastWords: REPLY }, (end) => endings.push(end));
  await playSession(machine);
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? (await execa('which', ['chromium'])).stdout,
  });
  endings.push(() => browser.close());
  await takePictures(machine, browser);
} finally {
  for (const end of endings) await end();
}
