// Variables and flags that change what a later program does: by naming a command, or by taking a client's hooks away.
import { HOOK_CLIENTS } from '../../../shared/clients/index.ts';
import { setOf } from '../../rules/rule.ts';
import { matcherOf } from '../../rules/tables.ts';
import { isUnresolved } from '../marks.ts';
import { assigned, type Scope } from '../scope.ts';
import type { ProgramCall } from './call.ts';
import { runScript } from './interpreters.ts';

const HOLDS_COMMAND = setOf(`GIT_SSH_COMMAND GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER GIT_EXTERNAL_DIFF GIT_ASKPASS
  EDITOR VISUAL PAGER PROMPT_COMMAND`);

export function readVariable(name: string, value: string, scope: Scope): void {
  if (HOLDS_COMMAND.has(name) && !isUnresolved(value.charAt(0))) runScript(value, scope);
}

const SWITCHES = HOOK_CLIENTS.flatMap(({ hook }) => hook.offSwitches ?? []);
const isSwitch = matcherOf(SWITCHES.flatMap(({ commands }) => commands));

export function switchesHookOff(call: ProgramCall, scope: Scope): boolean {
  const isSet = (name: string): boolean =>
    ![undefined, '', `${scope.reading.home}/.config`].includes(assigned(scope, name));
  const movesSettings = ({ programs, variables }: (typeof SWITCHES)[number]): boolean =>
    programs.includes(call.program) && (variables.some(isSet) || assigned(scope, 'HOME') !== scope.reading.home);
  return isSwitch(call) || SWITCHES.some(movesSettings);
}
