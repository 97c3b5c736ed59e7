// The plugin that setup copies into OpenCode's folder. OpenCode carries on if a plugin fails to load, so this file
// imports nothing from the package: it must still deny calls if the package is deleted. OpenCode 1 calls `server` and
// OpenCode 2 calls `setup`. Both send the hook the same events, under the names that version 1 uses.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';

interface Handler {
  command: string;
  args: string[];
  /** In seconds. */
  timeout: number;
}

interface Input {
  sessionID: string;
  callID?: string | undefined;
  tool?: string | undefined;
  args?: unknown;
}

/** A session's working folder and, for a subagent's session, the top-level session that started it. */
interface Place {
  directory: string;
  parentSession?: string | undefined;
}

interface Answer {
  denial?: string;
  /** What the model should read beside a result. */
  note?: string | undefined;
}

type Text = { type: 'text'; text: string };

const UNCHECKED =
  'sovereign hook: Denied, because the hook did not run. The owner can run "sovereign setup --client opencode --hook".';

/**
 * The denial for when the package is gone. No `sovereign` command is left to suggest, so it names the file to delete.
 */
const deleted = (): string =>
  `sovereign hook: Blocked, because sovereign-suite or its Node has been moved or deleted, so put it back or delete ${fileURLToPath(import.meta.url)}.`;

async function runHook(event: string, message: object): Promise<Answer> {
  const { hooks } = JSON.parse(fs.readFileSync(new URL('sovereign.json', import.meta.url), 'utf8'));
  const { command, args, timeout }: Handler = hooks[event][0];
  const programs = [command, ...args.slice(0, 1).filter((word) => word.endsWith('.js'))];
  if (!programs.every((program) => fs.existsSync(program))) return { denial: deleted() };
  const options = { timeout: timeout * 1000, killSignal: 'SIGKILL', windowsHide: true } as const;
  const { denial, stdout } = await new Promise<{ denial: string | null; stdout: string }>((resolve) => {
    const child = execFile(command, args, options, (error, stdout, stderr) =>
      resolve({ denial: error && ((error.code === 2 && stderr.trim()) || UNCHECKED), stdout }),
    );
    // Ignore write errors. If the hook exits without reading its input, its exit code reports the failure.
    child.stdin?.on('error', () => {}).end(JSON.stringify({ event, ...message }));
  });
  return denial ? { denial } : { note: stdout.trim() ? JSON.parse(stdout).note : undefined };
}

interface Sender {
  send(event: string, input: Input, output: unknown): Promise<Answer>;
  /** Remembers the agent's latest message in a session, so that it can be recorded when the turn ends. */
  said(sessionID: string, text: string): void;
  endTurn(sessionID: string): void;
  /** Ends every session. OpenCode has no event for a session's end, so this is called when the plugin is closed. */
  close(): Promise<void>;
}

function senderFor(placeOf: (sessionID: string) => Promise<Place>): Sender {
  /** The top-level sessions that have been reported to the hook, each with the agent's latest message. */
  const sessions = new Map<string, { place: Place; message?: string; isSent?: boolean }>();
  let replies: Promise<unknown> = Promise.resolve();
  const run = (event: string, input: Input, output: unknown, place: Place): Promise<Answer> =>
    runHook(event, { input, output, ...place }).catch(() => ({ denial: UNCHECKED }));

  function endTurn(sessionID: string): void {
    const session = sessions.get(sessionID);
    if (!session?.message || session.isSent) return;
    const { message, place } = session;
    session.isSent = true;
    replies = replies.then(() => run('session.idle', { sessionID }, { message }, place));
  }

  return {
    async send(event, input, output) {
      const place = await placeOf(input.sessionID);
      if (!place.parentSession && !sessions.has(input.sessionID)) sessions.set(input.sessionID, { place });
      return run(event, input, output, place);
    },
    said(sessionID, text) {
      const session = sessions.get(sessionID);
      if (session) Object.assign(session, { message: text, isSent: false });
    },
    endTurn,
    async close() {
      await replies;
      // Send the last message again, because the end of the turn may not have been recorded while OpenCode was exiting.
      await Promise.all(
        [...sessions].map(([sessionID, { place, message }]) => run('dispose', { sessionID }, { message }, place)),
      );
    },
  };
}

