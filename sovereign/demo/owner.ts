// An owner for the demo: real servers in a throwaway home, and calls to them that must go as expected.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { CodedError } from '../../shared/errors.ts';
import { commandPath, type Environment, readSettings } from '../../shared/host/settings.ts';
import type { JsonObject } from '../../shared/json.ts';
import { shellWord } from '../../shared/text.ts';
import { type RunningServer, runningServer, startServer } from '../start-server.ts';
import { askSwordsman, isFailure } from '../swordsman/commands.ts';
import { connectToChild } from '../swordsman/connect.ts';

/** Is told what the demo does. An act is a group of steps under one title. */
export interface Narrator {
  act(title: string): void;
  /** `refused` is the code of a refusal that the step expected. */
  step(step: string, detail: string, refused?: string): void;
  /** A command that a person would type, and what it printed. */
  command(typed: string, printed: string): void;
}

/** One owner: a keystore, its Swordsman, and a Mage. */
export interface Owner {
  did: string;
  /** The throwaway folder that stands in for the person's home. */
  home: string;
  /** All the variables that the demo's processes get. */
  env: Environment;
  mage: RunningServer;
  swordsman: RunningServer;
  /** Runs one of the Swordsman's commands, and returns its JSON. */
  command(...args: string[]): Promise<JsonObject>;
}

export function expect(holds: unknown, what: string): asserts holds {
  if (!holds) throw new CodedError('demo_failed', `The demo expected that ${what}. Please report this.`);
}

/** The result of a call that must succeed. */
export async function ask<Result>(server: RunningServer, tool: string, input?: object): Promise<Result> {
  const { isError, body } = await server.call(tool, input);
  if (isError) throw new CodedError(String(body.code), `${tool}: ${body.error ?? body.refused}`);
  return body as Result;
}

/** Makes a call that must be refused with this code. */
export async function refusal(server: RunningServer, tool: string, input: object, code: string): Promise<void> {
  const { isError, body } = await server.call(tool, input);
  expect(isError && body.code === code, `${tool} would refuse with ${code}, not ${isError ? body.code : 'sign'}`);
}

export const short = (hash: string): string => `${hash.slice(0, 19)}…`;

/** A command as a person would type it, and what it printed. */
type Transcript = [typed: string, printed: string];

/** Leaves out the details of a long answer. */
export const outcomeOnly = ([typed, printed]: Transcript): Transcript => [typed, /^✓.*/m.exec(printed)?.[0] ?? printed];

/** Runs a `sovereign` command that must succeed. */
export async function sovereign({ env }: Owner, cwd: string, ...args: string[]): Promise<Transcript> {
  const options = { env, extendEnv: false, cwd, input: '', reject: false } as const;
  const { failed, stdout, stderr } = await execa(process.execPath, [commandPath('sovereign'), ...args], options);
  const typed = ['sovereign', ...args.map((word) => shellWord(word))].join(' ');
  expect(!failed, `"${typed}" would succeed, but it said: ${stderr || stdout}`);
  return [typed, stdout];
}

/** Only the PATH and the bake are the user's, so none of their keys, sockets or git settings are used. */
function environmentIn(scratch: string, home: string): Environment {
  return {
    PATH: process.env.PATH,
    HOME: home,
    USERPROFILE: home,
    // In the usual place below HOME, this would be taken for the home that a system install serves.
    AGENTPRIVACY_HOME: path.join(scratch, 'key'),
    AGENTPRIVACY_GUIDE_SITE: readSettings().bake,
    SOVEREIGN_NOTIFY: 'off',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
  };
}

/** Runs `play` with a new owner, whose key is destroyed afterwards. The user's own keystore is never opened. */
export async function withOwner<T>(play: (owner: Owner) => Promise<T>): Promise<T> {
  const scratch = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'sovereign-demo-')));
  const destroy = (): void => fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  process.once('exit', destroy);
  const home = path.join(scratch, 'home');
  fs.mkdirSync(home);
  const env = environmentIn(scratch, home);
  const servers: RunningServer[] = [];

  async function command(...args: string[]): Promise<JsonObject> {
    const body = await askSwordsman(args, { env, isolated: true });
    expect(!isFailure(body), `"swordsman ${args[0]}" would succeed, but it said ${JSON.stringify(body)}`);
    return body;
  }

  try {
    const { did } = (await command('init')).identity as { did: string };
    const mage = await startServer(process.execPath, [commandPath('mage')], env);
    servers.push(mage);
    // `connect` could find the user's own Swordsman, as it does inside a sandbox.
    const { child, client } = await connectToChild(env, 'sovereign');
    const swordsman = runningServer(child, client);
    servers.push(swordsman);
    return await play({ did, home, env, command, mage, swordsman });
  } finally {
    await Promise.all(servers.map((server) => server.close()));
    destroy();
  }
}
