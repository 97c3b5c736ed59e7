// Signing from a copy of the keystore that is behind would fork the owner's history, so a sign of that stops it.
import { Refusal } from '../../shared/errors.ts';
import { type Alarm, alarmInWords, readAlarms } from '../../shared/host/witness-files.ts';

/** `origin` is asked only if there is an alarm. One about an earlier origin ended with the repair that changed it. */
export function standingAlarms(keystore: string, origin: () => string): Alarm[] {
  return readAlarms(keystore).filter((alarm) => alarm.origin === origin());
}

export function checkNoAlarm(keystore: string, origin: () => string): void {
  const alarms = standingAlarms(keystore, origin);
  const alarm = alarms.find(({ code }) => code !== 'unchecked') ?? alarms[0];
  if (alarm) throw new Refusal('history_alarm', `Nothing is signed. ${alarmInWords(alarm)}`);
}
