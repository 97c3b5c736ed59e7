// A throwaway machine for tests of a system install: private mount, pid and network namespaces, in which /etc, /opt,
// /var and /usr/local are overlays and /home, /run and /mnt are empty. Whatever runs in it ends with it.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';

/** This checkout, mounted read-only where every user can reach it. */
export const PRODUCT = '/mnt/product';

const PREPARE = `set -e
ip link set lo up
for folder in /mnt /run /home; do mount -t tmpfs -o mode=755 none $folder; done
for folder in /etc /opt /var /usr/local; do
  mkdir -p /mnt/layers$folder/up /mnt/layers$folder/work
  mount -t overlay none -o lowerdir=$folder,upperdir=/mnt/layers$folder/up,workdir=/mnt/layers$folder/work $folder
done
mkdir ${PRODUCT} /mnt/bin /mnt/root
mount --no-canonicalize --bind . ${PRODUCT}
mount -o remount,bind,ro ${PRODUCT}
for name in sovereign swordsman mage; do
  printf '#!/bin/sh\\nexec "%s" ${PRODUCT}/dist/%s/main.js "$@"\\n' "$1" $name > /mnt/bin/$name
done
chmod 755 /mnt/bin/*
echo ready
read -r _`;

export interface Outcome {
  status: number | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  input?: string;
  env?: Record<string, string>;
}

/** Runs bash scripts as one user. `sovereign`, `swordsman` and `mage` are this checkout's, until they are installed. */
export interface Shell {
  run(script: string, options?: RunOptions): Outcome;
  /** Returns what the script printed, and throws unless it exits 0. */
  ok(script: string, options?: RunOptions): string;
  /** Returns the JSON that the script printed, whatever its exit status. */
  // biome-ignore lint/suspicious/noExplicitAny: tests look into results freely.
  json(script: string, options?: RunOptions): any;
}

export interface Person extends Shell {
  name: string;
  uid: number;
  gid: number;
  home: string;
  /** Root, with the variables that sudo sets when this person runs it. */
  sudo: Shell;
}

export interface Machine {
  root: Shell;
  /** Makes a user with a closed home. Their primary group is their own, unless one is named. */
  addPerson(name: string, group?: string): Person;
  /** The path by which this process can read or write one of the machine's files. It must pass no absolute link. */
  file(inside: string): string;
  /** The command line that runs a script as root in the machine, for a test that must not wait for it. */
  commandFor(script: string): [string, string[]];
  stop(): Promise<void>;
}

export async function startMachine(): Promise<Machine> {
  const namespaces = ['--mount', '--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
  const keeper = spawn('unshare', [...namespaces, 'bash', '-c', PREPARE, '-', process.execPath], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const closed = once(keeper, 'close');
  const [said] = await Promise.race([once(keeper.stdout, 'data'), closed]);
  if (String(said) !== 'ready\n') throw new Error('The namespaces could not be made. These tests need root.');

  const proc = `/proc/${keeper.pid}`;
  const PATH = `/usr/local/bin:/mnt/bin:${path.dirname(process.execPath)}:/usr/bin:/bin`;

  function commandFor(script: string, env: Record<string, string> = {}, switchUser: string[] = []): [string, string[]] {
    // A pid that has ended could be given to a process outside, where these scripts must never run.
    if (keeper.exitCode !== null || keeper.signalCode !== null) throw new Error('The machine has stopped.');
    const enter = [`--mount=${proc}/ns/mnt`, `--net=${proc}/ns/net`, `--pid=${proc}/ns/pid_for_children`];
    const variables = Object.entries({ PATH, HOME: '/mnt/root', LANG: 'C.UTF-8', ...env }).map((pair) =>
      pair.join('='),
    );
    return ['nsenter', [...enter, ...switchUser, 'env', '-i', ...variables, 'bash', '--norc', '-c', `cd; ${script}`]];
  }

  function shell(own: Record<string, string>, switchUser: string[] = []): Shell {
    const run = (script: string, { input = '', env }: RunOptions = {}): Outcome =>
      spawnSync(...commandFor(script, { ...own, ...env }, switchUser), { input, encoding: 'utf8' });
    const failure = (script: string, { status, stdout, stderr }: Outcome): Error =>
      new Error(`${script}\nexited ${status}:\n${stdout}${stderr}`);
    return {
      run,
      ok(script, options) {
        const outcome = run(script, options);
        if (outcome.status !== 0) throw failure(script, outcome);
        return outcome.stdout.trim();
      },
      json(script, options) {
        const outcome = run(script, options);
        if (!/^[[{]/.test(outcome.stdout)) throw failure(script, outcome);
        return JSON.parse(outcome.stdout);
      },
    };
  }

  const root = shell({});
  const file = (inside: string): string => `${proc}/root${inside}`;
  if (!fs.existsSync(file(`${PRODUCT}/package.json`))) throw new Error('The machine does not have its own mounts.');

  function addPerson(name: string, group?: string): Person {
    const home = `/home/${name}`;
    const made = `/usr/sbin/useradd -m ${group ? `-g ${group}` : '-U'} ${name} && chmod 700 ${home} && id -u ${name} && id -g ${name}`;
    const [uid = '', gid = ''] = root.ok(made).split('\n');
    return {
      ...shell({ HOME: home, USER: name }, ['setpriv', `--reuid=${uid}`, `--regid=${gid}`, '--init-groups']),
      name,
      uid: Number(uid),
      gid: Number(gid),
      home,
      sudo: shell({ SUDO_USER: name, SUDO_UID: uid, SUDO_GID: gid }),
    };
  }

  async function stop(): Promise<void> {
    keeper.stdin.end();
    await closed;
  }

  return { root, addPerson, file, commandFor, stop };
}
