// The time of a PowerShell check, and how it grows with the script. No command here is run.
import { MAX_COMMAND_LENGTH } from '../../guard/read/command.ts';
import { shellsOf } from '../../guard/read/shells.ts';
import { judgeCommand } from '../guard/support.ts';
import { EVERYDAY, PLACE, POWERSHELL, repetitive, STOPPED } from '../guard/windows/cases.ts';
import { median } from './measure.ts';

function milliseconds(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

const commands = [...EVERYDAY, ...STOPPED.map(([, command]) => command)];
let slowest = 0;
for (const tool of ['PowerShell', 'run_in_terminal']) {
  const shells = shellsOf({ ...PLACE, tool });
  const times = [];
  for (let round = 0; round < 4; round++)
    for (const command of commands) times.push(milliseconds(() => judgeCommand(command, { ...PLACE, shells })));
  const time = median(times.slice(commands.length));
  slowest = Math.max(slowest, time);
  console.log(`Median of ${commands.length} commands read as ${shells.join(', ')}: ${time.toFixed(3)} ms (at most 1).`);
}

const GROWTH = 8;
const size = MAX_COMMAND_LENGTH - 30_000;
const [small, large] = [repetitive(size / GROWTH), repetitive(size)];
console.log(
  `\nTime at ${size} characters, and as a multiple of the time at 1/${GROWTH} of that (linear is ${GROWTH}):`,
);
let worst = 0;
for (const shape of Object.keys(large)) {
  const once = (scripts) => milliseconds(() => judgeCommand(scripts[shape], POWERSHELL));
  const time = (scripts) => Math.min(once(scripts), once(scripts));
  const [before, after] = [time(small), time(large)];
  // Short times are mostly noise.
  const growth = after / Math.max(before, 5);
  worst = Math.max(worst, growth);
  console.log(`${shape.padEnd(14)}${after.toFixed(0).padStart(6)} ms${growth.toFixed(1).padStart(7)}`);
}
process.exitCode = slowest <= 1 && worst < 3 * GROWTH ? 0 : 1;
