// The keystore, its ledger and the bake, as the Swordsman's own commands see them.
import { homeFrom } from '../../shared/host/home.ts';
import type { Environment } from '../../shared/host/settings.ts';
import { ownService, type Service } from '../../shared/host/system.ts';
import { isObject, type JsonObject, listIn, objectIn } from '../../shared/json.ts';
import { countedEntries } from '../../shared/text.ts';
import { askSwordsman, errorIn } from '../swordsman/commands.ts';
import { behindIn } from '../witness/behind.ts';
import { AS_IT_SAYS, adviceFor, type Check, fine, isBakeError, problem, warning } from './check.ts';
import { organisationPolicy } from './system.ts';
import { checkWitnessBehind } from './witnesses.ts';

const noRecovery = (env: Environment): string =>
  ` It has no recovery key yet: run "${serviceOf(env) ? 'sudo ' : ''}sovereign key recovery --out FILE".`;
const PUSH_AS_ROOT = 'The service should push every 15 minutes. Run "sudo sovereign witness push" to see what happens.';

async function checkLedger(env: Environment): Promise<Check> {
  const verdict = await askSwordsman(['verify'], { env });
  if (verdict.ok) return fine('Ledger', `It verifies, with ${countedEntries(Number(verdict.entries))}.`);
  const fix = verdict.code === 'ledger_damaged' ? 'Run "sovereign ledger repair", or restore a backup.' : AS_IT_SAYS;
  return problem('Ledger', errorIn(verdict).message, fix);
}

const serviceOf = (env: Environment): Service | undefined =>
  ownService(homeFrom({ ...process.env, ...env }.AGENTPRIVACY_HOME));

async function checkPolicy(env: Environment, { policy }: JsonObject): Promise<Check[]> {
  if (objectIn(objectIn(policy).guard).mode !== 'audit') return [];
  // An organisation's mode replaces the person's. system.ts reports that mode, and any error in the organisation's
  // file.
  const organisation = serviceOf(env) && (await organisationPolicy().catch(() => undefined));
  if (organisation?.mode) return [];
  const blocked = organisation ? "only what the organisation's rules stop" : 'nothing';
  const detail = `The guard is in audit mode, and blocks ${blocked}.`;
  return [warning('Policy', detail, 'Run "sovereign policy set guard.mode block".')];
}

function checkWitnesses(env: Environment, status: JsonObject): Check[] {
  const refusals = listIn(status.witnesses)
    .map(objectIn)
    .flatMap(({ name, notice }) =>
      notice ? [warning(`Witness ${name}`, String(notice), 'Then run "sovereign witness push".')] : [],
    );
  // The person cannot read a service's keystore, so only its status can tell them that its pushes have stopped.
  const behind = (serviceOf(env) ? behindIn(status) : []).map((witness) => checkWitnessBehind(witness, PUSH_AS_ROOT));
  return [...refusals, ...behind.filter(({ subject }) => refusals.every((other) => other.subject !== subject))];
}

/**
 * Warns if a script could read the key. Windows is skipped: it has no system install, so the warning could never be
 * cleared.
 */
function checkReach(env: Environment, { encrypted }: JsonObject): Check[] {
  if (encrypted || process.platform === 'win32' || serviceOf(env)) return [];
  const detail = 'A script that an agent runs could read the key, and cut the ledger.';
  return [warning('Key', detail, 'Run "sudo sovereign system install" to put both out of its reach.')];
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
    fine('Keystore', `${status.keystore} holds ${status.did}.${status.recovery ? '' : noRecovery(env)}`),
    ...checkReach(env, status.identity),
    await checkLedger(env),
    status.ok
      ? fine('Bake', `${status.bake} opens.`)
      : problem(isBakeError(status) ? 'Bake' : 'Signing', errorIn(status).message, adviceFor(status)),
    ...(await checkPolicy(env, status)),
    ...checkWitnesses(env, status),
  ];
}
