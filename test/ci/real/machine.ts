// A machine of its own for one real client: an ordinary user, a new home, no variables of ours, and only loopback.
// It needs root, iproute2 and util-linux. Ask the client only for what is harmless if nothing stops it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { MODEL_PORT, REAL_CLIENTS } from './clients.ts';
import { scriptedModel } from './model.ts';

/** Not in the temporary folder, which the guard and the clients' sandboxes treat as disposable. */
const BASE = '/srv/sovereign-suite-tests';
/** The project is mounted here, because the user may not be let through the folders above it. */
export const PACKAGE = `${BASE}/package`;
const USER = 65534;

/** Installs are kept between runs. Returns the folder to put on the PATH. */
async function install({ package: spec, program, command }) {
  const folder = path.join(BASE, spec.replace(/^@/, '').replace(/[@/]/g, '-'));
  const link = path.join(folder, 'bin', command[0]);
  if (!fs.existsSync(link)) {
    await execa('npm', ['install', '--prefix', folder, '--ignore-scripts', '--prefer-offline', '--no-audit', spec]);
    fs.mkdirSync(path.dirname(link), { recursive: true });
    fs.symlinkSync(path.join(folder, 'node_modules', program), link);
  }
  return path.dirname(link);
}

/** Makes the namespaces, and hands back a port inside them. Every process in them ends when this one is let go. */
async function startNamespaces() {
  fs.mkdirSync(PACKAGE, { recursive: true });
  const listen = `const port = net.createServer().listen(${MODEL_PORT}, '127.0.0.1', () =>
    process.send('port', port, () => port.close())); process.on('disconnect', () => process.exit());`;
  // The shell stays as the first process, to reap orphans.
  const script = 'ip link set lo up && mount --bind "$1" "$2" && "$3" -e "$4"; exit';
  const words = ['sh', '-c', script, 'sh', process.cwd(), PACKAGE, process.execPath, listen];
  const holder = spawn('unshare', ['--net', '--pid', '--mount-proc', '--kill-child', ...words], {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  const ended = once(holder, 'exit');
  const [, port] = await Promise.race([once(holder, 'message'), ended]);
  if (!port) throw new Error('The namespaces could not be made.');
  const at = `/proc/${holder.pid}/ns`;
  return {
    port,
    enter: [`--net=${at}/net`, `--mount=${at}/mnt`, `--pid=${at}/pid_for_children`],
    async end() {
      holder.disconnect();
      await ended;
    },
  };
}

/** `changes` replaces members of the client's row, as for an older `package`. The machine ends with the test, unless `atEnd` is given. */
export async function machineWith(name, changes = {}, atEnd = onTestFinished) {
  const client = { ...REAL_CLIENTS[name], ...changes };
  const PATH = [await install(client), path.dirname(process.execPath), '/usr/bin', '/bin'].join(':');
  const home = fs.mkdtempSync(`${BASE}/home-`);
  fs.chownSync(home, USER, USER);
  const namespaces = await startNamespaces();
  const model = scriptedModel(client.lastWords);
  model.server.listen(namespaces.port);
  atEnd(async () => {
    await namespaces.end();
    model.server.close();
    fs.rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  });

  const at = (file) => path.resolve(home, file);
  const project = at('project');
  const variables = { HOME: home, PATH, USER: 'nobody', SHELL: '/bin/bash', LANG: 'C.UTF-8', ...client.env };

  /** Runs a program as the user, in the project. */
  function run(argv, options = {}) {
    const user = [`--setuid=${USER}`, `--setgid=${USER}`];
    const env = ['env', '-i', '-C', project, ...Object.entries(variables).map((pair) => pair.join('='))];
    return execa('nsenter', [...namespaces.enter, ...user, ...env, ...argv], { reject: false, input: '', ...options });
  }

  /** Anything but text is written as JSON. */
  function write(file, content) {
    fs.mkdirSync(path.dirname(at(file)), { recursive: true });
    fs.writeFileSync(at(file), typeof content === 'string' ? content : JSON.stringify(content));
    for (let made = at(file); made.startsWith(`${home}/`); made = path.dirname(made)) fs.chownSync(made, USER, USER);
  }

  const ours = (command, ...args) => [process.execPath, `${PACKAGE}/dist/${command}/main.js`, ...args];

  /** Has the client play the steps. `heard[i]` is the request after step i, and so holds its result. */
  async function play(steps, wrapper = []) {
    const requests = model.follow(steps);
    const { all } = await run([...wrapper, ...client.command], { all: true });
    if (requests.length !== steps.length + 1) throw new Error(`${name} made ${requests.length} requests:\n${all}`);
    return { heard: requests.slice(1), output: all };
  }

  /** Does what Codex's /hooks does when its user trusts every hook. */
  async function trustHooks() {
    const server = run(['codex', 'app-server'], { input: undefined, buffer: false });
    const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
    send({ id: 'hello', method: 'initialize', params: { clientInfo: { name: 'tests', version: '0' } } });
    for await (const line of readline.createInterface({ input: server.stdout })) {
      const { id, result } = JSON.parse(line);
      if (id === 'hello') send({ id: 'list', method: 'hooks/list', params: { cwds: [project] } });
      if (id === 'list') {
        const trusted = result.data[0].hooks.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]);
        const edit = { keyPath: 'hooks.state', value: Object.fromEntries(trusted), mergeStrategy: 'upsert' };
        send({ id: 'trust', method: 'config/batchWrite', params: { edits: [edit] } });
      }
      if (id === 'trust') server.stdin.end();
    }
    await server;
  }

  /** Runs setup with the hook, and takes any step that it leaves to the owner. */
  async function setUp(...flags) {
    await run(ours('sovereign', 'setup', '--client', name, '--hook', ...flags), { reject: true });
    if (name === 'codex') await trustHooks();
  }

  for (const [file, content] of Object.entries({ ...client.files, 'project/untracked.txt': '' })) write(file, content);
  await run(['git', 'init', '--quiet'], { reject: true });

  return {
    client,
    home,
    project,
    at,
    has: (file) => fs.existsSync(at(file)),
    read: (file) => fs.readFileSync(at(file), 'utf8'),
    write,
    run,
    ours,
    sovereign: (...args) => run(ours('sovereign', ...args)),
    swordsman: (...args) => run(ours('swordsman', ...args)),
    setUp,
    trustHooks,
    play,
  };
}
