// Setup's last step for a new key. The Swordsman asks for the passphrase itself, so that it never enters this process.
import os from 'node:os';
import path from 'node:path';
import type { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { askSwordsman, errorIn, isFailure } from '../swordsman/commands.ts';

export interface RecoveryDialogue {
  confirmRecovery(file: string): Promise<boolean>;
  madeRecovery(file: string): void;
  /** `error` is set if the owner wanted one, and it could not be made. */
  noRecovery(error?: CodedError): void;
}

export async function offerRecovery(keystore: string, mayAsk: boolean, dialogue: RecoveryDialogue): Promise<void> {
  const file = path.join(os.homedir(), 'swordsman-1.recovery');
  if (!mayAsk) return dialogue.noRecovery();
  // Someone who declines is reminded by `sovereign`, and need not be told again now.
  if (!(await dialogue.confirmRecovery(file))) return;
  const env = { AGENTPRIVACY_HOME: path.dirname(keystore) };
  const error = await askSwordsman(['recovery', `--out=${file}`], { env, interactive: true }).then(
    (answer) => (isFailure(answer) ? errorIn(answer) : undefined),
    asCodedError,
  );
  if (error) dialogue.noRecovery(error);
  else dialogue.madeRecovery(file);
}
