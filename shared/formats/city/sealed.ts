// TEMPORARY
export { recordIn } from './record.ts';
