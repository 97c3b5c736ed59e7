// What is wrong with the set-up, and what to do next.
import { canInstallSystem } from '../setup/system-install.ts';
import type { ClientStatus, Facts } from './overview.ts';

export interface Step {
  command: string;
  why: string;
}

const isSetUp = ({ servers, hook, hookFault }: ClientStatus): boolean => Boolean(servers || hook || hookFault);

/** A key behind a socket may be another user's. Doctor finds one in a home that only a client's entry names. */
const lacksKey = ({ key, clients, system }: Facts): boolean =>
  !key && !system && clients.some((client) => isSetUp(client) && !client.socket);

function problemsOf({
  title,
  error,
  servers,
  hook,
  hookFault,
  unguarded,
}: ClientStatus): (string | false | undefined)[] {
  return [
    unguarded,
    error && `${title}'s settings cannot be read. ${error}`,
    hookFault && hookFault !== unguarded && `${title} may not be guarded, because its hook has a fault. ${hookFault}`,
    servers && hook === false && !hookFault && `${title} has the tools but no hook, so its calls are not judged.`,
  ];
}

const AUDIT = 'The guard is in audit mode, so it records dangerous calls and lets them run.';
const AUDIT_BY = {
  owner: AUDIT,
  organisation: `${AUDIT} Your organisation chose this, and its own rules still hold.`,
};

/** Each is a sentence or two, and the most serious is first. */
export function problemsIn(facts: Facts): string[] {
  const { key, clients, system } = facts;
  const isGuarded = clients.some(({ hook }) => hook);
  return [
    system?.running === false && 'The system service is down, so the hook denies every call.',
    ...clients.flatMap(problemsOf),
    key?.audit && AUDIT_BY[key.audit],
    system?.running !== false && key?.error,
    lacksKey(facts) &&
      'A client is set up, but no key was found. If you set AGENTPRIVACY_HOME for setup, set it here too.',
    key?.locked &&
      'Your key is locked. The hook denies every call unless it can reach a Swordsman that has your passphrase.',
    isGuarded && key && !key.error && !key.recording && 'Recording is off, so sessions cannot be shown or undone.',
  ].filter((line) => typeof line === 'string');
}

/** What a script can reach when the key is in the person's own home. Undefined if it is not. */
export function exposureIn({ key, system }: Facts): string | undefined {
  if (!key || system) return undefined;
  const risk = key.encrypted ? 'change your policy or cut your ledger' : 'read your key';
  const remedy = canInstallSystem() ? ' "sovereign setup" offers a system install, which prevents that.' : '';
  return `A script that your agent runs could ${risk}.${remedy}`;
}

/** The most pressing first. */
export function nextSteps(facts: Facts): Step[] {
  const { key, clients, system, session, sessionUnread } = facts;
  const steps: Step[] = [];
  const add = (applies: unknown, command: string, why: string): void => void (applies && steps.push({ command, why }));
  const isAnySetUp = clients.some(isSetUp);
  const isAmiss =
    key?.error || clients.some(({ error, hookFault, unguarded }) => error || hookFault || unguarded) || lacksKey(facts);
  add(system?.running === false, 'sudo sovereign system start', 'start the service');
  add(isAmiss, 'sovereign doctor', 'find what is wrong, and how to mend it');
  add(key?.locked, 'sovereign key status', 'see how to unlock your key');
  add(key?.audit === 'owner', 'sovereign policy set guard.mode block', 'have dangerous calls stopped');
  add(key?.waiting || key?.lapsed, 'sovereign approve', 'answer what your agent has asked');
  add(session?.altered, 'sovereign verify', 'check the record');
  add(session?.changed.length, `sovereign diff --session ${session?.name}`, 'see its changes');
  add(session?.changed.length, `sovereign undo --session ${session?.name}`, 'take them back');
  add(session, `sovereign calls --session ${session?.name}`, 'see each of its calls');
  add(
    key?.witnessesBehind.length,
    `${system ? 'sudo ' : ''}sovereign witness push`,
    'show your witnesses the newest entries',
  );
  add(!key && !isAnySetUp, 'sovereign demo', 'see it work, with a throwaway key');
  add(!isAnySetUp, 'sovereign setup', key ? 'guard your agent' : 'make your key, and guard your agent');
  for (const { name, title, servers, hook, hookFault } of clients) {
    const command = `sovereign setup --client ${name} --hook`;
    add(servers && hook === false && !hookFault, command, `have ${title}'s calls judged first`);
  }
  const recovery = `${system ? 'sudo ' : ''}sovereign key recovery --out FILE`;
  add(key && !key.error && !key.recovery, recovery, 'be able to replace a stolen key');
  add(!session && (key?.recording || sessionUnread), 'sovereign sessions', 'see what your agents did in any project');
  add(!session && isAnySetUp && !isAmiss, 'sovereign doctor', 'check that it all runs');
  return steps;
}
