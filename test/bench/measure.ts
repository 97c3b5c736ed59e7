// What the benchmarks share. Figures are compared only within one run, and rivals take turns, so that a busy machine
// slows them alike.
import fs from 'node:fs';

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

export async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** The median of what each rival returns, over `rounds` turns each. */
export async function inTurns(rounds, rivals) {
  const samples = rivals.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [i, rival] of rivals.entries()) samples[i].push(await rival(round));
  }
  return samples.map(median);
}

export function compare(label, ours, theirs, unit = 'ms') {
  console.log(`${label}: ${(ours / theirs).toFixed(2)}× (${ours.toFixed(2)} and ${theirs.toFixed(2)} ${unit})`);
}

/** A process's resident memory in MB, on Linux: `VmRSS` now, or `VmHWM` at its peak. */
export function memoryOf(pid, field) {
  return (
    (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) * 1024) / 1e6
  );
}
