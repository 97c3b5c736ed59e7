// A user's home in a temporary folder, with the commands that they would run in it.
import fs from 'node:fs';
import path from 'node:path';
import { commandPath } from '../../shared/host/settings.ts';
import { cli, start, tempTree } from '../support/world.ts';

export const FILESYSTEM = path.resolve('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');

export const entryOf = (server) => ({ command: process.execPath, args: [commandPath(server)] });

export function user(files = {}, variables = {}) {
  const home = tempTree({ 'project/README.md': 'Hello.', ...files });
  const env = { HOME: home, ...variables };
  const at = (name) => path.join(home, name);
  const read = (name) => fs.readFileSync(at(name), 'utf8');
  const project = at('project');
  return {
    home,
    env,
    project,
    at,
    read,
    json: (name) => JSON.parse(read(name)),
    write: (name, value) => fs.writeFileSync(at(name), typeof value === 'string' ? value : JSON.stringify(value)),
    files: () => fs.readdirSync(home, { recursive: true }).sort(),
    sovereign: (...args) => cli('sovereign', args, env, { cwd: project }),
    swordsman: (...args) => cli('swordsman', args, env),
    /** The evidence in the ledger, oldest first. */
    async evidence() {
      const file = path.join(tempTree({}), 'evidence.json');
      await cli('swordsman', ['log', '--export', file], env);
      return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : [];
    },
    async listen(socket = at('.agentprivacy/swordsman.sock')) {
      const server = start('swordsman', ['serve', '--socket', socket], env);
      await Promise.race([new Promise((resolve) => server.child.stderr.once('data', resolve)), server.exited]);
      return server;
    },
  };
}

export async function userWithKey(files = {}, guard = undefined) {
  const made = user(files);
  await made.swordsman('init');
  if (guard) made.write('.agentprivacy/swordsman/policy.json', { guard });
  return made;
}