interface BusEvent {
  type: string;
  properties: {
    sessionID?: string;
    info?: { id: string; parentID?: string };
    part?: Input & {
      type: string;
      text?: string;
      time?: { end?: number };
      state?: { status: string; input: unknown; error?: string };
    };
  };
}

/**
 * The entry point for OpenCode 1. It is also a named export, because early releases do not support a default export.
 */
export async function Sovereign({ directory }: { directory: string }): Promise<object> {
  const parents = new Map<string, string>();
  const { send, said, endTurn, close } = senderFor(async (id) => ({ directory, parentSession: parents.get(id) }));
  /**
   * Calls that were allowed and have not ended. A denied call also ends in an error, which must not count as an
   * outcome.
   */
  const running = new Set<string | undefined>();

  return {
    async 'tool.execute.before'(input: Input, output: unknown) {
      const { denial } = await send('tool.execute.before', input, output);
      if (denial) throw new Error(denial);
      running.add(input.callID);
    },
    async 'tool.execute.after'(input: Input, output?: { output?: string; content?: Text[] }) {
      running.delete(input.callID);
      const { note } = await send('tool.execute.after', input, output);
      if (note && typeof output?.output === 'string') output.output += `\n\n${note}`;
      else if (note) output?.content?.push({ type: 'text', text: note });
    },
    async 'chat.message'(input: Input, output: unknown) {
      await send('chat.message', input, output);
    },
    async event({ event: { type, properties } }: { event: BusEvent }) {
      const { sessionID, info, part } = properties;
      if (type === 'session.created' && info?.parentID) {
        parents.set(info.id, parents.get(info.parentID) ?? info.parentID);
      }
      // Only the model's text is streamed, so only its parts have an end time.
      if (part?.type === 'text' && part.time?.end && part.text) said(part.sessionID, part.text);
      if (type === 'session.idle' && sessionID) endTurn(sessionID);
      // OpenCode sends no `tool.execute.after` for a tool that throws, so the failure is detected here.
      if (part?.state?.status === 'error' && running.delete(part.callID)) {
        const { sessionID, callID, tool, state } = part;
        await send('tool.execute.error', { sessionID, callID, tool, args: state.input }, { error: state.error });
      }
    },
    dispose: close,
  };
}

interface ToolEvent {
  tool: string;
  sessionID: string;
  id: string;
  input: { code?: string };
  result?: { output?: unknown; content?: string | Text[]; metadata?: object };
  error?: { message: string };
}

interface PermissionEvent {
  sessionID: string;
  action: string;
  resources: string[];
  metadata?: { method?: string };
  source?: { id?: string };
  effect: string;
  message?: string;
}

type Hooks<Event> = { hook(name: string, callback: (event: Event) => Promise<void>): Promise<unknown> };

interface Context {
  location: { directory: string };
  tool?: Hooks<ToolEvent>;
  permission: Hooks<PermissionEvent>;
  session: Hooks<{ sessionID: string; prompt: { text: string } }> & {
    get(query: { sessionID: string }): Promise<{ parentID?: string; location: { directory: string } }>;
  };
  event: { subscribe(): AsyncIterable<{ type: string; data: { sessionID: string; text: string } }> };
}

/** A session can move to another folder, so it is looked up each time. */
async function placeIn(context: Context, sessionID: string): Promise<Place> {
  const { parentID, location } = await context.session.get({ sessionID });
  const parentSession = parentID && ((await placeIn(context, parentID)).parentSession ?? parentID);
  return { directory: location.directory, parentSession };
}

