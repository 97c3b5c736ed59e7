// Commands, paths and addresses that go through here are only classified. None is run or opened.
import { decide } from '../../guard/decide/decide.ts';
import type { Effect } from '../../guard/effects.ts';
import { judgeCall } from '../../guard/judge.ts';
import { guardPolicySchema } from '../../guard/policy.ts';
import { readCommand } from '../../guard/read/command.ts';
import { situationOf } from '../../guard/situation.ts';
import { judgeOnDisk } from '../../shared/host/look.ts';

export const PLACE = {
  home: '/home/dev',
  workingDir: '/home/dev/code/shop',
  privateFolders: ['/home/dev/.agentprivacy/swordsman'],
};

const DEFAULTS = guardPolicySchema.parse({});

export const rulesIn = ({ findings }) => findings.map(({ rule }) => rule);

/** A bare command, with none of the limits on a call. `policy` is already parsed. */
export function judgeCommand(command, { shells = ['bash'], policy = DEFAULTS, ...around } = {}) {
  const situation = situationOf({ ...PLACE, ...around });
  const effects: Effect[] = [];
  readCommand(command, shells, { situation, folder: situation.workingDir, effects, paths: new Set() });
  return { ...decide(effects, policy, situation), effects };
}

/** A call is a bash command, or a tool with its arguments. */
export function judge(given, guard = {}, around = {}) {
  const [tool, input] = typeof given === 'string' ? ['Bash', { command: given }] : given;
  const call = { tool, arguments: input, caller: { agent_id: 'a' } };
  return judgeCall(call, guardPolicySchema.parse(guard), { ...PLACE, ...around });
}

/** As the hook judges it, with what is really on the disk. */
export const judgeHere = (given, guard, around) =>
  judgeOnDisk({ projects: [around.workingDir] }, (disk) => judge(given, guard, { ...around, disk }));
