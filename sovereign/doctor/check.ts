import { asCodedError } from '../../shared/host/failure.ts';
import type { JsonObject } from '../../shared/json.ts';

export interface Check {
  subject: string;
  /** A problem makes the command exit 1, and a warning does not. */
  status: 'ok' | 'warning' | 'problem';
  detail: string;
  fix?: string;
}

export const fine = (subject: string, detail: string): Check => ({ subject, status: 'ok', detail });

export function warning(subject: string, detail: string, fix: string): Check {
  return { subject, status: 'warning', detail, fix };
}

export function problem(subject: string, detail: string, fix: string): Check {
  return { subject, status: 'problem', detail, fix };
}

/** For a message that names its own remedy, as all of ours do. */
export const AS_IT_SAYS = 'Do as that says, and run "sovereign doctor" again.';

export const isBakeError = ({ code }: JsonObject): boolean => code === 'bad_bake' || code === 'no_bake';

/** For an error of one of our servers. A variable set in this shell would not reach it. */
export const adviceFor = (error: JsonObject): string =>
  isBakeError(error) ? 'Make that bake again, or choose another with "sovereign setup --bake DIR".' : AS_IT_SAYS;

/** A check that throws is a problem like any other, and the rest still run. */
export function attempt(subject: string, checks: () => Promise<Check[]>, fix = AS_IT_SAYS): Promise<Check[]> {
  return checks().catch((error) => [problem(subject, asCodedError(error).message, fix)]);
}
