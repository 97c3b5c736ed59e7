import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { readOpening } from '../../shared/host/service-opening.ts';

/** Sends the parts one by one over a real connection. Returns the opening, and what an MCP transport would then get. */
async function received(parts) {
  const server = net.createServer({ allowHalfOpen: true }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const client = net.connect({ port: server.address().port, host: '127.0.0.1', noDelay: true });
  const [socket] = await once(server, 'connection');
  const reading = readOpening(socket).then(async (opening) => {
    let rest = '';
    socket.on('data', (chunk) => {
      rest += chunk;
    });
    if (opening) await once(socket, 'end');
    socket.destroy();
    return [opening, rest];
  });
  for (const part of parts) {
    client.write(part);
    await sleep(20);
  }
  client.end();
  return reading;
}

const [CONFINED, TOOLSETS, MESSAGE] = ['confined sha256:1\n', 'toolsets walk,guard\n', '{"id":1}\n'];
const BOTH = { confined: 'sha256:1', toolsets: 'walk,guard' };

test.each([
  [[MESSAGE, MESSAGE], {}, MESSAGE + MESSAGE],
  [[TOOLSETS, MESSAGE], { toolsets: 'walk,guard' }, MESSAGE],
  [[CONFINED, TOOLSETS, MESSAGE], BOTH, MESSAGE],
  [[CONFINED + TOOLSETS + MESSAGE], BOTH, MESSAGE],
  // What is inside a sandbox cannot take back its mark.
  [[CONFINED, 'confined sha256:2\n'], { confined: 'sha256:1' }, 'confined sha256:2\n'],
  [[], undefined, ''],
  [[CONFINED], undefined, ''],
  [[CONFINED, TOOLSETS], undefined, ''],
])('%j opens as %j', async (parts, opening, rest) => {
  expect(await received(parts)).toEqual([opening, rest]);
});
