// The jobs as detached processes, for a machine with no service manager, such as a container. Nothing restarts them.
import { type SpawnOptions, spawn } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { CodedError } from '../../../shared/errors.ts';
import { ifPresent, withFile } from '../../../shared/host/files.ts';
import type { Service } from '../../../shared/host/system.ts';
import { SYSTEM_PATH } from '../tools.ts';
import { logFileOf, type Manager, PUSH_COMMAND, PUSH_EVERY_SECONDS, serveCommand } from './manager.ts';

const PATIENCE_MS = 3000;

interface Job {
  pidFile: string;
  argv: string[];
  options: SpawnOptions;
}

function jobsOf({ folder, home, person, keyHolder: { uid, gid } }: Service): Job[] {
  const loop = `while sleep ${PUSH_EVERY_SECONDS}; do "$@" >/dev/null 2>&1; done`;
  return [
    { pidFile: `${folder}/service.pid`, argv: serveCommand(person.uid), options: { env: {} } },
    {
      pidFile: `${folder}/witness.pid`,
      argv: ['/bin/sh', '-c', loop, `sovereign-suite-witness-${person.uid}`, ...PUSH_COMMAND],
      options: { uid, gid, env: { PATH: SYSTEM_PATH, AGENTPRIVACY_HOME: home } },
    },
  ];
}

/** A pid may by now be another process's. It is ours only if it runs our very command, as root or as the key holder. */
function isRunning(pid: number, { argv }: Job, { keyHolder }: Service): boolean {
  try {
    // A /proc from another pid namespace describes other processes than those that we would signal.
    if (fs.readlinkSync('/proc/self') !== String(process.pid)) return false;
    const uid = Number(/^Uid:\s+(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
    return (
      [0, keyHolder.uid].includes(uid) && fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `${argv.join('\0')}\0`
    );
  } catch {
    return false;
  }
}

async function stopJob(job: Job, service: Service): Promise<void> {
  const pid = Number(ifPresent(() => fs.readFileSync(job.pidFile, 'utf8')));
  const isAlive = (): boolean => pid > 1 && isRunning(pid, job, service);
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    // The job leads a process group, which holds whatever it started.
    if (isAlive()) process.kill(-pid, signal);
    for (const until = Date.now() + PATIENCE_MS; isAlive() && Date.now() < until; ) await sleep(20);
  }
  if (isAlive()) throw new CodedError('busy', `Process ${pid} does not end. Try again, or restart the machine.`);
  fs.rmSync(job.pidFile, { force: true });
}

export const detached: Manager = {
  start(service) {
    for (const { pidFile, argv, options } of jobsOf(service)) {
      const [command = '', ...args] = argv;
      const child = withFile(logFileOf(service), 'a', (log) =>
        spawn(command, args, { ...options, cwd: '/', detached: true, stdio: ['ignore', log, log] }),
      );
      child.on('error', () => {}).unref();
      if (!child.pid)
        throw new CodedError('server_failed', `${command} did not start. Install again from a fresh copy.`);
      fs.writeFileSync(pidFile, String(child.pid));
    }
  },
  async stop(service) {
    for (const job of jobsOf(service)) await stopJob(job, service);
  },
  logOf: logFileOf,
};
