// All that a person can have their system service do without sudo, and so all that a script of theirs can.
import { askAboutEach, denyById, listWaiting } from '../owner/commands/consent.ts';
import type { Operation } from '../owner/operation.ts';

// biome-ignore lint/suspicious/noExplicitAny: each has types of its own, and checks its own input.
export const OPEN_OPERATIONS: Operation<any, unknown, any, any>[] = [listWaiting, askAboutEach, denyById];
