// Has the Swordsman judge a call and sign the verdict. The key stays in its process.

import os from 'node:os';
import type { Notice, Origin } from '../../shared/clients/client.ts';
import { CodedError } from '../../shared/errors.ts';
import { CLIENT_NAMES } from '../../shared/formats/evidence/client-names.ts';
import type { Conclusion } from '../../shared/formats/evidence/conclusion.ts';
import { linksIn } from '../../shared/host/links.ts';
import { projectOf } from '../../shared/host/project.ts';
import { readTeamPolicy } from '../../shared/host/team-policy.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { ToolReply } from '../mcp-client.ts';
import { within } from '../requests.ts';
import { type Connection, connect, SEE_DOCTOR, type SwordsmanPlace, unusable } from './connect.ts';

/** Well inside the time that setup has a client give its hook. */
export const PATIENCE_MS = 10_000;

export interface Call {
  tool: string;
  arguments: JsonObject;
  working_dir?: string | undefined;
  schema?: JsonObject;
  annotations?: JsonObject | undefined;
  metadata?: JsonObject;
}

/** What the account needs of a call, and the guard does not. */
export interface Occasion {
  origin: Origin;
  canAsk: boolean;
  probe?: boolean | undefined;
  /** The hash that tells a proxy's server from others with the same tools. */
  server?: string;
}

export type Judgement = Pick<Conclusion, 'verdict' | 'approval' | 'findings'>;

export interface Judge {
  /** Throws unless a verdict was signed. */
  judge(call: Call, occasion?: Occasion): Promise<Judgement>;
  /** Has a notice recorded, if the owner's policy records such things. */
  tell(notice: Notice): Promise<void>;
  close(): void;
}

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
  let open: Promise<Connection> | undefined;

  function close(): void {
    open?.then((connection) => connection.close()).catch(() => {});
    open = undefined;
  }

  async function connected(): Promise<Connection> {
    const earlier = open;
    if (earlier && !(await earlier).isOpen() && open === earlier) close();
    open ??= connect(place, CLIENT_NAMES[channel]);
    return open;
  }

  async function send(tool: string, input: JsonObject): Promise<ToolReply> {
    const { client, passedOver } = await connected();
    const reply = await client.call(tool, input);
    if (reply.body.code !== 'locked') return reply;
    // Throwing ends the connection, for by the next call the owner may be serving the usual socket.
    throw passedOver ?? new CodedError('locked', String(reply.body.refused));
  }

  function ask(tool: string, input: JsonObject): Promise<ToolReply> {
    return within(PATIENCE_MS, send(tool, input), 'The Swordsman', SEE_DOCTOR).catch((error) => {
      close();
      throw error;
    });
  }

  async function judge(given: Call, occasion: Occasion = { origin: {}, canAsk: false }): Promise<Judgement> {
    const project = given.working_dir && projectOf(given.working_dir);
    const homes = { home: os.homedir(), agentprivacy_home: place.home };
    const start = given.working_dir ?? process.cwd();
    const links = linksIn(given.arguments, start, homes.home, [start, homes.home, place.home]);
    const { annotations, ...known } = given;
    const call = { ...known, caller: { agent_id: caller }, ...homes, team_policy: readTeamPolicy(project) };
    const reply = await ask('record_call', {
      client: caller,
      project,
      ...occasion,
      call: { ...call, project_dir: project, annotations, links },
    });
    // The Swordsman on a socket may be of a release that keeps no account. It refuses a team's policy, and so denies.
    return judgementIn(reply.body.code === 'unknown_tool' ? await ask('issue_evidence', call) : reply);
  }

  async function tell(notice: Notice): Promise<void> {
    const folder =
      notice.type === 'outcome' ? notice.call.working_dir : notice.type === 'prompt' ? notice.working_dir : undefined;
    resultIn(await ask('record_notice', { client: caller, project: folder && projectOf(folder), notice }));
  }

  return { judge, tell, close };
}

/** The findings, for the person who is asked. */
export function reasonsOf({ findings }: Judgement): string {
  return findings
    .map(
      ({ rule, reason, at, safer }) => `${reason} [${rule}${at ? ` at ${at}` : ''}]${safer ? ` Safer: ${safer}` : ''}`,
    )
    .join(' ');
}

/** The findings, and what the agent should do next. */
export function denialOf(judgement: Judgement): string {
  if (judgement.findings.every(({ rule }) => rule === 'schema.mismatch')) {
    return `Denied. ${reasonsOf(judgement)} Correct the arguments to fit the tool's schema, and call again.`;
  }
  // Its own advice is to make the call another way.
  if (judgement.findings.every(({ rule }) => rule === 'structure.too-large')) return `Denied. ${reasonsOf(judgement)}`;
  const next = judgement.approval
    ? 'A person must decide, and cannot be asked from here. Ask the user to run "swordsman approve" in a terminal. ' +
      'Once they have approved, make exactly the same call again: it will pass one time.'
    : 'Do not try the same thing another way. Tell the user if the task needs it.';
  return `Denied. ${reasonsOf(judgement)} ${next}`;
}
