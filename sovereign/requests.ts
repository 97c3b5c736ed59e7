// The asking half of JSON-RPC, which is all that the hook and the proxy need. The SDK takes longer to load than a hook
// may run.
import { CodedError } from '../shared/errors.ts';
import { isObject, type JsonObject } from '../shared/json.ts';

export interface Requests {
  /** Resolves to the whole reply, whether it holds a result or an error. */
  ask(method: string, params: JsonObject): Promise<JsonObject>;
  /** Takes a message if it replies to one of these requests, and says whether it did. */
  take(message: unknown): boolean;
  /** Fails every request, now and later. */
  fail(error: CodedError): void;
}

/** Each id begins with `prefix`, which keeps them apart from others' on the same stream. */
export function createRequests(send: (line: string) => void, prefix: string): Requests {
  const waiting = new Map<string, { resolve(reply: JsonObject): void; reject(error: CodedError): void }>();
  let count = 0;
  let failure: CodedError | undefined;
  return {
    ask: (method, params) =>
      new Promise((resolve, reject) => {
        if (failure) throw failure;
        const id = `${prefix}${++count}`;
        send(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
        waiting.set(id, { resolve, reject });
      }),
    take(message) {
      if (!isObject(message) || 'method' in message) return false;
      const { id } = message;
      if (typeof id !== 'string' || !id.startsWith(prefix)) return false;
      waiting.get(id)?.resolve(message);
      waiting.delete(id);
      return true;
    },
    fail(error) {
      failure ??= error;
      for (const { reject } of waiting.values()) reject(failure);
      waiting.clear();
    },
  };
}

/** `who` is what did not answer, and `remedy` what to do about it. */
export function within<T>(ms: number, work: Promise<T>, who: string, remedy: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const late = (): void => reject(new CodedError('timed_out', `${who} took over ${ms / 1000} seconds. ${remedy}`));
    const timer = setTimeout(late, ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
