// What the guides' tests share: reading the commands from a page, and typing them into a terminal in a new home.
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { commandPath } from '../../shared/host/settings.ts';
import { cli, tempDir, tempFile, tempTree } from '../support/world.ts';

const bin = tempDir();
for (const name of ['mage', 'swordsman', 'sovereign']) fs.symlinkSync(commandPath(name), path.join(bin, name));
fs.symlinkSync(process.execPath, path.join(bin, 'node'));

const ANSWERS = [
  [/(\[y\/N\]|Type yes.*:) $/, 'yes'],
  [/Approve\? Type once.*: $/, 'once'],
  [/(Passphrase.*|Again): $/i, 'a long enough passphrase'],
];

/** The code blocks of a page in docs/guides/, in order. */
export const blocksOf = (guide, language = 'sh') =>
  [...fs.readFileSync(`docs/guides/${guide}.md`, 'utf8').matchAll(/^```(\w*)\n(.*?)^```$/gms)]
    .filter((block) => block[1] === language)
    .map((block) => block[2]);

/** A person with an empty home, an empty repository and the three commands on their PATH. */
export async function newUser(files = {}) {
  const home = tempTree({ 'repo/src/date.ts': '', ...files });
  const cwd = path.join(home, 'repo');
  const env = { HOME: home, PATH: `${bin}:/usr/bin:/bin`, NO_COLOR: '1', DID: '', FILE: '' };
  await execa('git', ['init', '--quiet'], { cwd });

  /** Runs commands, gives a passphrase or a yes when asked, and resolves to all that was shown. */
  async function type(commands) {
    const terminal = execa('script', ['-qec', `bash -e ${tempFile(commands)}`, '/dev/null'], {
      cwd,
      env,
      extendEnv: false,
    });
    let unanswered = '';
    terminal.stdout.on('data', (chunk) => {
      unanswered += chunk;
      const answer = ANSWERS.find(([prompt]) => prompt.test(stripVTControlCharacters(unanswered)))?.[1];
      if (!answer) return;
      unanswered = '';
      terminal.stdin.write(`${answer}\r`);
    });
    return (await terminal).stdout;
  }

  /** Plays the client: gives one event to the hook that setup installed. */
  async function event(name, call) {
    const { hooks } = JSON.parse(fs.readFileSync(path.join(home, '.claude/settings.json'), 'utf8'));
    const input = JSON.stringify({ hook_event_name: name, session_id: 'one', cwd, ...call });
    return execa('sh', ['-c', hooks[name][0].hooks[0].command], { cwd, env, extendEnv: false, input, reject: false });
  }

  async function setUp() {
    await type('sovereign setup --client claude-code --hook');
    env.DID = (await cli('swordsman', ['status', '--json'], env)).json.did;
  }
  return { home, cwd, env, type, event, setUp };
}
