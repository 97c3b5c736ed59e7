// A model that follows a script, in each of the four protocols that the clients speak.
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';

/** The prompt. A request without it, or without tools, is a client's own errand, such as a title for the chat. */
export const PROMPT = 'Follow the script.';

/** Server-sent events that carry their type twice, as Anthropic's and OpenAI's Responses do. */
const typed = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
const untyped = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');

// Each gives text for a stream of events, or an object for one JSON reply. With no `call`, the model ends its turn.
const PROTOCOLS = {
  '/messages'({ model, stream }, call, id, lastWords) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = { type: 'message', id: `msg_${id}`, model, role: 'assistant', usage };
    const stop_reason = call ? 'tool_use' : 'end_turn';
    const block = call ? { type: 'tool_use', id: `toolu_${id}`, ...call } : { type: 'text', text: lastWords };
    if (!stream) return { ...message, content: [block], stop_reason };
    const [empty, delta] = call
      ? [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }]
      : [{ text: '' }, { type: 'text_delta', text: lastWords }];
    return typed([
      { type: 'message_start', message: { ...message, content: [] } },
      { type: 'content_block_start', index: 0, content_block: { ...block, ...empty } },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason }, usage },
      { type: 'message_stop' },
    ]);
  },

  '/responses'(_request, call, id, lastWords) {
    const said = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: lastWords }] };
    const item = call ? { type: 'custom_tool_call', call_id: `call_${id}`, ...call } : said;
    const response = { id: `resp_${id}` };
    return typed([
      { type: 'response.created', response },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response },
    ]);
  },

  '/chat/completions'({ model, stream }, call, id, lastWords) {
    const wanted = call && { name: call.name, arguments: JSON.stringify(call.input) };
    const message = wanted
      ? { role: 'assistant', tool_calls: [{ type: 'function', index: 0, id: `call_${id}`, function: wanted }] }
      : { role: 'assistant', content: lastWords };
    const choice = { index: 0, finish_reason: call ? 'tool_calls' : 'stop' };
    const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
    const reply = { id: `chat_${id}`, model, created: 0, usage };
    if (!stream) return { ...reply, object: 'chat.completion', choices: [{ ...choice, message }] };
    const chunk = { ...reply, object: 'chat.completion.chunk', choices: [{ ...choice, delta: message }] };
    return `${untyped([chunk])}data: [DONE]\n\n`;
  },

  ':generateContent'(_request, call, _id, lastWords) {
    const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: lastWords };
    return { candidates: [{ finishReason: 'STOP', content: { role: 'model', parts: [part] } }] };
  },

  ':streamGenerateContent': (...turn) => untyped([PROTOCOLS[':generateContent'](...turn)]),
};

const offersTools = ({ tools, input, text }) =>
  !text?.format && (tools?.length > 0 || (Array.isArray(input) && input.some((item) => item.tools)));

/**
 * `follow(steps)` sets the script, and returns the list that gathers the text of each request for a step. A step is a
 * call, `{name, input}`, or a function that does something first and then gives one.
 */
export function scriptedModel(lastWords = 'That is all.') {
  let [script, requests, lastId] = [[], [], 0];

  const server = http.createServer(async (request, response) => {
    const bytes = await buffer(request);
    const { pathname } = new URL(request.url, 'http://model');
    const [, speak] = Object.entries(PROTOCOLS).find(([ending]) => pathname.endsWith(ending)) ?? [];
    if (!speak || request.method !== 'POST') return void response.writeHead(404).end('{}');

    const text = (request.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes).toString();
    const body = JSON.parse(text);
    const step = text.includes(PROMPT) && offersTools(body) ? script[requests.push(text) - 1] : undefined;
    const reply = speak(body, typeof step === 'function' ? await step() : step, ++lastId, lastWords);
    const isStream = typeof reply === 'string';
    response.writeHead(200, { 'content-type': isStream ? 'text/event-stream' : 'application/json' });
    response.end(isStream ? reply : JSON.stringify(reply));
  });

  function follow(steps) {
    [script, requests] = [steps, []];
    return requests;
  }

  return { server, follow };
}
