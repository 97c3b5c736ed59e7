// policy show and check.
import os from 'node:os';
import type { Command } from 'commander';
import { isTeamPolicy, parseTeamPolicy } from '../../../guard/permissions/team.ts';
import { CodedError } from '../../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../../shared/host/command.ts';
import { readInput } from '../../../shared/host/input.ts';
import { readTeamPolicy } from '../../../shared/host/team-policy.ts';
import { say, sayCaution, sayFields, sayOutcome } from '../../../shared/host/terminal.ts';
import { tryJson } from '../../../shared/json.ts';
import { TEAM_POLICY_FILE } from '../../../shared/team-policy.ts';
import { bytesToText, quoted } from '../../../shared/text.ts';
import { differences, type Policy, parsePolicy } from '../../../swordsman/keystore/policy.ts';
import { evidencePolicy } from '../../../swordsman/kinds/evidence/rules.ts';
import { KINDS } from '../../../swordsman/kinds/registry.ts';
import { describeTeamFile, type TeamFile } from '../../../swordsman/owner/permissions.ts';
import { ownGate } from '../owner.ts';
import { sayPermissions, sayTeamPolicy } from './print.ts';
import { projectAt } from './project.ts';

interface Shown {
  /** False if the project's file cannot be used. */
  ok: boolean;
  file: string;
  policy: Policy;
  team: TeamFile | null;
  error?: string;
  code?: string;
}

function policyAt(folder: string | undefined): Shown {
  const { keystore } = ownGate();
  keystore.identity();
  const shown: Shown = { ok: true, file: keystore.files.policy, policy: keystore.policy(), team: null };
  const project = projectAt(folder);
  const { trusted_files: trusted } = evidencePolicy.of(shown.policy).guard;
  try {
    const text = readTeamPolicy(project);
    return text === undefined ? shown : { ...shown, team: describeTeamFile(text, project, os.homedir(), trusted) };
  } catch (error) {
    if (!(error instanceof CodedError)) throw error;
    return { ...shown, ok: false, error: error.message, code: error.code };
  }
}

const TRUST: Record<TeamFile['trust'], string> = {
  trusted: 'which you trust',
  changed: 'which has changed since you trusted it, and so only tightens',
  untrusted: 'which only tightens, until you run "swordsman policy trust"',
};

function sayPolicy({ file, policy, team, error }: Shown): void {
  const { mode, permissions = [], trusted_files: trusted = [] } = evidencePolicy.of(policy).guard;
  const settings = differences(parsePolicy(KINDS, '{}', file), policy).filter(
    ({ member }) => !['guard.permissions', 'guard.trusted_files'].includes(member),
  );
  say(`Your policy is ${file}.`);
  if (mode === 'audit') sayCaution('The guard is in audit mode, and stops nothing.');
  say('');
  say(
    settings.length > 0
      ? 'Settings that are not at their default (--json has all):'
      : 'Each setting has its default (--json has them).',
  );
  sayFields(Object.fromEntries(settings.map(({ member, after }) => [member, after])));
  say('');
  say(
    permissions.length > 0
      ? 'Permissions:'
      : 'There are no permissions. "swordsman policy allow", "ask" and "deny" add them.',
  );
  sayPermissions(permissions);
  if (trusted.length > 0) say('');
  for (const { project, hash } of trusted)
    say(`You trust the file of ${project} that has the hash ${hash.slice(0, 19)}…`);
  if (team || error) say('');
  if (error) sayOutcome(false, error);
  if (!team) return;
  say(`This project's ${TEAM_POLICY_FILE}, ${TRUST[team.trust]}:`);
  sayTeamPolicy(team.policy, team.trust === 'trusted');
}

/** A policy that is not in force: a team's, or a whole one of an owner's. */
export async function readCandidate(file: string): Promise<{ team: string } | { policy: Policy }> {
  const text = bytesToText(await readInput(file));
  if (!file.endsWith(TEAM_POLICY_FILE) && !isTeamPolicy(tryJson(text)))
    return { policy: parsePolicy(KINDS, text, file) };
  parseTeamPolicy(text);
  return { team: text };
}

/** As the default command, this is also given any name that is no command. */
function show(flags: JsonFlag & { project?: string }, { args: [unknown] }: Command): void {
  if (unknown !== undefined) throw new CodedError('bad_usage', `${quoted(unknown)} is no policy command. Add --help.`);
  report(flags, policyAt(flags.project), sayPolicy);
}

async function check(file: string | undefined, flags: JsonFlag): Promise<void> {
  if (file !== undefined) {
    const kind = 'team' in (await readCandidate(file)) ? 'team' : 'owner';
    return report(flags, { ok: true, kind }, () => sayOutcome(true, `${file} is a valid ${kind}'s policy.`));
  }
  const { ok, error, code, team } = policyAt(undefined);
  const valid = team ? `Your policy and this project's ${TEAM_POLICY_FILE} are valid.` : 'Your policy is valid.';
  report(flags, { ok, error, code }, () => sayOutcome(ok, error ?? valid));
}

export function registerShow(policy: Command): void {
  policy
    .command('show', { isDefault: true })
    .description("show your policy, and this project's")
    .option('--project <DIR>', 'that project, and not this one')
    .option(...JSON_FLAG)
    .allowExcessArguments()
    .action(show);
  policy
    .command('check')
    .description("check a file, or else your policy and this project's")
    .argument('[FILE]', "an owner's or a team's policy; - is standard input")
    .option(...JSON_FLAG)
    .action(check);
}
