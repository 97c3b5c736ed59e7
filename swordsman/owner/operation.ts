// An operation is the part of an owner's command that needs the keystore. Under a system install the keystore belongs
// to another user, so the operation is sent to the service while the rest of the command runs as the person.
//
// Any script that runs as the person can send the service the same requests. So an operation treats its input as
// untrusted, and never takes a file name for the service to open. Anything not in `service/operations.ts` needs sudo.

import type * as z from 'zod';
import { CodedError } from '../../shared/errors.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { ownService } from '../../shared/host/system.ts';
import { remembered } from '../../shared/lazy.ts';
import type { Gate } from '../gate/gate.ts';
import { askService } from './ask-service.ts';
import { ownGate, type PassphraseFlag, unlockedGate } from './open.ts';

/** What an operation is given. `Message` and `Reply` must survive JSON, as its input and its result must. */
export interface Access<Message = never, Reply = void> {
  /** The gate, for work that does not need the key. */
  gate: Gate;
  /** The same gate, after asking for the passphrase if the seed has one. */
  unlocked(): Promise<Gate>;
  /** Whether the caller is a person without sudo under a system install, who may not loosen or erase anything. */
  isLimited: boolean;
  /** Gives the command something while the operation runs, such as a batch of rows, and waits for its reply. */
  tell(message: Message): Promise<Reply>;
  /**
   * Reports the progress of slow work. The first line names the work. Do not call it before the passphrase is asked
   * for.
   */
  progress(line: string): void;
}

export interface Caller<Message = never, Reply = void> extends PassphraseFlag {
  onMessage?: ((message: Message) => Reply | Promise<Reply>) | undefined;
  onProgress?: ((line: string) => void) | undefined;
}

export interface Operation<Input, Output, Message = never, Reply = void> {
  (input: Input, caller?: Caller<Message, Reply>): Promise<Output>;
  id: string;
  /** Checks the input, and runs the operation in this process. */
  run(input: unknown, access: Access<Message, Reply>): Promise<Output>;
}

/** The operations of one command share a gate, so that it asks for the passphrase once. */
const gateAt = remembered((_keystore: string) => ownGate());

export function operation<Schema extends z.ZodType, Output, Message = never, Reply = void>(
  id: string,
  schema: Schema,
  work: (input: z.output<Schema>, access: Access<Message, Reply>) => Output | Promise<Output>,
): Operation<z.input<Schema>, Output, Message, Reply> {
  function checked(input: unknown): z.output<Schema> {
    const { data, error } = schema.safeParse(input);
    if (!error) return data;
    const { path, message } = error.issues[0] as z.core.$ZodIssue;
    throw new CodedError('bad_input', `In "${path.join('.') || id}": ${message}. Correct it.`);
  }

  const run = async (input: unknown, access: Access<Message, Reply>): Promise<Output> => work(checked(input), access);

  async function call(input: z.input<Schema>, caller: Caller<Message, Reply> = {}): Promise<Output> {
    const tell = async (message: Message): Promise<Reply> => caller.onMessage?.(message) as Reply;
    const progress = (line: string): void => caller.onProgress?.(line);
    const service = ownService();
    // Checking the input here also strips flags that are not for the operation, such as a passphrase file's path.
    if (service) return askService(service, { operation: id, input: checked(input) }, { tell, progress });
    const gate = gateAt(readSettings().keystore);
    return run(input, { gate, unlocked: () => unlockedGate(caller, gate), isLimited: false, tell, progress });
  }
  return Object.assign(call, { id, run });
}
