// The command analyser against cc-safety-net, and its time against the size of its input. No command here is run.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { MAX_COMMAND_LENGTH } from '../../guard/read/command.ts';
import { EVERYDAY, repetitive, STOPPED } from '../guard/command/cases.ts';
import { judgeCommand } from '../guard/support.ts';
import { median } from './measure.ts';

function milliseconds(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

// cc-safety-net reads its settings from the home and working folders, so it gets empty ones.
const home = fs.mkdtempSync(path.join(os.tmpdir(), 'bench-commands-'));
const cwd = path.join(home, 'shop');
fs.mkdirSync(cwd);
process.env.HOME = home;
const { checkCommand } = await import('cc-safety-net/api');

const commands = [...EVERYDAY, ...STOPPED.map(([, command]) => command)];
function medianOf(check) {
  const round = () => commands.map((command) => milliseconds(() => check(command)));
  round();
  return median([...round(), ...round(), ...round()]);
}
const ours = medianOf((command) => judgeCommand(command));
const theirs = medianOf((command) => checkCommand({ command, cwd }));
fs.rmSync(home, { recursive: true });
console.log(
  `Median of ${commands.length} commands: ${ours.toFixed(3)} ms, and ${theirs.toFixed(3)} ms for cc-safety-net.`,
);
console.log(`Ratio: ${(ours / theirs).toFixed(3)} (at most 0.1).\n`);

const GROWTH = 8;
const size = MAX_COMMAND_LENGTH - 100;
const [small, large] = [repetitive(size / GROWTH), repetitive(size)];
const best = (command) => Math.min(...[1, 2].map(() => milliseconds(() => judgeCommand(command))));
console.log(
  `Time at the size limit, and as a multiple of the time at 1/${GROWTH} of it (linear is ${GROWTH}, quadratic ${GROWTH ** 2}):`,
);
let worst = 0;
for (const shape of Object.keys(large)) {
  const [before, after] = [best(small[shape]), best(large[shape])];
  // Times under a millisecond are mostly noise.
  const growth = after / Math.max(before, 1);
  worst = Math.max(worst, growth);
  console.log(`${shape.padEnd(14)}${after.toFixed(0).padStart(6)} ms${growth.toFixed(1).padStart(7)}`);
}
process.exitCode = ours / theirs <= 0.1 && worst < 3 * GROWTH ? 0 : 1;
