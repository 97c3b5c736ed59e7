// The keystore, its ledger and the bake, as the Swordsman's own commands see them.
import type { Environment } from '../../shared/host/settings.ts';
import { isObject, type JsonObject, listIn, objectIn } from '../../shared/json.ts';
import { counted } from '../../shared/text.ts';
import { askSwordsman, errorIn } from '../swordsman/commands.ts';
import { AS_IT_SAYS, adviceFor, type Check, fine, isBakeError, problem, warning } from './check.ts';

const NO_RECOVERY = ' It has no recovery key yet: run "sovereign key recovery --out FILE".';

async function checkLedger(env: Environment): Promise<Check> {
  const verdict = await askSwordsman(['verify'], { env });
  if (verdict.ok) return fine('Ledger', `It verifies, with ${counted(Number(verdict.entries), 'entry', 'entries')}.`);
  const fix = verdict.code === 'ledger_damaged' ? 'Run "sovereign ledger repair", or restore a backup.' : AS_IT_SAYS;
  return problem('Ledger', errorIn(verdict).message, fix);
}

function checkPolicy({ policy }: JsonObject): Check[] {
  if (!isObject(policy) || !isObject(policy.guard) || policy.guard.mode !== 'audit') return [];
  return [
    warning(
      'Policy',
      'The guard is in audit mode, and blocks nothing.',
      'Run "sovereign policy set guard.mode block".',
    ),
  ];
}

function checkWitnesses({ witnesses }: JsonObject): Check[] {
  return listIn(witnesses)
    .map(objectIn)
    .flatMap(({ name, notice }) =>
      notice ? [warning(`Witness ${name}`, String(notice), 'Then run "sovereign witness push".')] : [],
    );
}

export async function checkKeystore(env: Environment): Promise<Check[]> {
  const status = await askSwordsman(['status'], { env });
  if (!isObject(status.identity)) {
    return [
      problem(
        'Keystore',
        errorIn(status).message,
        status.code === 'no_identity' ? 'Run "sovereign setup".' : AS_IT_SAYS,
      ),
    ];
  }
  return [
    fine('Keystore', `${status.keystore} holds ${status.did}.${status.recovery ? '' : NO_RECOVERY}`),
    await checkLedger(env),
    status.ok
      ? fine('Bake', `${status.bake} opens.`)
      : problem(isBakeError(status) ? 'Bake' : 'Signing', errorIn(status).message, adviceFor(status)),
    ...checkPolicy(status),
    ...checkWitnesses(status),
  ];
}
