// Runs one operation for the person, as the key holder. Each has a process of its own, so that reading a long ledger
// never keeps a hook waiting.
import readline from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { type JsonObject, objectIn, tryJson } from '../../shared/json.ts';
import type { Gate } from '../gate/gate.ts';
import type { ServiceLine } from '../owner/ask-service.ts';
import { OPEN_OPERATIONS } from './operations.ts';

const UNKNOWN = new CodedError(
  'old_swordsman',
  'The service does not offer that. If it is of an older release, run "sudo sovereign system install" again.',
);

export async function answerOperation(gate: Gate, input: Readable, output: Writable): Promise<void> {
  const lines = readline.createInterface({ input })[Symbol.asyncIterator]();
  const send = (line: ServiceLine): Promise<unknown> =>
    new Promise((written) => output.write(`${JSON.stringify(line)}\n`, written));

  async function next(): Promise<JsonObject> {
    const { done, value } = await lines.next();
    if (done) throw new CodedError('no_socket', 'The command has gone.');
    return objectIn(tryJson(value));
  }

  async function tell(message: unknown): Promise<unknown> {
    await send({ message: message ?? null });
    return (await next()).reply;
  }

  const progress = (line: string): void => void send({ progress: line });

  try {
    const request = await next();
    const operation = OPEN_OPERATIONS.find(({ id }) => id === request.operation);
    if (!operation) throw UNKNOWN;
    await send({
      result: await operation.run(request.input, { gate, unlocked: async () => gate, isLimited: true, tell, progress }),
    });
  } catch (error) {
    const { code, message } = asCodedError(error);
    await send({ failure: { code, message } });
  }
}
