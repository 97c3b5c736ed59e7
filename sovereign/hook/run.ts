// One run of the hook. A client goes ahead when its hook fails, so every way out but a verdict is exit 2.
import fs from 'node:fs';
import { parseArgs } from 'node:util';
import { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { homeFrom } from '../../shared/host/home.ts';
import { isObject, parseJson } from '../../shared/json.ts';
import { checkSize, MAX_BYTES } from '../../shared/limits.ts';
import { bytesToText, printable } from '../../shared/text.ts';
import { HOOK_CLIENTS, type HookClient } from '../clients/places.ts';
import { createJudge, denialOf, PATIENCE_MS, reasonsOf, SEE_DOCTOR } from '../evidence.ts';
import { within } from '../requests.ts';
import { type HookEvent, readEvent } from './events.ts';

interface Flags {
  client: HookClient;
  socket?: string | undefined;
  home?: string | undefined;
}

type Decision = { permission: 'allow' } | { permission: 'ask' | 'deny'; reason: string };

function flagsFrom(args: string[]): Flags {
  const usage = `Give --client ${HOOK_CLIENTS.join('|')}, and at most --socket PATH and --home DIR.`;
  const text = { type: 'string' } as const;
  try {
    const { values } = parseArgs({ args, options: { client: text, socket: text, home: text } });
    const client = HOOK_CLIENTS.find((name) => name === values.client);
    if (client && !Object.values(values).includes('')) return { ...values, client };
  } catch {
    // The usage says more than the parser does.
  }
  throw new CodedError('bad_usage', usage);
}

/** By events, because the first use of a stream's iterator takes milliseconds. */
async function readStandardInput(): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  await new Promise((resolve, reject) => {
    process.stdin.on('end', resolve).on('error', reject);
    process.stdin.on('data', (chunk) => {
      size += chunk.length;
      if (size > MAX_BYTES) resolve(undefined);
      else chunks.push(chunk);
    });
  });
  checkSize(size, 'The call');
  return parseJson(bytesToText(Buffer.concat(chunks)), "The hook's input");
}

async function decide(event: HookEvent, { client, socket, home }: Flags): Promise<Decision> {
  if (event.mcp && (await (await import('./own.ts')).isOwnCall(event, client))) return { permission: 'allow' };
  const place = { socket, home: homeFrom(home ?? process.env.AGENTPRIVACY_HOME) };
  const judgement = await createJudge('hook', client, place).judge(event.call);
  if (judgement.verdict === 'allowed') return { permission: 'allow' };
  if (judgement.approval && event.canAsk) return { permission: 'ask', reason: reasonsOf(judgement) };
  return { permission: 'deny', reason: denialOf(judgement) };
}

/** Claude Code's "allow" would skip its own prompt, so a pass is silence. Cursor takes silence for a failure. */
function answer(client: HookClient | undefined, decision: Decision): never {
  const { permission } = decision;
  const reason = permission === 'allow' ? undefined : printable(`sovereign hook: ${decision.reason}`);
  if (permission === 'deny') fs.writeSync(2, `${reason}\n`);
  if (client === 'cursor') {
    fs.writeSync(1, `${JSON.stringify({ permission, user_message: reason, agent_message: reason })}\n`);
  } else if (permission === 'ask') {
    const output = { hookEventName: 'PreToolUse', permissionDecision: 'ask', permissionDecisionReason: reason };
    fs.writeSync(1, `${JSON.stringify({ hookSpecificOutput: output })}\n`);
  }
  process.exit(permission === 'deny' ? 2 : 0);
}

export async function runHook(args: string[]): Promise<never> {
  let client: HookClient | undefined;

  function fail(error: unknown): never {
    const { message, code } = asCodedError(error);
    answer(client, {
      permission: 'deny',
      reason: `Denied, because the call could not be checked. ${message} [${code}]`,
    });
  }

  async function run(): Promise<Decision> {
    const flags = flagsFrom(args);
    client = flags.client;
    const given = await readStandardInput();
    // Cursor also runs the hooks in Claude Code's settings, and speaks to them in its own way.
    if (isObject(given) && 'cursor_version' in given && given.hook_event_name !== 'PreToolUse') client = 'cursor';
    return decide(readEvent(given, client), { ...flags, client });
  }

  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => fail(new CodedError('interrupted', 'The hook was stopped. Try again.')));
  }
  const decision = await within(PATIENCE_MS, run(), 'The check', SEE_DOCTOR).catch(fail);
  return answer(client, decision);
}
