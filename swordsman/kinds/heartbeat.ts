// Heartbeats in the ledger. Each is an entry, so it reaches the log system by the same route as a call, and can still be
// proved after its key has ended. A caller can ask for one, and has no say in what it holds.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { HOOK_CLIENTS } from '../../shared/clients/index.ts';
import { digest, digestOf } from '../../shared/crypto.ts';
import { type Heartbeat, heartbeatStatement } from '../../shared/formats/heartbeat.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { managedHookState } from '../../shared/host/managed-hooks.ts';
import { organisationFileFor } from '../../shared/host/organisation-file.ts';
import { VERSION } from '../../shared/host/settings.ts';
import { type Service, serviceAt } from '../../shared/host/system.ts';
import { sameJson, without } from '../../shared/json.ts';
import { isoToMs, msToIso } from '../../shared/time.ts';
import { checkNoAlarm } from '../gate/alarms.ts';
import { originIn } from '../gate/gate.ts';
import { type EntryOf, kind, type Transaction, type View } from '../gate/kind.ts';
import type { KeystoreFiles } from '../keystore/keystore.ts';

const HEARTBEAT = 'heartbeat';
export const HEARTBEAT_MS = 15 * 60_000;
/** However often a script asks, no more than this many are entered in one period. */
const MOST_IN_PERIOD = 5;

export const heartbeatKind = kind({
  name: HEARTBEAT,
  lane: HEARTBEAT,
  format: heartbeatStatement,
  perMinute: () => MOST_IN_PERIOD,
});

const serviceOfKeystore = ({ folder }: KeystoreFiles): Service | undefined => serviceAt(path.dirname(folder));

function ownName(): string {
  try {
    return os.userInfo().username;
  } catch {
    // In a container, a user may have a number and no name.
    return String(process.getuid?.());
  }
}

/** The person whose keystore this is, who under a system install is not the user that opens it. */
export const whoAndWhere = (files: KeystoreFiles): { user: string; host: string } => ({
  user: serviceOfKeystore(files)?.person.name ?? ownName(),
  host: os.hostname(),
});

type State = Omit<Heartbeat, 'kind' | 'at' | 'checkpoint' | 'sig'>;

function stateOf({ files, identity, policy }: View): State {
  const service = serviceOfKeystore(files);
  const policyFile = organisationFileFor(files.folder)?.file;
  const organisation = policyFile && ifPresent(() => fs.readFileSync(policyFile));
  // Without a system install, a flag, a variable or a project's file can turn a hook off, and none of those shows here.
  const unknown = Object.fromEntries(HOOK_CLIENTS.map(({ name }) => [name, 'unknown' as const]));
  return {
    signer: identity.did,
    ...whoAndWhere(files),
    version: VERSION,
    systemInstall: service !== undefined,
    policyHash: digestOf(policy),
    organisationPolicyHash: organisation ? digest(organisation) : null,
    hooks: service ? managedHookState(service) : unknown,
  };
}

/** The heartbeats of the last period, newest first. One that is dated far ahead must not hold up the next. */
function recentIn({ history, now }: View): EntryOf<Heartbeat>[] {
  const recent: EntryOf<Heartbeat>[] = [];
  for (const entry of history.tagged<EntryOf<Heartbeat>>(HEARTBEAT)) {
    if (Math.abs(now - Number(isoToMs(entry.at))) >= HEARTBEAT_MS) break;
    recent.push(entry);
  }
  return recent;
}

/** Enters a heartbeat if a period has passed, or the state has changed. With `ifGrown`, a longer ledger is a change too. */
export function beatIfDue(tx: Transaction, ifGrown: boolean): void {
  // Whoever follows the stream must hear of an alarm now, and not when the next heartbeat falls due.
  checkNoAlarm(tx.files.folder, () => originIn(tx));
  const [state, recent] = [stateOf(tx), recentIn(tx)];
  const [last] = recent;
  const isCurrent =
    last &&
    sameJson(without(last.record, 'kind', 'at', 'checkpoint', 'sig'), state) &&
    !(ifGrown && last.seq < tx.history.size());
  if (isCurrent || recent.length >= MOST_IN_PERIOD) return;
  const body = { kind: heartbeatStatement.id, at: msToIso(tx.now), ...state, checkpoint: tx.checkpoint() };
  tx.sign(heartbeatKind, { body, channel: 'swordsman', tags: [HEARTBEAT] });
}
