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
  /** Calls have already run unguarded, which matters more than anything else. */
  comesFirst?: true;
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

/** A client has its own `advice` if its hook is not one that setup writes. */
export const installAdvice = ({ name, advice }: { name: string; advice?: string }): string =>
  advice ?? `Run "sovereign setup --client ${name} --hook".`;

/** The command with which a hook is tried. It is judged, and never run. */
export const HARMLESS = 'echo sovereign doctor';

export const isBakeError = ({ code }: JsonObject): boolean => code === 'bad_bake' || code === 'no_bake';

/** For an error of one of our servers. A variable set in this shell would not reach it. */
export const adviceFor = (error: JsonObject): string =>
  isBakeError(error) ? 'Make that bake again, or choose another with "sovereign setup --bake DIR".' : AS_IT_SAYS;

/** A quoted command that uses the keystore. Setup and doctor find the home in the client's config. */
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

/** A check that throws is a problem like any other, and the rest still run. */
export function attempt(subject: string, checks: () => Promise<Check[]>, fix = AS_IT_SAYS): Promise<Check[]> {
  return checks().catch((error) => [problem(subject, asCodedError(error).message, fix)]);
}
