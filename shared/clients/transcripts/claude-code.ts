// Claude Code's transcripts: a line for each message, with the content blocks of the Messages API.
import { isObject, type JsonObject, listIn, objectIn, textIn } from '../../json.ts';
import type { TranscriptFormat, Turn } from './transcript.ts';

/** Removes `<system-reminder>` blocks. The client adds them to prompts and results, and a hook never sees them. */
function withoutReminders(text: string): string {
  const [first = '', ...rest] = text.split('<system-reminder>');
  const end = '</system-reminder>';
  return first + rest.map((part) => (part.includes(end) ? part.slice(part.indexOf(end) + end.length) : part)).join('');
}

/** Command output and notifications that the client records as user messages, although the person did not type them. */
const NOT_TYPED = /^\s{0,9}<(local-command-std|bash-std|task-notification|teammate-message)/;

function textsOf(content: unknown): string[] {
  const blocks = typeof content === 'string' ? [{ text: content }] : listIn(content).filter(isObject);
  return blocks.flatMap(({ text }) => (typeof text === 'string' ? withoutReminders(text) : []));
}

function read(line: JsonObject): Turn[] | undefined {
  if ((line.type !== 'user' && line.type !== 'assistant') || !isObject(line.message)) return undefined;
  const session = textIn(line.sessionId) || undefined;
  const { content } = line.message;
  const turns = listIn(content).flatMap((given): Turn | [] => {
    const block = objectIn(given);
    if (block.type === 'tool_use' && typeof block.id === 'string' && typeof block.name === 'string') {
      const call = { tool: block.name, arguments: objectIn(block.input), working_dir: textIn(line.cwd) || undefined };
      return { type: 'call', session, id: block.id, call, at: textIn(line.timestamp) || undefined };
    }
    if (block.type !== 'tool_result') return [];
    const result = textsOf(block.content).map((text) => ({ type: 'text', text }));
    return {
      type: 'result',
      session,
      id: textIn(block.tool_use_id),
      failed: block.is_error === true,
      result: { content: result },
    };
  });
  // A subagent's task and a summary are written by the model, so they do not count as the person's prompts.
  const isPerson = line.type === 'user' && !line.isSidechain && !line.isCompactSummary && !line.isMeta;
  const typed = isPerson ? textsOf(content).filter((text) => !NOT_TYPED.test(text)) : [];
  return [...turns, ...typed.map((text): Turn => ({ type: 'prompt', session, text }))];
}

export const claudeCodeTranscript: TranscriptFormat = { client: 'claude-code', reader: () => read };
