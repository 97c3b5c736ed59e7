// policy show and check.
import type { Command } from 'commander';
import { CodedError } from '../../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../../shared/host/command.ts';
import { ORGANISATION_POLICY } from '../../../shared/host/system.ts';
import { say, sayCaution, sayFields, sayOutcome } from '../../../shared/host/terminal.ts';
import { TEAM_POLICY_FILE } from '../../../shared/team-policy.ts';
import { quoted } from '../../../shared/text.ts';
import {
  type CandidateFlags,
  cautionsFor,
  checkCandidate,
  type PolicyInForce,
  policyAt,
  policyOverview,
} from '../../../swordsman/owner/commands/policy-show.ts';
import type { TeamFile } from '../../../swordsman/owner/permissions.ts';
import { ORGANISATION_FLAG, sayOrganisationPolicy, sayPermissions, sayTeamPolicy } from './print.ts';

const TRUST: Record<TeamFile['trust'], string> = {
  trusted: 'which you trust',
  changed: 'which has changed since you trusted it, and so only tightens',
  untrusted: 'which only tightens, until you run "sovereign policy trust"',
};

function sayPolicy(inForce: PolicyInForce): void {
  const { file, team, error } = inForce;
  const { guard, settings, organisation } = policyOverview(inForce);
  const { mode, permissions = [], trusted_files: trusted = [] } = guard;
  say(`Your policy is ${file}.`);
  const stops = guard.organisation ? "only what your organisation's rules stop" : 'nothing';
  if (mode === 'audit') sayCaution(`The guard is in audit mode, and stops ${stops}.`);
  if (organisation) {
    say('');
    say(`Your organisation's policy is ${ORGANISATION_POLICY}. It holds in every project, and comes before your own:`);
    sayOrganisationPolicy(organisation);
  }
  say('');
  say(
    Object.keys(settings).length > 0
      ? 'Settings that are not at their default (--json has all):'
      : 'Each setting has its default (--json has them).',
  );
  sayFields(settings);
  say('');
  say(
    permissions.length > 0
      ? 'Permissions:'
      : `There are no permissions${organisation ? ' of your own' : ''}. "sovereign policy allow", "ask" and "deny" add them.`,
  );
  sayPermissions(permissions);
  cautionsFor(inForce).forEach(sayCaution);
  if (trusted.length > 0) say('');
  for (const { project, hash } of trusted)
    say(`You trust the file of ${project} that has the hash ${hash.slice(0, 19)}…`);
  if (team || error) say('');
  if (error) sayOutcome(false, error);
  if (!team) return;
  say(`This project's ${TEAM_POLICY_FILE}, ${TRUST[team.trust]}:`);
  sayTeamPolicy(team.policy, team.trust === 'trusted');
}

/** As the default command, this is also given any name that is no command. */
async function show(flags: JsonFlag & { project?: string }, { args: [unknown] }: Command): Promise<void> {
  if (unknown !== undefined) throw new CodedError('bad_usage', `${quoted(unknown)} is no policy command. Add --help.`);
  report(flags, await policyAt(flags.project), sayPolicy);
}

async function check(file: string | undefined, flags: JsonFlag & CandidateFlags): Promise<void> {
  if (file !== undefined) {
    const kind = await checkCandidate(file, flags);
    return report(flags, { ok: true, kind }, () => sayOutcome(true, `${file} is a valid ${kind}'s policy.`));
  }
  const inForce = await policyAt();
  const { ok, error, code, team } = inForce;
  const valid = team ? `Your policy and this project's ${TEAM_POLICY_FILE} are valid.` : 'Your policy is valid.';
  report(flags, { ok, error, code, cautions: cautionsFor(inForce) }, ({ cautions }) => {
    sayOutcome(ok, error ?? valid);
    cautions.forEach(sayCaution);
  });
}

export function registerShow(policy: Command): void {
  policy
    .command('show', { isDefault: true })
    .description("show your policy, your organisation's and this project's")
    .option('--project <DIR>', 'that project, and not this one')
    .option(...JSON_FLAG)
    .allowExcessArguments()
    .action(show);
  policy
    .command('check')
    .description("check a file, or else your policy and this project's")
    .argument('[FILE]', "an owner's, a team's or an organisation's policy; - is standard input")
    .option(...ORGANISATION_FLAG)
    .option(...JSON_FLAG)
    .action(check);
}