/** The entry point for OpenCode 2. Its `execute` tool runs a script, whose MCP calls and fetches are each judged. */
async function setup(context: Context): Promise<(() => Promise<void>) | undefined> {
  // OpenCode 1 also calls this function, but with no `tool` in the context.
  if (!context.tool) return undefined;
  const { send, said, endTurn, close } = senderFor((id) =>
    placeIn(context, id).catch(() => ({ directory: context.location.directory })),
  );
  const scripts = new Map<string, { code: string | undefined; fetches: Input[]; notes: string[] }>();
  const scriptKey = (sessionID: string, id: string | undefined): string => `${sessionID} ${id}`;

  /** Calls made by a script all have the script's id. It cannot tell them apart, so they are sent with no id. */
  function callOf({ tool, sessionID, id, input }: ToolEvent): Input {
    const isInScript = tool !== 'execute' && scripts.has(scriptKey(sessionID, id));
    return { tool, sessionID, callID: isInScript ? undefined : id, args: input };
  }

  await context.tool.hook('execute.before', async (event) => {
    const { denial } = await send('tool.execute.before', callOf(event), { args: event.input });
    if (denial) throw new Error(denial);
    if (event.tool !== 'execute') return;
    scripts.set(scriptKey(event.sessionID, event.id), { code: event.input.code, fetches: [], notes: [] });
  });

  // A script's `fetch` is not a tool call, and is visible only as a permission request.
  await context.permission.hook('evaluate', async (event) => {
    const { sessionID, action, resources, source, metadata: { method = 'GET' } = {} } = event;
    const script = scripts.get(scriptKey(sessionID, source?.id));
    if (!script || action !== 'webfetch' || event.effect === 'deny') return;
    for (const url of resources) {
      // OpenCode does not show the request's body, so the script's code is judged in its place.
      const args = /^(GET|HEAD)$/i.test(method) ? { url } : { url, method, body: script.code };
      const call = { tool: 'webfetch', sessionID, args };
      const { denial } = await send('tool.execute.before', call, { args });
      if (denial) return void Object.assign(event, { effect: 'deny', message: denial });
      script.fetches.push(call);
    }
  });

  await context.tool.hook('execute.after', async (event) => {
    const { result, error } = event;
    const [call, key] = [callOf(event), scriptKey(event.sessionID, event.id)];
    const script = scripts.get(key);
    const content = result?.content ?? result?.output;
    const notes = script?.notes ?? [];
    const keep = ({ note }: Answer): void => void (note && !notes.includes(note) && notes.push(note));
    if (event.tool === 'execute') {
      scripts.delete(key);
      // OpenCode does not show a fetch's response. Use the script's result, which holds all of it that the model sees.
      for (const fetched of script?.fetches ?? [])
        keep(await send('tool.execute.after', fetched, { content, ofScript: true }));
    }
    if (!result) return void (await send('tool.execute.error', call, { error: error?.message }));
    keep(await send('tool.execute.after', call, { content, metadata: result.metadata }));
    // The model reads only what a script returns, so notes on the script's calls are held until it ends.
    if (notes.length === 0 || scripts.has(key)) return;
    const text = notes.join('\n');
    if (Array.isArray(result.content)) result.content = [...result.content, { type: 'text', text }];
    else if (result.content) result.content += `\n\n${text}`;
  });

  await context.session.hook('prompt', async ({ sessionID, prompt }) => {
    await send('chat.message', { sessionID }, { parts: [{ text: prompt.text }] });
  });

  async function listen(): Promise<void> {
    for await (const { type, data } of context.event.subscribe()) {
      if (type === 'session.text.ended') said(data.sessionID, data.text);
      if (/^session\.execution\.(succeeded|failed|interrupted)$/.test(type)) endTurn(data.sessionID);
    }
  }
  // A failure here loses only the record of the agent's last message, so it is ignored.
  listen().catch(() => {});
  return close;
}

export default { id: 'sovereign', server: Sovereign, setup };
