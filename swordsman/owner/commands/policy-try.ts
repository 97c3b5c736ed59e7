// The command that tries another policy on the recorded calls.
import type { Project } from '../../../shared/call.ts';
import { digest } from '../../../shared/crypto.ts';
import { lookAtDisk } from '../../../shared/host/look.ts';
import { worktreesOf } from '../../../shared/host/project.ts';
import { remembered } from '../../../shared/lazy.ts';
import type { Gate } from '../../gate/gate.ts';
import { evidencePolicy } from '../../kinds/evidence/rules.ts';
import { ownHost } from '../open.ts';
import { projectAt } from '../project.ts';
import { type Replay, type Rulebook, replayCalls } from '../replay.ts';
import type { readCandidate } from './policy-show.ts';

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

/** A team's file is tried as trusted, since what it would allow is the thing to know before trusting it. */
function withTeamFile({ guard, projectsAt }: Rulebook, project: string, text: string): Rulebook {
  const tops = worktreesOf(project);
  const isTried = ({ folders }: Project): boolean => folders.some((folder) => tops.includes(folder));
  return {
    guard: { ...guard, trusted_files: [...(guard.trusted_files ?? []), { project, hash: digest(text) }] },
    projectsAt: (folder) =>
      projectsAt(folder).map((found) => (isTried(found) ? { ...found, policies: [text] } : found)),
  };
}

export async function tryPolicy(
  gate: Gate,
  candidate: Awaited<ReturnType<typeof readCandidate>>,
  folder: string | undefined,
  onCall: (replayed: number) => void,
): Promise<Trial> {
  const unread: string[] = [];
  const present = { guard: evidencePolicy.of(gate.keystore.policy()).guard, projectsAt: projectsToday(unread) };
  const tried =
    'team' in candidate
      ? withTeamFile(present, projectAt(folder).repository, candidate.team)
      : { ...present, guard: evidencePolicy.of(candidate.policy).guard };
  return { ...(await replayCalls(gate, ownHost().settings, present, tried, onCall)), unread };
}
