// What our hook adds to a turn of the real Claude Code, beside what cc-safety-net's adds. It needs root, as the real
// clients' tests do. Set FILES for a large project of another size.
import { machineWith, PACKAGE } from '../ci/real/machine.ts';
import { compare, median } from './measure.ts';

const FILES = Number(process.env.FILES ?? 50_000);
const [ROUNDS, TURNS, WARM_UP] = [2, 40, 3];
const SETTINGS = '.claude/settings.json';
const PEER = `${process.execPath} ${PACKAGE}/node_modules/cc-safety-net/dist/bin/cc-safety-net.js hook --coding-cli`;

async function measure({ client, play, read, run, setUp, write }) {
  await setUp();
  const peer = { hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: PEER }] }] } };
  const sides = [{}, read(SETTINGS), peer];

  /** A turn lasts from one request to the model until the next. */
  async function timeTurns(command) {
    const times = [];
    const step = () => client.shell(`${command} ${times.push(performance.now())}`);
    await play(Array(TURNS + 1).fill(step));
    return times
      .slice(1)
      .map((time, i) => time - times[i])
      .slice(WARM_UP);
  }

  async function compareSides(label, command) {
    const samples = sides.map(() => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [i, settings] of sides.entries()) {
        write(SETTINGS, settings);
        samples[i].push(...(await timeTurns(command)));
      }
    }
    const [bare, ours, theirs] = samples.map(median);
    compare(label, ours - bare, theirs - bare);
  }

  await compareSides('Added to a turn of echo, against cc-safety-net', 'echo');
  for (let i = 0; i < FILES; i++) write(`project/src/${i % 250}/${i}.js`, `export const n = ${i};\n`);
  write('project/stamp.sh', 'echo "$1" >> stamps.txt\n');
  await run(['git', 'add', '.'], { reject: true });
  await run(['git', '-c', 'user.name=bench', '-c', 'user.email=bench@example.invalid', 'commit', '-qm', 'Start'], {
    reject: true,
  });
  await compareSides(`Added to a turn that writes among ${FILES} files, against cc-safety-net`, 'sh stamp.sh');
}

if (process.getuid?.() === 0) {
  const endings = [];
  try {
    await measure(await machineWith('claude-code', {}, (end) => endings.push(end)));
  } finally {
    for (const end of endings) await end();
  }
} else {
  console.log('Skipped: it needs root.');
}
