// TEMPORARY
export { verifyReceipt } from '../verifiers.ts';
export { receiptIn, receiptKind } from './saved.ts';
