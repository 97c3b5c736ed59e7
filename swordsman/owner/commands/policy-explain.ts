// Judges one command as the hook would, and says why. It runs, signs and records nothing.
import fs from 'node:fs';
import os from 'node:os';
import { surroundingsOf } from '../../../guard/arguments.ts';
import { matchesIn } from '../../../guard/decide/decide.ts';
import type { Effect } from '../../../guard/effects.ts';
import { describeEffect } from '../../../guard/explain.ts';
import { parseTeamPolicy } from '../../../guard/permissions/team.ts';
import { situationOf } from '../../../guard/situation.ts';
import type { Decision, Judgement } from '../../../shared/call.ts';
import { CodedError } from '../../../shared/errors.ts';
import { absolutePath } from '../../../shared/host/home.ts';
import { judgeOnDisk } from '../../../shared/host/look.ts';
import { projectOf } from '../../../shared/host/project.ts';
import { evidencePolicy } from '../../kinds/evidence/rules.ts';
import { ownHost } from '../open.ts';
import { readPolicy } from './policy-show.ts';

export interface Explanation extends Pick<Judgement, 'decision' | 'wouldHave'> {
  folder: string;
  effects: { kind: Effect['kind']; text: string; at: string | undefined }[];
  /** Every rule and permission that matched an effect, including those that the policy allows. */
  findings: {
    rule: string;
    action: Decision;
    reason: string;
    safer: string | undefined;
    effect: string;
    decidedBy: string;
  }[];
  /** Whether the command fails whenever its main program does. */
  hasOwnExitCode: boolean;
}

export interface ExplainFlags {
  dir?: string;
  shell?: 'bash' | 'powershell' | 'cmd';
}

/** Any word that is given to an unknown program may be a path. Such a guess is shown only if it leads to a finding. */
const isOnlyAWord = (effect: Effect): boolean =>
  effect.kind === 'read' && effect.use === 'name' && effect.deep !== true;

const distinct = <Item>(items: Item[]): Item[] => [
  ...new Map(items.map((item) => [JSON.stringify(item), item])).values(),
];

export async function explainCommand(command: string, { dir = '.', shell }: ExplainFlags): Promise<Explanation> {
  const folder = absolutePath(dir);
  if (!command.trim())
    throw new CodedError('bad_usage', "The command is empty. Give one in quotes, such as 'rm -rf data'.");
  if (!fs.existsSync(`${folder}/.`))
    throw new CodedError('bad_path', `${folder} is not a folder. Name the one that the command would run in.`);
  const policy = evidencePolicy.of((await readPolicy({})).policy).guard;
  const { root } = projectOf(folder);
  // Use a caller that the policy accepts, so that the verdict depends only on the command.
  const caller = { agent_id: policy.allowed_callers[0] ?? 'owner' };
  const call = { tool: shell === 'powershell' ? 'PowerShell' : 'Bash', arguments: { command, shell }, caller };

  const { around, ...judged } = await judgeOnDisk({ projects: [root], paths: [folder, os.homedir()] }, async (disk) => {
    // A broken team file would make the guard deny every command, so report the file's error instead.
    for (const text of disk.projects.flatMap(({ policies }) => policies)) parseTeamPolicy(text);
    const around = surroundingsOf({ working_dir: folder, project_dir: root }, ownHost().settings, disk);
    // Import the guard only now, so that a serving Swordsman does not load the command parsers into the key's process.
    const { judgeCall } = await import('../../../guard/judge.ts');
    return { ...(await judgeCall(call, policy, around)), around };
  });
  const findings = matchesIn(judged.effects, policy, situationOf(around)).map(
    ({ rule, action, reason, safer, effect, decidedBy }) => ({
      ...{ rule, action, reason, safer },
      effect: describeEffect(effect),
      decidedBy: decidedBy ?? `the guard's own rule ${rule}`,
    }),
  );
  const effects = judged.effects
    .filter((effect) => effect.kind !== 'tool' && !effect.script?.guess && !isOnlyAWord(effect))
    .map((effect) => ({ kind: effect.kind, text: describeEffect(effect), at: effect.at?.replace(/^command, /, '') }));
  const { decision, wouldHave, hasOwnExitCode } = judged;
  return { decision, wouldHave, folder, effects: distinct(effects), findings: distinct(findings), hasOwnExitCode };
}
