// The least that a signer can do for a request: lock, append a line of an entry's size, sync, unlock and echo.
import fs from 'node:fs';
import readline from 'node:readline';

const [folder] = process.argv.slice(2);
const ledger = fs.openSync(`${folder}/ledger`, 'a');

readline.createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, params } = JSON.parse(line);
  if (id === undefined) return;
  const text = JSON.stringify(params.arguments ?? {});
  fs.mkdirSync(`${folder}/lock`);
  fs.writeSync(ledger, `${text.slice(0, 1500).padEnd(1500)}\n`);
  fs.fdatasyncSync(ledger);
  fs.rmdirSync(`${folder}/lock`);
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, result: { content: [{ type: 'text', text }] } })}\n`);
});
