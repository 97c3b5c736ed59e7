// The command that tries another policy on the recorded calls.
import type { Project } from '../../../shared/call.ts';
import { digest } from '../../../shared/crypto.ts';
import { lookAtDisk } from '../../../shared/host/look.ts';
import { worktreesOf } from '../../../shared/host/project.ts';
import { remembered } from '../../../shared/lazy.ts';
import { counted } from '../../../shared/text.ts';
import { evidencePolicy } from '../../kinds/evidence/rules.ts';
import { ownHost, type PassphraseFlag } from '../open.ts';
import { projectAt } from '../project.ts';
import { type Replay, type Rulebook, startReplay } from '../replay.ts';
import { readCalls } from './account.ts';
import { type readCandidate, readPolicy } from './policy-show.ts';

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
  candidate: Awaited<ReturnType<typeof readCandidate>>,
  { project: folder, passphraseFile }: PassphraseFlag & { project?: string },
  progress: (line: string) => void,
): Promise<Trial> {
  const unread: string[] = [];
  const present = { guard: evidencePolicy.of((await readPolicy({})).policy).guard, projectsAt: projectsToday(unread) };
  const tried =
    'team' in candidate
      ? withTeamFile(present, projectAt(folder).repository, candidate.team)
      : { ...present, guard: evidencePolicy.of(candidate.policy).guard };
  const replay = startReplay(ownHost().settings, present, tried);
  // The calls are judged here, and not where the keystore is, because only here can the projects' files be read.
  await readCalls({ passphraseFile }, async (steps) => {
    progress('Judging the recorded calls again');
    for (const step of steps) if (step.type === 'call') await replay.add(step);
    progress(`Judged ${counted(replay.counts.replayed, 'call')} again`);
  });
  return { ...replay.total(), unread };
}
