import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { CLIENT_NAMES } from '../../shared/formats/evidence/client-names.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { linkTo, PATIENCE_MS } from '../swordsman/link.ts';
import { startChild } from './child.ts';
import { folderFor } from './pins.ts';
import { relay } from './relay.ts';
import { proxySession } from './session.ts';

/** How long a server has to finish once its input has ended. */
const GRACE_MS = 2000;

/** This message does not quote the address, because it may contain a token. */
const REMOTE =
  'The proxy runs a server on this machine, and that is the address of a remote one. A client with the hook needs no ' +
  'proxy, because the hook checks calls to remote servers too. For a client with no hook, put a bridge from stdio to ' +
  'HTTP behind the proxy, as in "sovereign proxy -- npx mcp-remote URL".';

/** Stands between this process's client and the server until either ends. Returns the exit code. */
export async function serveProxy(command: string[], socket: string | undefined): Promise<number> {
  if (/^(https?|wss?):\/\//i.test(command[0] ?? '')) throw new CodedError('bad_usage', REMOTE);
  const { home, pins } = readSettings();
  const agent = { client: CLIENT_NAMES.proxy, swordsman: linkTo({ socket, home }, CLIENT_NAMES.proxy) };
  const session = proxySession(agent, command);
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
    agent,
    session,
    pins: folderFor(pins, command),
    // Desktop clients start servers in `/`, which does not tell us what a relative path refers to.
    workingDir: folder === path.dirname(folder) ? undefined : folder,
  }).then(() => {
    child.input.end();
    setTimeout(stop, GRACE_MS);
  }, stop);

  const code = await child.ended;
  await session.end();
  agent.swordsman.close();
  await new Promise((resolve) => process.stdout.write('', resolve));
  return stopped ? 0 : code;
}
