// Has the Swordsman judge a call and sign the verdict. The key stays in its process.
import os from 'node:os';
import path from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { CodedError } from '../shared/errors.ts';
import { CLIENT_NAMES } from '../shared/formats/evidence/client-names.ts';
import type { Conclusion } from '../shared/formats/evidence/conclusion.ts';
import { absolutePath } from '../shared/host/home.ts';
import { connectSocket } from '../shared/host/socket.ts';
import { isObject, type JsonObject, tryJson } from '../shared/json.ts';
import { splitLines } from '../shared/mcp/lines.ts';
import { createRequests, type Requests, within } from './requests.ts';

export const SEE_DOCTOR = 'The owner can run "sovereign doctor".';

/** Well inside the time that setup has a client give its hook. */
export const PATIENCE_MS = 10_000;

/** The socket that the owner named, or else the home whose Swordsman is meant. */
export interface SwordsmanPlace {
  socket?: string | undefined;
  home: string;
}

export interface Call {
  tool: string;
  arguments: JsonObject;
  working_dir?: string | undefined;
  schema?: JsonObject;
  metadata?: JsonObject;
}

export type Judgement = Pick<Conclusion, 'verdict' | 'approval' | 'findings'>;

export interface Judge {
  /** Throws unless a verdict was signed. */
  judge(call: Call): Promise<Judgement>;
  close(): void;
}

interface Wire {
  input: Readable;
  output: Writable;
  close(): void;
}

async function reach({ socket, home }: SwordsmanPlace): Promise<Wire> {
  try {
    const stream = await connectSocket(socket ? absolutePath(socket) : path.join(home, 'swordsman.sock'));
    return { input: stream, output: stream, close: () => stream.destroy() };
  } catch (error) {
    // A socket that was named may be another user's. This home's keystore is no stand-in for that one.
    if (socket) throw error;
  }
  const { spawn } = await import('node:child_process');
  const { commandPath } = await import('../shared/host/settings.ts');
  const child = spawn(process.execPath, [commandPath('swordsman')], {
    env: { ...process.env, AGENTPRIVACY_HOME: home },
    stdio: ['pipe', 'pipe', 'ignore'],
    windowsHide: true,
  });
  child.on('error', (error) => child.stdout.destroy(error));
  // It finishes any write, and exits, when its input ends.
  return { input: child.stdout, output: child.stdin, close: () => child.stdin.end() };
}

const unusable = (what: string): CodedError => new CodedError('no_verdict', `The Swordsman ${what}. ${SEE_DOCTOR}`);

async function greet({ input, output }: Wire, name: string): Promise<Requests> {
  const requests = createRequests((line) => output.write(line), '');
  const garbled = (): void => requests.fail(unusable('gave an answer that cannot be read'));
  const stopped = (): void => requests.fail(unusable('stopped without a verdict'));
  const line = (bytes: Buffer): void => void (requests.take(tryJson(bytes.toString())) || garbled());
  input
    .on('data', splitLines({ line, overflow: garbled }))
    .on('close', stopped)
    .on('error', stopped);
  output.on('error', stopped);
  const clientInfo = { name, version: '1' };
  await requests.ask('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
  output.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  return requests;
}

function judgementIn({ result }: JsonObject): Judgement {
  const [item] = isObject(result) && Array.isArray(result.content) ? result.content : [];
  const body = tryJson(item?.text);
  if (!isObject(body)) throw unusable('gave no verdict');
  if (typeof body.code === 'string') throw new CodedError(body.code, String(body.refused ?? body.error));
  const { verdict, approval, findings, signature } = body;
  if ((verdict !== 'allowed' && verdict !== 'denied') || !Array.isArray(findings) || typeof signature !== 'string') {
    throw unusable('gave no verdict');
  }
  return { verdict, findings, ...(approval === 'required' && { approval }) };
}

/** It connects at the first call, and again after the Swordsman has gone. */
export function createJudge(channel: keyof typeof CLIENT_NAMES, caller: string, place: SwordsmanPlace): Judge {
  let open: { wire: Wire; requests: Promise<Requests> } | undefined;

  function close(): void {
    open?.wire.close();
    open = undefined;
  }

  async function ask(call: Call): Promise<JsonObject> {
    if (!open?.wire.input.readable) {
      const wire = await reach(place);
      open = { wire, requests: greet(wire, CLIENT_NAMES[channel]) };
    }
    const input = { ...call, caller: { agent_id: caller }, home: os.homedir(), agentprivacy_home: place.home };
    return (await open.requests).ask('tools/call', { name: 'issue_evidence', arguments: input });
  }

  async function judge(call: Call): Promise<Judgement> {
    const reply = await within(PATIENCE_MS, ask(call), 'The Swordsman', SEE_DOCTOR).catch((error) => {
      close();
      throw error;
    });
    return judgementIn(reply);
  }

  return { judge, close };
}

/** The findings, for the person who is asked. */
export function reasonsOf({ findings }: Judgement): string {
  return findings
    .map(({ rule, reason, at, safer }) => `${reason} [${rule}${at ? ` at ${at}` : ''}]${safer ? ` ${safer}` : ''}`)
    .join(' ');
}

/** The findings, and what the agent should do next. */
export function denialOf(judgement: Judgement): string {
  if (judgement.findings.every(({ rule }) => rule === 'schema.mismatch')) {
    return `Denied. ${reasonsOf(judgement)} Correct the arguments to fit the tool's schema, and call again.`;
  }
  const next = judgement.approval
    ? 'A person must decide, and cannot be asked from here. Ask the user to do it, or to allow it in their policy.'
    : 'Do not try the same thing another way. Tell the user if the task needs it.';
  return `Denied. ${reasonsOf(judgement)} ${next}`;
}
