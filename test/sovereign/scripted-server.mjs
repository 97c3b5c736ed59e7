// An MCP server for the proxy's tests. In the folder that it is given, it reads tools.json and writes seen.jsonl.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import readline from 'node:readline';

const [folder, manner] = process.argv.slice(2);
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
let afterRoots;

if (manner === 'stubborn') {
  process.on('SIGTERM', () => {});
  const helper = spawn(process.execPath, ['-e', 'process.on("SIGTERM", () => {}); setTimeout(() => {}, 90000)']);
  fs.writeFileSync(`${folder}/pids.json`, JSON.stringify([process.pid, helper.pid]));
}
console.log('A banner that is not JSON');

function list({ id, params }) {
  const tools = JSON.parse(fs.readFileSync(`${folder}/tools.json`, 'utf8'));
  const at = manner === 'blank' && params?.cursor === '' ? 2 : Number(params?.cursor ?? 0);
  // Some servers end their list with an empty cursor, and to others it is one like any other.
  const next = at + 2 < tools.length ? `${at + 2}` : undefined;
  const nextCursor = { blank: at === 0 ? '' : next, endless: next ?? '' }[manner] ?? next;
  send({ id, result: { tools: tools.slice(at, at + 2), nextCursor } });
}

for await (const line of readline.createInterface({ input: process.stdin })) {
  fs.appendFileSync(`${folder}/seen.jsonl`, `${line}\n`);
  const message = JSON.parse(line);
  const { id, method, params } = message;
  if (id === 'roots') afterRoots();
  else if (method === 'tools/list' && manner === 'curious') {
    afterRoots = () => list(message);
    send({ id: 'roots', method: 'roots/list' });
  } else if (method === 'tools/list') list(message);
  else if (method === 'tools/call') {
    send({ method: 'notifications/progress', params: { progressToken: id, progress: 1 } });
    const text = params.arguments?.text === 'huge' ? 'x'.repeat(11 << 20) : '{"done":true}';
    send({ id, result: { content: [{ type: 'text', text }] } });
  } else if (method === 'quit') process.exit(7);
  else if (id !== undefined) {
    if (method === 'announce') send({ method: 'notifications/tools/list_changed' });
    send({ id, result: {} });
  }
}
