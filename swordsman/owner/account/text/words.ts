// The words that the account's commands share. Everything that an agent wrote passes through `printable` when it is shown.
import os from 'node:os';
import { type ChangedFile, GAPS } from '../../../../shared/formats/account/changes.ts';
import { testResult } from '../../../../shared/formats/account/last-test.ts';
import { pathFrom } from '../../../../shared/formats/account/words.ts';
import { styled } from '../../../../shared/host/terminal.ts';
import type { DetailsState, RecordedCall } from '../read.ts';

export const shortPath = (file: string, project?: string | null): string => pathFrom(file, project, os.homedir());

const STATE_WORDS: Record<Exclude<DetailsState, 'kept'>, string> = {
  forgotten: 'details erased',
  missing: 'MISSING: the details are gone, and the ledger records no erasure',
  altered: 'ALTERED: the details do not match the ledger',
};

export const stateLine = (state: keyof typeof STATE_WORDS): string =>
  styled(state === 'forgotten' ? 'dim' : 'red', `(${STATE_WORDS[state]})`);

export const changeLine = ({ path, change }: Pick<ChangedFile, 'path' | 'change'>): string =>
  `${change.padEnd(8)} ${path}`;

/** If a test's own exit code was not seen, its call is shown as `ran`, even if the client says that it succeeded. */
export const shownOutcome = (call: RecordedCall): RecordedCall['outcome'] =>
  call.outcome === 'succeeded' && testResult(call) === 'unknown' ? 'ran' : call.outcome;

/** What a reader must not overlook about a call that ran. */
export function cautionsOn(call: RecordedCall): string[] {
  const { changes, unfinished, addressesAgent } = call.ended ?? {};
  return [
    unfinished && (unfinished === 'background' ? 'It went on in the background.' : 'It was interrupted.'),
    call.outcome &&
      testResult(call) === 'unknown' &&
      'Whether the tests passed is not known: their own exit code was not seen.',
    changes?.gap && `It may have changed more than is listed: ${GAPS[changes.gap]}.`,
    changes?.overlapped && "Another session's call was under way, and may have made some of these changes.",
    addressesAgent && 'Its result holds text that speaks to an AI agent.',
  ].filter((caution) => typeof caution === 'string');
}
