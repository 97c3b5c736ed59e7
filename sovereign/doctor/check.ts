import { asCodedError } from '../../shared/host/failure.ts';
import { homeFrom } from '../../shared/host/home.ts';
import type { Environment } from '../../shared/host/settings.ts';
import type { JsonObject } from '../../shared/json.ts';
import { shellWord } from '../../shared/text.ts';

export interface Check {
  subject: string;
  /** A problem makes the command exit 1, and a warning does not. */
  status: 'ok' | 'warning' | 'problem';
  detail: string;
  fix?: string;
  /** Lists this check first, because it reports calls that have already run unguarded. */
  comesFirst?: true;
}

export const fine = (subject: string, detail: string): Check => ({ subject, status: 'ok', detail });

export function warning(subject: string, detail: string, fix: string): Check {
  return { subject, status: 'warning', detail, fix };
}

export function problem(subject: string, detail: string, fix: string): Check {
  return { subject, status: 'problem', detail, fix };
}

/** The fix for an error whose message already names the next step, as all of our errors do. */
export const AS_IT_SAYS = 'Do as that says, and run "sovereign doctor" again.';

/** A client has its own `advice` if its hook is not one that setup writes. */
export const installAdvice = ({ name, advice }: { name: string; advice?: string }): string =>
  advice ?? `Run "sovereign setup --client ${name} --hook".`;

/** The command with which a hook is tried. It is judged, and never run. */
export const HARMLESS = 'echo sovereign doctor';

export const isBakeError = ({ code }: JsonObject): boolean => code === 'bad_bake' || code === 'no_bake';

/**
 * Advice for an error from one of our servers. It suggests setup, since the server does not see this shell's variables.
 */
export const adviceFor = (error: JsonObject): string =>
  isBakeError(error) ? 'Make that bake again, or choose another with "sovereign setup --bake DIR".' : AS_IT_SAYS;

/** Finds a quoted command that uses the keystore. Setup, doctor and run are exempt: they read the client's config. */
const ACTS_ON_HOME = /"(swordsman |sovereign (?!setup|doctor|run))/;

/** The owner's commands act on this shell's home. If an entry's `env` names another, advice to run one must say so. */
export function inHome(env: Environment, checks: Check[]): Check[] {
  const home = homeFrom({ ...process.env, ...env }.AGENTPRIVACY_HOME);
  if (home === homeFrom(process.env.AGENTPRIVACY_HOME)) return checks;
  return checks.map((check) => {
    if (!ACTS_ON_HOME.test(`${check.detail} ${check.fix}`)) return check;
    const member = check.fix ? 'fix' : 'detail';
    return {
      ...check,
      [member]: `${check[member]} First set AGENTPRIVACY_HOME=${shellWord(home)}, as the client has it.`,
    };
  });
}

/** Runs some checks, and reports an exception as a problem, so that the remaining checks still run. */
export function attempt(subject: string, checks: () => Promise<Check[]>, fix = AS_IT_SAYS): Promise<Check[]> {
  return checks().catch((error) => [problem(subject, asCodedError(error).message, fix)]);
}
