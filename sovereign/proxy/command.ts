import path from 'node:path';
import type { Command } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { CLIENT_NAMES } from '../../shared/formats/evidence/client-names.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { createJudge, PATIENCE_MS } from '../evidence.ts';
import { acceptChanges } from './accept.ts';
import { startChild } from './child.ts';
import { folderFor } from './pins.ts';
import { relay } from './relay.ts';

/** How long a server has to finish once its input has ended. */
const GRACE_MS = 2000;

async function serve(command: string[], socket: string | undefined): Promise<never> {
  const { home, pins } = readSettings();
  const judge = createJudge('proxy', CLIENT_NAMES.proxy, { socket, home });
  const child = await startChild(command);
  let stopped = false;
  function stop(): void {
    stopped = true;
    child.stop();
  }
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, stop);
  process.stdout.on('error', stop);
  // Calls that still wait for their check must not keep the server alive for long.
  process.stdin.on('end', () => setTimeout(stop, PATIENCE_MS));
  child.input.on('error', () => {}); // A server that has gone shows in `ended`.

  const folder = process.cwd();
  relay({
    client: { from: process.stdin, to: process.stdout },
    server: { from: child.output, to: child.input },
    judge,
    pins: folderFor(pins, command),
    // Desktop clients start servers at the root, which says nothing of where a relative path leads.
    workingDir: folder === path.dirname(folder) ? undefined : folder,
  }).then(() => {
    child.input.end();
    setTimeout(stop, GRACE_MS);
  }, stop);

  const code = await child.ended;
  judge.close();
  await new Promise((resolve) => process.stdout.write('', resolve));
  process.exit(stopped ? 0 : code);
}

async function run(command: string[], { accept, socket }: { accept?: boolean; socket?: string }): Promise<void> {
  if (accept) {
    const { pins } = readSettings();
    return acceptChanges(command.length > 0 ? folderFor(pins, command) : pins);
  }
  if (!command[0]) throw new CodedError('bad_usage', "Give the server's command after --.");
  if (socket === '') throw new CodedError('bad_usage', '--socket must not be empty. Give its path.');
  await serve(command, socket);
}

export function register(program: Command): void {
  program
    .command('proxy')
    .description('run a stdio MCP server, and check and record each call before it gets there')
    .usage('[options] -- COMMAND...')
    .argument('[COMMAND...]', 'the server and its arguments')
    .option('--socket <PATH>', 'use the Swordsman on this socket, and no other')
    .option('--accept', 'review and accept changed tools, of this server or with no COMMAND of all')
    .passThroughOptions()
    .action(run);
}
