import { inOrder, locate } from '../../swordsman/owner/account/read.ts';

/** Every recorded call, or those in one range, oldest first. */
export const recordedCalls = (account, range = {}) =>
  [...inOrder(account, locate(account, range))].filter((step) => step.type === 'call');
