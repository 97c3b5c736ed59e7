// Asks the Swordsman to sign an attestation of each commit, and stores it in that commit's git note.
import type { Draft, Drafted, Opening, Signed } from '../../shared/commits.ts';
import { commitOf, findingsIn } from '../../shared/formats/commits/statement.ts';
import { sameJson } from '../../shared/json.ts';
import type { Access } from '../changes/owner.ts';
import { addToNotes, oldestFirst, openLine, readNotes } from './notes.ts';
import { foldersOf, withSwordsman } from './swordsman.ts';

export interface Attested extends Draft {
  /** It is `current` if its note already says the same, and `unsigned` after a dry run. */
  state: 'signed' | 'current' | 'unsigned';
  /** Its entry in the ledger, if it was signed now. */
  seq?: number | undefined;
}

/** Whether the draft says the same as the newest attestation that the signer's present key made of this commit. */
function isCurrent(lines: string[], signer: string, { commit, findings }: Draft): boolean {
  const own = lines
    .flatMap((line) => openLine(line, { signer })?.statement ?? [])
    .filter((statement) => commitOf(statement) === commit && statement.predicate.signer === signer);
  const newest = own.sort(oldestFirst).at(-1);
  return newest !== undefined && sameJson(findingsIn(newest), findings);
}

export async function attest(
  top: string,
  commits: string[],
  options: Access & { dryRun?: boolean },
): Promise<{ signer: string; commits: Attested[] }> {
  return withSwordsman(top, options, async (ask) => {
    const opening: Opening = { folders: foldersOf(top), attest: commits };
    const [{ signer, drafts }, notes] = await Promise.all([ask<Drafted>(opening), readNotes(top, commits)]);
    const due = drafts.filter((draft) => !isCurrent(notes.get(draft.commit) ?? [], signer, draft));
    const { signed } = await ask<Signed>({ sign: options.dryRun ? [] : due.map(({ commit }) => commit) });
    await addToNotes(top, new Map(signed.map(({ commit, envelope }) => [commit, [JSON.stringify(envelope)]])));
    const attested = drafts.map((draft): Attested => {
      const seq = signed.find(({ commit }) => commit === draft.commit)?.seq;
      return { ...draft, state: seq ? 'signed' : due.includes(draft) ? 'unsigned' : 'current', seq };
    });
    return { signer, commits: attested };
  });
}
