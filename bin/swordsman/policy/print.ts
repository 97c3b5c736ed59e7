// How the policy's commands show a change.
import type { Command } from 'commander';
import type { OrganisationPolicy } from '../../../guard/permissions/organisation.ts';
import { type Permission, subjectOf } from '../../../guard/permissions/schema.ts';
import type { TeamPolicy } from '../../../guard/permissions/team.ts';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG } from '../../../shared/host/command.ts';
import { say, sayOutcome } from '../../../shared/host/terminal.ts';
import { counted, visible } from '../../../shared/text.ts';
import type { Difference } from '../../../swordsman/keystore/policy.ts';
import { changedItems } from '../../../swordsman/owner/commands/policy-edit.ts';
import type { PassphraseFlag } from '../../../swordsman/owner/open.ts';
import type { Edited } from '../../../swordsman/owner/policy.ts';

export type Flags = JsonFlag & PassphraseFlag;

export const ORGANISATION_FLAG = ['--organisation', "read FILE as an organisation's policy"] as const;

/** A command that needs the key, to enter a change in the ledger or to read what is sealed there. */
export const keyedCommand = (policy: Command, name: string, description: string): Command =>
  policy
    .command(name)
    .description(description)
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG);

const shown = (value: unknown): string => JSON.stringify(value) ?? 'not set';

/** Of a list, only the items that came and went. */
export function sayDifference(difference: Difference): void {
  const { member, before, after } = difference;
  const { removed, added } = changedItems(difference);
  const lines = [...removed.map((item) => `- ${shown(item)}`), ...added.map((item) => `+ ${shown(item)}`)];
  for (const line of lines.length > 0 ? lines : [`${shown(before)} → ${shown(after)}`]) say(`  ${member}: ${line}`);
}

export function sayEdited({ changes, entry }: Edited): void {
  sayOutcome(
    true,
    entry
      ? `The policy is changed from the next call on. Entry ${entry} records it.`
      : 'The policy is valid, and in force.',
  );
  changes.forEach(sayDifference);
}

/** Each pattern is shown as JSON, so that a stranger's file cannot hide text in it or pass it off as a further line. */
export function sayPermissions(permissions: Permission[], allowsHold = true): void {
  for (const [i, permission] of permissions.entries()) {
    const { action, project, reason } = permission;
    const subject = subjectOf(permission);
    const notes = [
      project && `in ${project}`,
      reason && `because ${shown(reason)}`,
      action === 'allow' && !allowsHold && '(not in force)',
    ];
    const words = [action.padEnd(5), subject.padEnd(7), shown(permission[subject]), ...notes].filter(Boolean);
    say(visible(`${String(i + 1).padStart(4)}  ${words.join('  ')}`));
  }
}

/** Whatever else the file holds is shown too, since trusting it trusts all of it. */
export function sayTeamPolicy({ kind: _kind, note: _note, permissions, ...rest }: TeamPolicy, trusted: boolean): void {
  sayPermissions(permissions, trusted);
  for (const [name, value] of Object.entries(rest))
    say(visible(`      ${name}  ${shown(value)}${trusted ? '' : '  (not in force)'}`));
}

export function sayOrganisationPolicy(policy: OrganisationPolicy): void {
  const { note, permissions, mode, keep_details: keep, witnesses = [], mcp_servers: servers } = policy;
  const lines = [
    note && `It says: ${shown(note)}`,
    mode && `The guard is in ${mode} mode, whatever you set.`,
    keep?.least_days &&
      `Calls are recorded, and their details cannot be erased for ${counted(keep.least_days, 'day')}.`,
    keep?.most_days && `Details are erased after ${counted(keep.most_days, 'day')}.`,
    servers && `The MCP servers that may be used are ${['mage', 'swordsman', ...servers].join(', ')}.`,
    witnesses.length > 0 && `Its witnesses are ${witnesses.map(({ name }) => name).join(', ')}.`,
  ];
  for (const line of lines) if (line) say(visible(`  ${line}`));
  sayPermissions(permissions);
}
