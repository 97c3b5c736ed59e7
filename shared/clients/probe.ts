// Doctor marks its test of a hook, so that the test does not read as an agent's call. The mark stands beside the
// event's own members, where no model can put one.
import type { JsonObject } from '../json.ts';

export const asProbe = (event: object): JsonObject => ({ ...event, sovereign_probe: true });

export const isProbe = (event: JsonObject): boolean => event.sovereign_probe === true;
