// Stops signing when a witness shows that this keystore may be an old copy. Signing would fork the owner's history.
import { Refusal } from '../../shared/errors.ts';
import { type Alarm, alarmInWords, readAlarms } from '../../shared/host/witness-files.ts';

/**
 * The alarms that still apply. A repair changes the ledger's origin, which ends the alarms about the old one. `origin`
 * is called only if there is an alarm.
 */
export function standingAlarms(keystore: string, origin: () => string): Alarm[] {
  return readAlarms(keystore).filter((alarm) => alarm.origin === origin());
}

export function checkNoAlarm(keystore: string, origin: () => string): void {
  const alarms = standingAlarms(keystore, origin);
  const alarm = alarms.find(({ code }) => code !== 'unchecked') ?? alarms[0];
  if (alarm) throw new Refusal('history_alarm', `Nothing is signed. ${alarmInWords(alarm)}`);
}
