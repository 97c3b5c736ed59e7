// policy allow, ask, deny, remove, trust and untrust.
import os from 'node:os';
import { type Command, Option } from 'commander';
import { ACTIONS, type Permission, SUBJECTS, type Subject } from '../../../guard/permissions/schema.ts';
import { CodedError } from '../../../shared/errors.ts';
import { report, wholeNumber } from '../../../shared/host/command.ts';
import { readInput } from '../../../shared/host/input.ts';
import { readTeamPolicy } from '../../../shared/host/team-policy.ts';
import { say, sayOutcome } from '../../../shared/host/terminal.ts';
import { TEAM_POLICY_FILE } from '../../../shared/team-policy.ts';
import { bytesToText } from '../../../shared/text.ts';
import {
  describeTeamFile,
  distrustTeamFile,
  editPermissions,
  editTeamPermissions,
  type PermissionEdit,
  trustTeamFile,
} from '../../../swordsman/owner/permissions.ts';
import { canAsk, confirm } from '../../sovereign/confirm.ts';
import { unlockedGate } from '../owner.ts';
import { type Flags, keyedCommand, sayEdited, sayTeamPolicy } from './print.ts';
import { projectAt } from './project.ts';

type EditFlags = Flags & { team?: boolean; project?: string | true };

const SUBJECT_HELP: Record<Subject, string> = {
  command: 'a shell command, such as "npm run db:reset"',
  path: 'a file, or a folder and all in it; if relative, from the top of the project',
  host: 'such as localhost:3000 or *.example.com',
  tool: 'such as "mcp__github__delete_*"',
  rule: "the id of one of the guard's rules",
};

const ACTION_HELP: Record<Permission['action'], string> = {
  allow: 'let something pass that the guard would stop',
  ask: 'have a person decide on something',
  deny: 'forbid something',
};

/** What an allowance does that its words might not suggest. */
function cautionFor({ action, command, host, tool }: Permission): string | undefined {
  if (action !== 'allow') return undefined;
  if (command?.endsWith(' *')) return 'The last * stands for any further arguments, flags included.';
  if (host) return 'Tools may now open this host though it is internal. Nothing else about such a call is relaxed.';
  return tool && "The tool's arguments are still checked.";
}

async function change(edit: PermissionEdit, flags: EditFlags): Promise<void> {
  if (flags.team) {
    return report(flags, { ok: true, file: editTeamPermissions(projectAt(flags.project), edit) }, ({ file }) => {
      sayOutcome(true, `${file} is changed. Commit it.`);
      say('What it allows holds only for those who then run "swordsman policy trust".');
    });
  }
  report(flags, await editPermissions(await unlockedGate(flags), edit), (edited) => {
    sayEdited(edited);
    const caution = 'add' in edit && cautionFor(edit.add);
    if (caution) say(caution);
  });
}

function addPermission(action: Permission['action'], flags: EditFlags & Omit<Permission, 'project'>): Promise<void> {
  const [subject, another] = SUBJECTS.filter((name) => flags[name] !== undefined);
  if (!subject || another) {
    throw new CodedError('bad_usage', `Give one of ${SUBJECTS.map((name) => `--${name}`).join(', ')}.`);
  }
  const project = flags.project !== undefined && !flags.team ? projectAt(flags.project) : undefined;
  return change({ add: { action, [subject]: flags[subject]?.trim(), project, reason: flags.reason } }, flags);
}

/** What is trusted is the very text that was shown, or that has the hash which the owner gave. */
async function trust(folder: string | undefined, flags: Flags & { from?: string; hash?: string }): Promise<void> {
  const project = projectAt(folder);
  const text = flags.from === undefined ? readTeamPolicy(project) : bytesToText(await readInput(flags.from));
  if (text === undefined)
    throw new CodedError('bad_path', `${project} has no ${TEAM_POLICY_FILE}. Name another project.`);
  const team = describeTeamFile(text, project, os.homedir());
  if (flags.hash !== undefined && flags.hash !== team.hash) {
    throw new CodedError(
      'file_changed',
      'The file does not have that hash. Run this without --hash, and read it again.',
    );
  }
  if (!flags.json) {
    say(`The ${TEAM_POLICY_FILE} of ${project}:`);
    sayTeamPolicy(team.policy, true);
  }
  if (flags.hash || (!flags.json && canAsk() && (await confirm('Trust exactly this?')))) {
    return report(flags, await trustTeamFile(await unlockedGate(flags), team), sayEdited);
  }
  report(flags, { ok: false, project, hash: team.hash, policy: team.policy }, () =>
    say(`Nothing was trusted. To trust this text without being asked, add --hash ${team.hash}`),
  );
}

export function registerPermissions(policy: Command): void {
  const team = ['--team', `change the project's ${TEAM_POLICY_FILE}, and not your own policy`] as const;
  for (const action of ACTIONS) {
    const command = keyedCommand(policy, action, ACTION_HELP[action]);
    for (const subject of SUBJECTS) command.addOption(new Option(`--${subject} <PATTERN>`, SUBJECT_HELP[subject]));
    command
      .option('--project [DIR]', 'only in that project, or in this one')
      .option('--reason <TEXT>', 'told to the agent, and signed with the verdict')
      .option(...team)
      .action((flags) => addPermission(action, flags));
  }
  keyedCommand(policy, 'remove', 'take a permission out')
    .argument('<NUMBER>', 'as "swordsman policy" lists it', wholeNumber)
    .option(...team)
    .action((remove: number, flags: EditFlags) => change({ remove }, flags));
  keyedCommand(policy, 'trust', `let a project's ${TEAM_POLICY_FILE}, as it is now, loosen your policy there`)
    .argument('[DIR]', 'default: this project')
    .option('--hash <HASH>', 'do not ask, if the text has this hash')
    .option('--from <FILE>', 'a copy, if this user cannot read the project; - is standard input')
    .action(trust);
  keyedCommand(policy, 'untrust', "let a project's file only tighten your policy again")
    .argument('[DIR]', 'default: this project')
    .action(async (folder: string | undefined, flags: Flags) =>
      report(
        flags,
        await distrustTeamFile(await unlockedGate(flags), projectAt(folder, { mayBeGone: true })),
        sayEdited,
      ),
    );
}
