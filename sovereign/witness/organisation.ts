// Keeps the keystore's witnesses in step with those that the organisation's policy names.
import { parseOrganisationPolicy } from '../../guard/permissions/organisation.ts';
import { readOrganisationText } from '../../shared/host/organisation.ts';
import { organisationFileFor } from '../../shared/host/organisation-file.ts';
import {
  deleteWitness,
  endAlarm,
  RESTORE,
  readWitnesses,
  type Witness,
  witnessesInForce,
  writeWitness,
} from '../../shared/host/witness-files.ts';

/** Stores the organisation's new witnesses, drops those that it no longer names, and returns every witness. */
export function currentWitnesses(keystore: string): Witness[] {
  const place = organisationFileFor(keystore);
  const text = place && readOrganisationText(place);
  const named = text === undefined ? [] : parseOrganisationPolicy(text, place?.file).witnesses;
  const stored = readWitnesses(keystore);
  const current = witnessesInForce(stored, named);
  for (const { name } of stored.filter((witness) => !current.includes(witness))) {
    // Dropping a witness ends its alarm, just as when the owner removes one.
    endAlarm(keystore, name);
    if (current.length === 0) endAlarm(keystore, RESTORE);
    deleteWitness(keystore, name);
  }
  for (const witness of current) if (!stored.includes(witness)) writeWitness(keystore, witness);
  return current;
}
