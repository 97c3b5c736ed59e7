// One run of the hook. Clients run the call if their hook fails, so every failure here exits with 2, which denies it.

import fs from 'node:fs';
import { parseArgs } from 'node:util';
import type { Answer } from '../../shared/clients/client.ts';
import { HOOK_CLIENTS, type HookClient } from '../../shared/clients/index.ts';
import { eventAtEdges } from '../../shared/clients/unread.ts';
import { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { serviceFor } from '../../shared/host/system.ts';
import { parseJson } from '../../shared/json.ts';
import { MAX_BYTES, MIB, tooLarge } from '../../shared/limits.ts';
import { bytesToText } from '../../shared/text.ts';
import { within } from '../requests.ts';
import { SEE_DOCTOR } from '../swordsman/connect.ts';
import { PATIENCE_MS } from '../swordsman/link.ts';
import {
  answerEvent,
  type HookOptions,
  isDuplicate,
  noteFailure,
  senderOf,
  shownReason,
  takeNotice,
  uncheckedDenial,
} from './events.ts';
import { MOST_EVENT_BYTES } from './fit.ts';

type Flags = HookOptions & { system?: boolean | undefined };

function flagsFrom(args: string[]): Flags {
  const usage = `Give --client ${HOOK_CLIENTS.map(({ name }) => name).join('|')}, and see "sovereign hook --help" for the other flags.`;
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }] as const;
  try {
    const options = { client: text, socket: text, home: text, 'on-demand': flag, system: flag };
    const { 'on-demand': onDemand, ...values } = parseArgs({ args, options }).values;
    const client = HOOK_CLIENTS.find(({ name }) => name === values.client);
    if (client && !Object.values(values).includes('')) return { ...values, onDemand, client };
  } catch {
    // The usage says more than the parser does.
  }
  throw new CodedError('bad_usage', usage);
}

/** An administrator's hook runs for every user of the machine. It finds their service by their uid and nothing else. */
const withService = (flags: Flags): Flags =>
  flags.system ? { ...flags, service: serviceFor(process.getuid?.()) } : flags;

/** A user who is not enrolled has no service to ask. The input is still read, so that the client's write succeeds. */
async function isNotEnrolled({ system, service }: Flags): Promise<boolean> {
  if (!system || service) return false;
  await new Promise((resolve) => process.stdin.on('end', resolve).on('error', resolve).resume());
  return true;
}

/** This listens for events, because the first use of a stream's async iterator takes milliseconds. */
async function readStandardInput(chunks: Buffer[], mostBytes = MAX_BYTES): Promise<unknown> {
  let size = 0;
  await new Promise((resolve, reject) => {
    process.stdin.on('end', resolve).on('error', reject);
    process.stdin.on('data', (chunk) => {
      size += chunk.length;
      if (size > mostBytes) resolve(undefined);
      else chunks.push(chunk);
    });
  });
  if (size > mostBytes) throw tooLarge('The call', `${mostBytes / MIB} MiB`);
  // One client on Windows sends two byte order marks, and decoding drops only the first.
  return parseJson(bytesToText(Buffer.concat(chunks)).trimStart(), "The hook's input");
}

function answer(client: HookClient | undefined, decision: Answer): never {
  const shown: Answer =
    decision.decision === 'allow' ? decision : { ...decision, reason: shownReason(decision.reason ?? '') };
  if (shown.decision === 'deny') fs.writeSync(2, `${shown.reason}\n`);
  const output = client?.hook.answer(shown);
  if (output) fs.writeSync(1, `${JSON.stringify(output)}\n`);
  process.exit(shown.decision === 'deny' ? 2 : 0);
}

/** A notice reports something that has already happened, so failing to record it must not stop the agent. */
async function runNotice(args: string[]): Promise<never> {
  async function run(): Promise<void> {
    const flags = withService(flagsFrom(args));
    if (await isNotEnrolled(flags)) return;
    const event = await readStandardInput([], MOST_EVENT_BYTES);
    if (await isDuplicate(event, flags)) return;
    const output = await takeNotice(event, { ...flags, client: senderOf(event, flags.client) });
    if (output) fs.writeSync(1, `${JSON.stringify(output)}\n`);
  }
  await within(PATIENCE_MS, run(), 'Recording', SEE_DOCTOR).catch((error) => {
    const { message, code } = asCodedError(error);
    fs.writeSync(2, `${shownReason(`This event was not recorded. ${message} [${code}]`)}\n`);
  });
  process.exit(0);
}

export async function runHook(args: string[]): Promise<never> {
  if (args.includes('--notice')) return runNotice(args.filter((arg) => arg !== '--notice'));
  let options: Flags | undefined;
  let event: unknown;
  const input: Buffer[] = [];

  function fail(error: unknown): never {
    const failure = asCodedError(error);
    if (options) noteFailure(event ?? eventAtEdges(String(input[0] ?? '')), options, failure);
    answer(options?.client, uncheckedDenial(failure));
  }

  async function run(): Promise<Answer> {
    // The service is looked up separately, so that if its record is damaged, the denial is in this client's format.
    options = flagsFrom(args);
    options = withService(options);
    if (await isNotEnrolled(options)) return { decision: 'allow' };
    event = await readStandardInput(input);
    const installed = options;
    options = { ...installed, client: senderOf(event, installed.client) };
    return (await isDuplicate(event, installed)) ? { decision: 'allow' } : answerEvent(event, options);
  }

  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => fail(new CodedError('interrupted', 'The hook was stopped. Try again.')));
  }
  const decision = await within(PATIENCE_MS, run(), 'The check', SEE_DOCTOR).catch(fail);
  return answer(options?.client, decision);
}
