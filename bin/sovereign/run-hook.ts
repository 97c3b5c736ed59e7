// One run of the hook. A client goes ahead when its hook fails, so every way out but a verdict is exit 2.

import fs from 'node:fs';
import { parseArgs } from 'node:util';
import type { Decision } from '../../shared/clients/client.ts';
import { HOOK_CLIENTS, type HookClient } from '../../shared/clients/index.ts';
import { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { parseJson } from '../../shared/json.ts';
import { checkSize, MAX_BYTES } from '../../shared/limits.ts';
import { bytesToText } from '../../shared/text.ts';
import {
  decide,
  type HookOptions,
  isDuplicate,
  noteFailure,
  senderOf,
  shownReason,
  takeNotice,
  uncheckedDenial,
} from '../../sovereign/hook/decide.ts';
import { within } from '../../sovereign/requests.ts';
import { SEE_DOCTOR } from '../../sovereign/swordsman/connect.ts';
import { PATIENCE_MS } from '../../sovereign/swordsman/judge.ts';

function flagsFrom(args: string[]): HookOptions {
  const usage = `Give --client ${HOOK_CLIENTS.map(({ name }) => name).join('|')}, and see "sovereign hook --help" for the other flags.`;
  const text = { type: 'string' } as const;
  try {
    const options = { client: text, socket: text, home: text, 'on-demand': { type: 'boolean' } } as const;
    const { 'on-demand': onDemand, ...values } = parseArgs({ args, options }).values;
    const client = HOOK_CLIENTS.find(({ name }) => name === values.client);
    if (client && !Object.values(values).includes('')) return { ...values, onDemand, client };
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
  // Cursor on Windows sends two byte order marks, and decoding drops only the first.
  return parseJson(bytesToText(Buffer.concat(chunks)).trimStart(), "The hook's input");
}

function answer(client: HookClient | undefined, decision: Decision): never {
  const shown: Decision =
    decision.permission === 'allow' ? decision : { ...decision, reason: shownReason(decision.reason) };
  if (shown.permission === 'deny') fs.writeSync(2, `${shown.reason}\n`);
  const output = client?.hook.answer(shown);
  if (output) fs.writeSync(1, `${JSON.stringify(output)}\n`);
  process.exit(shown.permission === 'deny' ? 2 : 0);
}

/** What has already happened cannot be stopped, so a failure to record it is no failure of the agent's. */
async function runNotice(args: string[]): Promise<never> {
  async function run(): Promise<void> {
    const flags = flagsFrom(args);
    const event = await readStandardInput();
    if (await isDuplicate(event, flags.client)) return;
    await takeNotice(event, { ...flags, client: senderOf(event, flags.client) });
  }
  await within(PATIENCE_MS, run(), 'Recording', SEE_DOCTOR).catch((error) => {
    const { message, code } = asCodedError(error);
    fs.writeSync(2, `${shownReason(`This event was not recorded. ${message} [${code}]`)}\n`);
  });
  process.exit(0);
}

export async function runHook(args: string[]): Promise<never> {
  if (args.includes('--notice')) return runNotice(args.filter((arg) => arg !== '--notice'));
  let options: HookOptions | undefined;
  let event: unknown;

  function fail(error: unknown): never {
    const failure = asCodedError(error);
    if (options) noteFailure(event, options, failure);
    answer(options?.client, uncheckedDenial(failure));
  }

  async function run(): Promise<Decision> {
    options = flagsFrom(args);
    event = await readStandardInput();
    const installedFor = options.client;
    options.client = senderOf(event, installedFor);
    return (await isDuplicate(event, installedFor)) ? { permission: 'allow' } : decide(event, options);
  }

  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => fail(new CodedError('interrupted', 'The hook was stopped. Try again.')));
  }
  const decision = await within(PATIENCE_MS, run(), 'The check', SEE_DOCTOR).catch(fail);
  return answer(options?.client, decision);
}
