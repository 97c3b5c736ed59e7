// policy allow, ask, deny, remove, trust and untrust.

import { type Command, Option } from 'commander';
import { type Permission, SUBJECTS, type Subject } from '../../../guard/permissions/schema.ts';
import { DECISIONS } from '../../../shared/call.ts';
import { report, wholeNumber } from '../../../shared/host/command.ts';
import { canAsk, confirm } from '../../../shared/host/confirm.ts';
import { say, sayOutcome } from '../../../shared/host/terminal.ts';
import { TEAM_POLICY_FILE } from '../../../shared/team-policy.ts';
import { changePolicy } from '../../../swordsman/owner/commands/policy-edit.ts';
import {
  changeTeamPermissions,
  distrustFile,
  fileToTrust,
  permissionFrom,
  trustFile,
  type WhereFlags,
} from '../../../swordsman/owner/commands/policy-permissions.ts';
import type { PermissionEdit } from '../../../swordsman/owner/permissions.ts';
import { type Flags, keyedCommand, sayEdited, sayTeamPolicy } from './print.ts';

type EditFlags = Flags & WhereFlags;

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
    return report(flags, { ok: true, file: changeTeamPermissions(edit, flags) }, ({ file }) => {
      sayOutcome(true, `${file} is changed. Commit it.`);
      say('What it allows holds only for those who then run "sovereign policy trust".');
    });
  }
  report(flags, await changePolicy(edit, flags), (edited) => {
    sayEdited(edited);
    const caution = 'add' in edit && cautionFor(edit.add);
    if (caution) say(caution);
  });
}

/** What is trusted is the very text that was shown, or that has the hash which the owner gave. */
async function trust(folder: string | undefined, flags: Flags & { from?: string; hash?: string }): Promise<void> {
  const team = await fileToTrust(folder, flags);
  const { project } = team;
  if (!flags.json) {
    say(`The ${TEAM_POLICY_FILE} of ${project}:`);
    sayTeamPolicy(team.policy, true);
  }
  if (flags.hash || (!flags.json && canAsk() && (await confirm('Trust exactly this?')))) {
    return report(flags, await trustFile(team, flags), sayEdited);
  }
  report(flags, { ok: false, project, hash: team.hash, policy: team.policy }, () =>
    say(`Nothing was trusted. To trust this text without being asked, add --hash ${team.hash}`),
  );
}

export function registerPermissions(policy: Command): void {
  const team = ['--team', `change the project's ${TEAM_POLICY_FILE}, and not your own policy`] as const;
  for (const action of DECISIONS) {
    const command = keyedCommand(policy, action, ACTION_HELP[action]);
    for (const subject of SUBJECTS) command.addOption(new Option(`--${subject} <PATTERN>`, SUBJECT_HELP[subject]));
    command
      .option('--project [DIR]', 'only in that project, or in this one')
      .option('--reason <TEXT>', 'told to the agent, and signed with the verdict')
      .option(...team)
      .action((flags) => change({ add: permissionFrom(action, flags) }, flags));
  }
  keyedCommand(policy, 'remove', 'remove a permission, by its number in "sovereign policy"')
    .argument('<NUMBER>', 'as "sovereign policy" lists it', wholeNumber)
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
      report(flags, await distrustFile(folder, flags), sayEdited),
    );
}
