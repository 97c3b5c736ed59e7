// Starts a server as a real subprocess, and talks to it with the SDK's client.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { execa } from 'execa';
import { CodedError } from '../errors.ts';
import { type Environment, VERSION } from '../host/settings.ts';
import { isObject, type JsonObject, tryJson } from '../json.ts';
import { streamTransport } from './transport.ts';

const EXIT_PATIENCE_MS = 3000;

export interface Answer {
  isError: boolean;
  body: JsonObject;
  png?: Buffer;
}

export interface Peer {
  pid: number | undefined;
  tools(): Promise<string[]>;
  call(tool: string, input?: object): Promise<Answer>;
  close(): Promise<void>;
}

function answerOf({ content, isError = false }: CallToolResult): Answer {
  const body = tryJson(content.find((item) => item.type === 'text')?.text ?? '');
  const image = content.find((item) => item.type === 'image');
  return { isError, body: isObject(body) ? body : {}, png: image && Buffer.from(image.data, 'base64') };
}

/** The server gets exactly `env`, and nothing of ours. */
export async function startPeer(command: string, args: string[], env: Environment, cwd?: string): Promise<Peer> {
  const child = execa(command, args, { env, cwd, extendEnv: false, buffer: { stdout: false }, reject: false });
  const client = new Client({ name: 'sovereign', version: VERSION });

  async function close(): Promise<void> {
    await client.close();
    const timer = setTimeout(() => child.kill(), EXIT_PATIENCE_MS);
    await child;
    clearTimeout(timer);
  }

  try {
    await client.connect(streamTransport(child.stdout, child.stdin));
  } catch {
    await close();
    const { stderr, shortMessage } = await child;
    throw new CodedError('server_failed', `The server did not start: ${stderr.trim().slice(-500) || shortMessage}`);
  }
  return {
    pid: child.pid,
    tools: async () => (await client.listTools()).tools.map(({ name }) => name),
    call: async (name, input = {}) =>
      answerOf((await client.callTool({ name, arguments: { ...input } })) as CallToolResult),
    close,
  };
}
