// Has the Swordsman judge a call and sign the verdict. The key stays in its process.

import os from 'node:os';
import path from 'node:path';
import type { Notice, Origin } from '../../shared/clients/client.ts';
import { CodedError } from '../../shared/errors.ts';
import { CLIENT_NAMES } from '../../shared/formats/evidence/client-names.ts';
import type { Conclusion } from '../../shared/formats/evidence/conclusion.ts';
import { absolutePath } from '../../shared/host/home.ts';
import { projectOf } from '../../shared/host/project.ts';
import { connectSocket } from '../../shared/host/socket.ts';
import type { JsonObject } from '../../shared/json.ts';
import { type Breakdown, connectClient, type McpClient, type Streams, type ToolReply } from '../mcp-client.ts';
import { within } from '../requests.ts';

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

/** What the account needs of a call, and the guard does not. */
export interface Occasion {
  origin: Origin;
  canAsk: boolean;
  probe?: boolean | undefined;
}

export type Judgement = Pick<Conclusion, 'verdict' | 'approval' | 'findings'>;

export interface Judge {
  /** Throws unless a verdict was signed. */
  judge(call: Call, occasion?: Occasion): Promise<Judgement>;
  /** Has a notice recorded, if the owner's policy records such things. */
  tell(notice: Notice): Promise<void>;
  close(): void;
}

interface Connection extends Streams {
  close(): void;
}

async function connect({ socket, home }: SwordsmanPlace): Promise<Connection> {
  try {
    const stream = await connectSocket(socket ? absolutePath(socket) : path.join(home, 'swordsman.sock'));
    return { input: stream, output: stream, close: () => stream.destroy() };
  } catch (error) {
    // A socket that was named may be another user's. This home's keystore is no stand-in for that one.
    if (socket) throw error;
  }
  const { spawn } = await import('node:child_process');
  const { commandPath } = await import('../../shared/host/settings.ts');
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

const errorFor = (breakdown: Breakdown): CodedError =>
  unusable(breakdown === 'stopped' ? 'stopped without a verdict' : 'gave an answer that cannot be read');

function resultIn({ body }: ToolReply): JsonObject {
  if (typeof body.code === 'string') throw new CodedError(body.code, String(body.refused ?? body.error));
  return body;
}

function judgementIn(reply: ToolReply): Judgement {
  const { verdict, approval, findings, signature } = resultIn(reply);
  if ((verdict !== 'allowed' && verdict !== 'denied') || !Array.isArray(findings) || typeof signature !== 'string') {
    throw unusable('gave no verdict');
  }
  return { verdict, findings, ...(approval === 'required' && { approval }) };
}

/** It connects at the first call, and again after the Swordsman has gone. */
export function createJudge(channel: keyof typeof CLIENT_NAMES, caller: string, place: SwordsmanPlace): Judge {
  let open: { connection: Connection; client: Promise<McpClient> } | undefined;

  function close(): void {
    open?.connection.close();
    open = undefined;
  }

  async function send(tool: string, input: JsonObject): Promise<ToolReply> {
    if (!open?.connection.input.readable) {
      const connection = await connect(place);
      open = { connection, client: connectClient(connection, CLIENT_NAMES[channel], errorFor) };
    }
    return (await open.client).call(tool, input);
  }

  function ask(tool: string, input: JsonObject): Promise<ToolReply> {
    return within(PATIENCE_MS, send(tool, input), 'The Swordsman', SEE_DOCTOR).catch((error) => {
      close();
      throw error;
    });
  }

  const source = (folder: string | undefined): JsonObject => ({ client: caller, project: folder && projectOf(folder) });

  async function judge(given: Call, occasion: Occasion = { origin: {}, canAsk: false }): Promise<Judgement> {
    const call = { ...given, caller: { agent_id: caller }, home: os.homedir(), agentprivacy_home: place.home };
    const reply = await ask('record_call', { ...source(call.working_dir), ...occasion, call });
    // The Swordsman on a socket may be of a release that keeps no account.
    return judgementIn(reply.body.code === 'unknown_tool' ? await ask('issue_evidence', call) : reply);
  }

  async function tell(notice: Notice): Promise<void> {
    const folder =
      notice.type === 'outcome' ? notice.call.working_dir : notice.type === 'prompt' ? notice.working_dir : undefined;
    resultIn(await ask('record_notice', { ...source(folder), notice }));
  }

  return { judge, tell, close };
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
