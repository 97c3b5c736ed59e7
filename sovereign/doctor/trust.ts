// Some clients skip a hook until their user has trusted it. The client's declaration knows how to tell, and is given
// the files and the process that it needs from here.
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { execa } from 'execa';
import type { TrustInquiry } from '../../shared/clients/client.ts';
import { objectIn, tryJson } from '../../shared/json.ts';
import { readConfig } from '../clients/configs.ts';
import type { InstalledHook } from '../clients/hooks.ts';
import type { LocalHookClient } from '../clients/machine.ts';
import { type Check, problem, warning } from './check.ts';

const PATIENCE_MS = 30_000;

const askProgram: TrustInquiry['ask'] = async ([program = '', ...args], requests) => {
  const child = execa(program, args, { reject: false, stderr: 'ignore', timeout: PATIENCE_MS });
  const results: unknown[] = [];
  const awaitedId = (): string => `request-${results.length}`;
  function sendNext(): void {
    const request = requests[results.length];
    if (request) child.stdin.write(`${JSON.stringify({ id: awaitedId(), ...request })}\n`);
    else child.stdin.end();
  }
  readline.createInterface({ input: child.stdout }).on('line', (line) => {
    const { id, result } = objectIn(tryJson(line));
    if (id !== awaitedId()) return;
    results.push(result);
    sendNext();
  });
  sendNext();
  await child;
  return results[requests.length - 1];
};

export async function checkTrust(subject: string, client: LocalHookClient, hooks: InstalledHook[]): Promise<Check[]> {
  const { faultsInTrust } = client.hook.settings;
  if (!faultsInTrust) return [];
  const faults = await faultsInTrust({
    handlers: hooks,
    hooksFile: client.hooks,
    realHooksFile: path.join(fs.realpathSync(path.dirname(client.hooks)), path.basename(client.hooks)),
    config: (await readConfig(client.config)).value,
    cwd: process.cwd(),
    ask: askProgram,
  });
  return faults.map(({ detail, fix, isUncertain }) => (isUncertain ? warning : problem)(subject, detail, fix));
}
