// Preloaded into a real command to signal it part of the way. INTERRUPT is JSON: `{signal, step}` picks the step whose
// description matches, and `{signal, rename}` the moment just before the nth renaming of a file.
import fs from 'node:fs';

const { signal, step, rename } = JSON.parse(process.env.INTERRUPT);
const { log } = console;
const { renameSync } = fs;
let renames = 0;

console.log = (line) => {
  log(line);
  if (step && line.startsWith(`- ${step}`)) process.kill(process.pid, signal);
};

fs.renameSync = (...args) => {
  if (++renames === rename) process.kill(process.pid, signal);
  renameSync(...args);
};
