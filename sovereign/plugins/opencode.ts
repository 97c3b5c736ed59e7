// The plugin that setup copies into OpenCode's folder. OpenCode carries on without a plugin that does not load, so this
// one imports nothing of the package: it must still deny when the package has gone.
import { execFile } from 'node:child_process';
import fs from 'node:fs';

interface Handler {
  command: string;
  args: string[];
  /** In seconds. */
  timeout: number;
}

interface Input {
  sessionID: string;
  callID?: string;
  tool?: string;
  args?: unknown;
}

interface BusEvent {
  type: string;
  properties: {
    info?: { id: string; parentID?: string };
    part?: Input & { state?: { status: string; input: unknown; error?: string } };
  };
}

const UNCHECKED =
  'sovereign hook: Denied, because the hook did not run. The owner can run "sovereign setup --client opencode --hook".';

function handlerFor(event: string): Handler | undefined {
  try {
    return JSON.parse(fs.readFileSync(new URL('sovereign.json', import.meta.url), 'utf8')).hooks[event][0];
  } catch {
    return undefined;
  }
}

/** Resolves to the reason if the hook does not pass the event. */
async function runHook(message: { event: string }): Promise<string | undefined> {
  const handler = handlerFor(message.event);
  if (!handler) return UNCHECKED;
  return new Promise((resolve) => {
    const options = { timeout: handler.timeout * 1000, killSignal: 'SIGKILL', windowsHide: true } as const;
    const child = execFile(handler.command, handler.args, options, (error, _stdout, stderr) =>
      resolve(error ? (error.code === 2 && stderr.trim()) || UNCHECKED : undefined),
    );
    // A hook that stops reading says why by how it exits.
    child.stdin?.on('error', () => {}).end(JSON.stringify(message));
  });
}

export async function Sovereign({ directory }: { directory: string }): Promise<object> {
  /** For each subagent's session, the owner's session that it serves. */
  const parents = new Map<string, string>();
  /** Calls that passed and have not ended. A denied call ends in an error too, and that is no outcome. */
  const running = new Set<string | undefined>();

  function send(event: string, input: Input, output: unknown): Promise<string | undefined> {
    const message = { event, input, output, directory, parentSession: parents.get(input.sessionID) };
    return runHook(message).catch(() => UNCHECKED);
  }

  return {
    async 'tool.execute.before'(input: Input, output: unknown) {
      const denial = await send('tool.execute.before', input, output);
      if (denial) throw new Error(denial);
      running.add(input.callID);
    },
    async 'tool.execute.after'(input: Input, output: unknown) {
      running.delete(input.callID);
      await send('tool.execute.after', input, output);
    },
    async 'chat.message'(input: Input, output: unknown) {
      await send('chat.message', input, output);
    },
    async event({ event }: { event: BusEvent }) {
      const { info, part } = event.properties;
      if (event.type === 'session.created' && info?.parentID) {
        parents.set(info.id, parents.get(info.parentID) ?? info.parentID);
      }
      // A tool that throws has no event of its own.
      if (part?.state?.status === 'error' && running.delete(part.callID)) {
        const { sessionID, callID, tool, state } = part;
        await send('tool.execute.error', { sessionID, callID, tool, args: state.input }, { error: state.error });
      }
    },
  };
}
