// The person's end of the owner's socket. Each connection carries one operation, as lines of JSON.
import readline from 'node:readline';
import { CodedError } from '../../shared/errors.ts';
import { connectSocket } from '../../shared/host/socket.ts';
import type { Service } from '../../shared/host/system.ts';

export interface ServiceRequest {
  operation: string;
  input: unknown;
}

/**
 * A line from the service. A `message` needs a `{reply}` line, and `progress` does not. A result or failure comes last.
 */
export type ServiceLine =
  { message: unknown } | { progress: string } | { result?: unknown } | { failure: { code: string; message: string } };

export async function askService<Output, Message, Reply>(
  { ownerSocket }: Service,
  request: ServiceRequest,
  { tell, progress }: { tell(message: Message): Promise<Reply>; progress(line: string): void },
): Promise<Output> {
  const socket = await connectSocket(ownerSocket);
  const send = (line: object): boolean => socket.write(`${JSON.stringify(line)}\n`);
  const lines = readline.createInterface({ input: socket });
  // A broken connection ends the lines, and is reported below.
  lines.on('error', () => lines.close());
  socket.on('error', () => {});
  try {
    send(request);
    for await (const text of lines) {
      const line: ServiceLine = JSON.parse(text);
      if ('failure' in line) throw new CodedError(line.failure.code, line.failure.message);
      if ('progress' in line) progress(line.progress);
      else if ('message' in line) send({ reply: await tell((line.message ?? undefined) as Message) });
      else return line.result as Output;
    }
  } catch (error) {
    if (!socket.errored && !socket.readableEnded) throw error;
    if (error instanceof CodedError) throw error;
  } finally {
    socket.destroy();
  }
  throw new CodedError('no_socket', 'The service stopped before it answered. Try again, or run "sovereign doctor".');
}
