// Runs the built commands as a user would: real processes, in temporary homes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { execa } from 'execa';
import { commandPath } from '../../shared/host/settings.ts';

let scratch: string | undefined;
const running = new Set<ReturnType<typeof spawn>>();

export function cleanUp() {
  for (const child of running) child.kill('SIGKILL');
  if (scratch) fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  scratch = undefined;
}

export function tempDir() {
  // The usual folder on macOS has too long a path for the sockets below it.
  const base = process.platform === 'darwin' ? '/tmp' : os.tmpdir();
  scratch ??= fs.realpathSync.native(fs.mkdtempSync(path.join(base, 'sov-')));
  return fs.mkdtempSync(path.join(scratch, 'd'));
}

/** Writes a tree of files into a new folder. Anything but text or bytes is written as JSON. */
export function tempTree(files) {
  const folder = tempDir();
  for (const [name, content] of Object.entries(files)) {
    const raw = typeof content === 'string' || content instanceof Uint8Array;
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), raw ? content : JSON.stringify(content));
  }
  return folder;
}

export const tempFile = (content, name = 'file') => path.join(tempTree({ [name]: content }), name);

/** On Windows the home is USERPROFILE, and a process that is given none gets the real one. */
function environment(env) {
  const HOME = env?.HOME ?? tempDir();
  return {
    PATH: process.env.PATH,
    HOME,
    SOVEREIGN_NOTIFY: 'off',
    ...(process.platform === 'win32' && { USERPROFILE: HOME }),
    ...env,
  };
}

/** Runs one of the three commands to its end. `json` is its stdout, parsed. */
export async function cli(name, args, env = {}, options = {}) {
  const result = await execa(process.execPath, [commandPath(name), ...args], {
    env: environment(env),
    extendEnv: false,
    reject: false,
    input: '',
    stripFinalNewline: false,
    ...options,
  });
  const { exitCode, stdout, stderr } = result;
  return {
    exitCode,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout);
    },
  };
}

/** Starts a command, or any script by its absolute path, and leaves it running until the test file ends. */
export function start(name, args = [], env = {}) {
  const script = path.isAbsolute(name) ? name : commandPath(name);
  const child = spawn(process.execPath, [script, ...args], { env: environment(env), cwd: tempDir() });
  running.add(child);
  const exited = once(child, 'close').then(([code]) => {
    running.delete(child);
    return code;
  });
  let stderr = '';
  child.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  child.stdin.on('error', () => {}); // A dead process shows in `exited`.
  return { child, exited, stderr: () => stderr };
}

/** Starts a server and speaks raw JSON-RPC to it, so that tests see exactly what a client would. */
export async function serve(name, env = {}, args = [], client = 'test') {
  const { child, exited, stderr } = start(name, args, env);
  const waiting = new Map();
  let lastId = 0;
  readline.createInterface({ input: child.stdout }).on('line', (line) => {
    const message = JSON.parse(line);
    waiting.get(message.id)?.(message);
  });

  /** Sends any text as a line, and resolves to the reply with this id. */
  function raw(text, id) {
    const reply = new Promise((resolve) => waiting.set(id, resolve));
    child.stdin.write(`${text}\n`);
    return Promise.race([reply, exited.then((code) => Promise.reject(new Error(`exited ${code}: ${stderr()}`)))]);
  }
  const request = (method, params = {}) =>
    raw(JSON.stringify({ jsonrpc: '2.0', id: ++lastId, method, params }), lastId);

  /** Resolves to `{isError, body, png, result}`. */
  async function call(tool, input = {}) {
    const { result, error } = await request('tools/call', { name: tool, arguments: input });
    if (error) throw new Error(error.message);
    const image = result.content.find((item) => item.type === 'image');
    const png = image && Buffer.from(image.data, 'base64');
    return { isError: Boolean(result.isError), body: JSON.parse(result.content[0].text), png, result };
  }
  /** The body of a call that must succeed. */
  async function ok(tool, input = {}) {
    const { isError, body } = await call(tool, input);
    if (isError) throw new Error(`${tool}: ${JSON.stringify(body)}`);
    return body;
  }
  /** The body of a call that must fail. */
  async function fails(tool, input = {}) {
    const { isError, body } = await call(tool, input);
    if (!isError) throw new Error(`${tool} succeeded: ${JSON.stringify(body).slice(0, 300)}`);
    return body;
  }
  function close() {
    child.stdin.end();
    return exited;
  }

  const clientInfo = { name: client, version: '1' };
  const { result: greeting } = await request('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo,
  });
  child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  return { child, exited, stderr, greeting, raw, request, call, ok, fails, close };
}
