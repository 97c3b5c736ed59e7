// The command that tries another policy on the recorded calls.
import type { Project } from '../../../shared/call.ts';
import { digest } from '../../../shared/crypto.ts';
import { lookAtDisk } from '../../../shared/host/look.ts';
import { worktreesOf } from '../../../shared/host/project.ts';
import { remembered } from '../../../shared/lazy.ts';
import { counted } from '../../../shared/text.ts';
import { ownPolicy, type Policy } from '../../keystore/policy.ts';
import { evidencePolicy } from '../../kinds/evidence/rules.ts';
import { organisationIn, underOrganisation } from '../../kinds/organisation.ts';
import { ownHost, type PassphraseFlag } from '../open.ts';
import { projectAt } from '../project.ts';
import { type Replay, type Rulebook, startReplay } from '../replay.ts';
import { readCalls } from './account.ts';
import { type Candidate, readPolicy } from './policy-show.ts';

/** `unread` names the projects whose file could not be read, and was left out on both sides. */
export type Trial = Replay & { unread: string[] };

/** Each project as it is today. */
const projectsToday = (unread: string[]): Rulebook['projectsAt'] =>
  remembered((folder: string): Project[] => {
    try {
      return lookAtDisk()({ projects: [folder] }).projects;
    } catch {
      unread.push(folder);
      return lookAtDisk({ readsPolicies: false })({ projects: [folder] }).projects;
    }
  });

/**
 * Tries a team's file as if it were trusted, because the owner wants to know what it would allow before trusting it.
 */
function withTeamFile({ guard, projectsAt }: Rulebook, project: string, text: string): Rulebook {
  const tops = worktreesOf(project);
  const isTried = ({ folders }: Project): boolean => folders.some((folder) => tops.includes(folder));
  return {
    guard: { ...guard, trusted_files: [...(guard.trusted_files ?? []), { project, hash: digest(text) }] },
    projectsAt: (folder) =>
      projectsAt(folder).map((found) => (isTried(found) ? { ...found, policies: [text] } : found)),
  };
}

/** Combines a candidate with the other half of the policy in force: the organisation's, or the person's own. */
const withCandidate = (present: Policy, candidate: Exclude<Candidate, { team: string }>): Policy =>
  'policy' in candidate
    ? underOrganisation(candidate.policy, organisationIn(present))
    : underOrganisation(ownPolicy(present), candidate.organisation);

export async function tryPolicy(
  candidate: Candidate,
  { project: folder, passphraseFile }: PassphraseFlag & { project?: string },
  progress: (line: string) => void,
): Promise<Trial> {
  const unread: string[] = [];
  const { policy } = await readPolicy({});
  const present = { guard: evidencePolicy.of(policy).guard, projectsAt: projectsToday(unread) };
  const tried =
    'team' in candidate
      ? withTeamFile(present, projectAt(folder).repository, candidate.team)
      : { ...present, guard: evidencePolicy.of(withCandidate(policy, candidate)).guard };
  const replay = startReplay(ownHost().settings, present, tried);
  // The calls are judged here, and not where the keystore is, because only here can the projects' files be read.
  await readCalls({ passphraseFile }, async (steps) => {
    progress('Judging the recorded calls again');
    for (const step of steps) if (step.type === 'call') await replay.add(step);
    progress(`Judged ${counted(replay.counts.replayed, 'call')} again`);
  });
  return { ...replay.total(), unread };
}
