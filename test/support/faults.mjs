// Preloaded into a real Swordsman to spoil one of its file operations. FAULT is JSON: `{mode, step}` picks the nth
// operation, `{mode, op}` the first of that name, and `trace` names a file that lists them all.
import fs from 'node:fs';
import path from 'node:path';

const { mode, step, op, trace } = JSON.parse(process.env.FAULT);
const real = { ...fs };
const traceFd = trace && real.openSync(trace, 'a');
const names = new Map();
let count = 0;

function intercept(name, file, args) {
  const label = `${name} ${path.relative(process.env.AGENTPRIVACY_HOME, file)}`;
  if (traceFd) real.writeSync(traceFd, `${label}\n`);
  if (++count !== step && label !== op) return real[name](...args);

  if (mode === 'pause') {
    process.kill(process.pid, 'SIGSTOP');
    return real[name](...args);
  }
  const written = name === 'writeSync' ? real.writeSync(args[0], args[1], args[2], args[3] >> 1, args[4]) : undefined;
  if (mode === 'short') return written ?? real[name](...args);
  if (mode === 'die') process.kill(process.pid, 'SIGKILL');
  throw Object.assign(new Error(`${mode}: injected, ${name}`), { code: mode, syscall: name });
}

const inHome = (file) => typeof file === 'string' && file.startsWith(process.env.AGENTPRIVACY_HOME);

fs.openSync = (...args) => {
  const [file, flags = 'r'] = args;
  const creates = typeof flags === 'string' ? /[wa]/.test(flags) : flags & fs.constants.O_CREAT;
  const fd = creates && inHome(file) ? intercept('openSync', file, args) : real.openSync(...args);
  names.set(fd, file);
  return fd;
};
for (const name of [
  'writeSync',
  'fsyncSync',
  'fdatasyncSync',
  'ftruncateSync',
  'renameSync',
  'mkdirSync',
  'unlinkSync',
]) {
  fs[name] = (...args) => {
    const file = names.get(args[0]) ?? args[0];
    return inHome(file) ? intercept(name, file, args) : real[name](...args);
  };
}

const write = process.stdout.write.bind(process.stdout);
process.stdout.write = (text, ...rest) => {
  if (traceFd && String(text).includes('"vta"')) real.writeSync(traceFd, 'reply\n');
  return write(text, ...rest);
};
