// What status says of the witnesses. Under a system install this is the only way that a person without sudo sees them.
import fs from 'node:fs';
import { readWitnesses, witnessesInForce } from '../../shared/host/witness-files.ts';
import type { View } from '../gate/kind.ts';
import { organisationIn } from '../kinds/organisation.ts';

export interface WitnessState {
  name: string;
  /** When it last took a checkpoint, if it ever did. */
  at: string | undefined;
  /** It has yet to see the newest entries. */
  behind: boolean;
  notice: string | undefined;
}

export function witnessStates({ files, policy }: View): WitnessState[] {
  const changedAt = fs.statSync(files.ledger, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const witnesses = witnessesInForce(readWitnesses(files.folder), organisationIn(policy)?.witnesses);
  return witnesses.map(({ name, last, notice }) => ({
    name,
    at: last?.at,
    behind: !last || Date.parse(last.at) <= changedAt,
    notice,
  }));
}
