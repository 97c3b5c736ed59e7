// Setup's last step for a new key. The Swordsman asks for the passphrase itself, so that it never enters this process.
import os from 'node:os';
import path from 'node:path';
import { note, say, sayOutcome } from '../../shared/host/terminal.ts';
import { errorIn, runSwordsman } from '../../sovereign/swordsman/commands.ts';
import { canAsk, confirm } from './confirm.ts';

const LATER = 'A recovery key lets you replace a stolen key. Make one with "swordsman recovery --out FILE".';

export async function offerRecovery(keystore: string, mayAsk: boolean): Promise<void> {
  const file = path.join(os.homedir(), 'swordsman-1.recovery');
  const question = `A recovery key lets you replace a stolen key. Make one now, in ${file}?`;
  if (mayAsk && canAsk() && (await confirm(question))) {
    const env = { AGENTPRIVACY_HOME: path.dirname(keystore) };
    const { failed, body } = await runSwordsman(['recovery', `--out=${file}`], { env, interactive: true });
    if (!failed) {
      sayOutcome(true, `Wrote ${file}.`);
      say('Move it off this machine, and keep its passphrase apart from it. Neither can be replaced.');
      return;
    }
    if (body) note(errorIn(body).message);
  }
  note(LATER);
}
