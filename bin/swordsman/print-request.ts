// How `approve` and `deny` show a request and its answer.
import { say, sayOutcome } from '../../shared/host/terminal.ts';
import { shortened, visible } from '../../shared/text.ts';
import {
  type Answered,
  alwaysWithSudo,
  CALL,
  type Listing,
  type Question,
} from '../../swordsman/owner/commands/consent.ts';
import { allowCommand, meaningOf } from './policy/allowance.ts';

const GUTTER = 28;

/** Wraps a value behind a rule, so that an agent's text can never pass for a further fact. */
function sayFact(label: string, value: unknown): void {
  const text = visible(String(value));
  const room = Math.max(20, (process.stdout.columns ?? 120) - GUTTER - 3);
  // A letter outside ASCII may be two columns wide.
  const row = new RegExp(`.{1,${/^[ -~]*$/.test(text) ? room : room >> 1}}`, 'gu');
  const lines = text.split(/(?<=\\u000a)/).flatMap((line) => line.match(row) ?? ['']);
  for (const [i, line] of lines.entries()) say(`${(i === 0 ? `  ${label}` : '').padEnd(GUTTER)}│ ${line}`);
}

function sayChoices({ id, whyNot, permission }: Question, alwaysNeedsSudo: boolean): void {
  const sayChoice = (name: string, text: string): void => say(`  ${name.padEnd(9)}${text}`);
  const unless = (reason: string | undefined, text: string): string => (reason ? `Not offered. ${reason}` : text);
  say('');
  sayChoice('once', unless(whyNot.once, 'The agent can make this call one time.'));
  sayChoice('session', unless(whyNot.session, 'The agent can repeat this call in this session, for up to 24 hours.'));
  sayChoice('always', unless(whyNot.always, `${permission && meaningOf(permission)} It adds this permission:`));
  if (permission) sayFact('', allowCommand(permission));
  if (permission && alwaysNeedsSudo) sayChoice('', `That needs sudo. Run: ${alwaysWithSudo(id)}`);
}

function sayHeading({ id, tool, at, lapsedAt }: Question): void {
  say('');
  say(`Request ${id}, for ${tool}, made at ${at}${lapsedAt ? ', has lapsed' : ''}`);
}

export function sayRequest(question: Question, alwaysNeedsSudo = false): void {
  const { kind, action, facts, details } = question;
  sayHeading(question);
  say(kind === CALL ? 'The guard stopped this call.' : `${action}.`);
  for (const [label, value] of [...Object.entries(facts), ...(details ?? [])]) sayFact(label, value);
  if (details === null) say('The call itself is encrypted, and is shown once the seed is unlocked.');
  else sayChoices(question, alwaysNeedsSudo);
}

/** There may be many, so each gets only a few lines. `approve ID` shows one whole. */
export function sayLapsed({ lapsed }: Listing): void {
  for (const question of lapsed) {
    const { id, kind, action, details, permission } = question;
    sayHeading(question);
    if (kind !== CALL) say(`${action}.`);
    const given = (details ?? []).filter(([label]) => label.startsWith('with')).slice(0, 2);
    for (const [label, text] of given) sayFact(label, shortened(text, 160));
    const read = permission ? 'to read it and allow it always' : 'to read it';
    say(`  To approve it${permission ? ' once' : ''}, have the agent try again.`);
    say(`  Run "sovereign approve ${id}" ${read}, or "sovereign deny ${id}" to dismiss it.`);
  }
}

function consequenceOf({ request, verdict, expiresAt, scope, permission }: Answered): string {
  if (verdict === 'denied') return '';
  if (permission) return ` ${meaningOf(permission)} "sovereign policy" lists the new permission.`;
  if (scope !== 'session') return ` The agent can make that call once, until ${expiresAt}.`;
  return ` The agent can repeat that call in that session until ${expiresAt}, or until you run "sovereign deny ${request}".`;
}

export function sayAnswer(answer: Answered): void {
  sayOutcome(true, `Request ${answer.request} is ${answer.verdict}.${consequenceOf(answer)}`);
}
