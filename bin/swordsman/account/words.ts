// The words that the account's commands share. Everything that an agent wrote passes through `printable` when it is shown.
import os from 'node:os';
import { pathFrom } from '../../../shared/formats/account/words.ts';
import { styled } from '../../../shared/host/terminal.ts';
import type { DetailsState } from '../../../swordsman/owner/account/read.ts';

export const shortPath = (file: string, project?: string | null): string => pathFrom(file, project, os.homedir());

const STATE_WORDS: Record<Exclude<DetailsState, 'kept'>, string> = {
  forgotten: 'details erased by the owner',
  missing: 'MISSING: the details are gone, and the ledger records no erasure',
  altered: 'ALTERED: the details do not match the ledger',
};

export const stateLine = (state: keyof typeof STATE_WORDS): string =>
  styled(state === 'forgotten' ? 'dim' : 'red', `(${STATE_WORDS[state]})`);
