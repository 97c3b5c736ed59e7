// What the demo's acts play on: real servers, a throwaway home, and a narrator.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execaNode } from 'execa';
import { CodedError } from '../../shared/errors.ts';
import { commandPath, type Environment, readSettings } from '../../shared/host/settings.ts';
import { styled } from '../../shared/host/terminal.ts';
import type { JsonObject } from '../../shared/json.ts';
import { type Peer, startPeer } from '../../shared/mcp/client.ts';
import { printable } from '../../shared/text.ts';

export interface DemoStep {
  act: string;
  step: string;
  /** For an act of the fooled Mage, the code of the refusal. */
  refused?: string;
  detail: string;
}

export interface Narrator {
  steps: DemoStep[];
  act(title: string): void;
  step(step: string, detail: string, refused?: string): void;
}

const STEP_WIDTH = 18;

export function createNarrator(aloud: boolean): Narrator {
  const steps: DemoStep[] = [];
  let act = '';
  return {
    steps,
    act(title) {
      act = title;
      if (aloud) console.log(`\n${styled('bold', title)}`);
    },
    step(step, detail, refused) {
      steps.push({ act, step, refused, detail });
      const outcome = refused ? `${styled('yellow', `refused: ${refused}`)}\n${' '.repeat(STEP_WIDTH + 5)}` : '';
      if (aloud) console.log(`  ${styled('green', '✓')} ${step.padEnd(STEP_WIDTH)} ${outcome}${printable(detail)}`);
    },
  };
}

/** One owner: a keystore, its Swordsman, and a Mage. */
export interface Owner {
  did: string;
  env: Environment;
  mage: Peer;
  swordsman: Peer;
  /** Runs one of the owner's own commands, and returns its JSON. */
  command(...args: string[]): Promise<JsonObject>;
}

export function expect(holds: unknown, what: string): asserts holds {
  if (!holds) throw new CodedError('demo_failed', `The demo expected that ${what}. Please report this.`);
}

/** The result of a call that must succeed. */
export async function ask<Result>(peer: Peer, tool: string, input?: object): Promise<Result> {
  const { isError, body } = await peer.call(tool, input);
  if (isError) throw new CodedError(String(body.code), `${tool}: ${body.error ?? body.refused}`);
  return body as Result;
}

/** Makes a call that must be refused with this code. */
export async function refusal(peer: Peer, tool: string, input: object, code: string): Promise<void> {
  const { isError, body } = await peer.call(tool, input);
  expect(isError && body.code === code, `${tool} would refuse with ${code}, not ${isError ? body.code : 'sign'}`);
}

export const short = (hash: string): string => `${hash.slice(0, 19)}…`;

/** Runs `play` with a new owner, whose key is destroyed afterwards. The user's own keystore is never opened. */
export async function withOwner<T>(play: (owner: Owner) => Promise<T>): Promise<T> {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'sovereign-demo-keystore-'));
  const destroy = (): void => fs.rmSync(home, { recursive: true, force: true });
  process.once('exit', destroy);
  const env = { AGENTPRIVACY_HOME: home, AGENTPRIVACY_GUIDE_SITE: readSettings().bake };
  const peers: Peer[] = [];

  async function start(name: 'mage' | 'swordsman'): Promise<Peer> {
    const peer = await startPeer(process.execPath, [commandPath(name)], env);
    peers.push(peer);
    return peer;
  }
  async function command(...args: string[]): Promise<JsonObject> {
    const options = { env, extendEnv: false, reject: false, stdin: 'ignore' } as const;
    const { stdout, exitCode } = await execaNode(commandPath('swordsman'), [...args, '--json'], options);
    expect(exitCode === 0, `"swordsman ${args[0]}" would succeed, but it said ${stdout.replace(/\s+/g, ' ')}`);
    return JSON.parse(stdout);
  }

  try {
    const { did } = (await command('init')).identity as { did: string };
    return await play({ did, env, command, mage: await start('mage'), swordsman: await start('swordsman') });
  } finally {
    await Promise.all(peers.map((peer) => peer.close()));
    destroy();
  }
}
