// The Swordsman's half of `sovereign blame` and `attest`. Its answers reveal prompts and saved files, so it is an
// owner's command and must never be a tool that an agent can call. shared/commits.ts declares the messages between the
// halves.
import * as z from 'zod';
import { type Blamed, type Drafted, MOST_COMMITS, type Signed } from '../../../shared/commits.ts';
import { isObjectId } from '../../../shared/formats/commits/object-id.ts';
import type { Gate } from '../../gate/gate.ts';
import { draftCommits, signDraft } from '../../kinds/attest/attest.ts';
import { changesIn, namesOf, promptsOf } from '../../kinds/attest/records.ts';
import { type Deriver, startDeriver } from '../../kinds/attest/thread.ts';
import { readPacked } from '../../kinds/changes/store.ts';
import { operation } from '../operation.ts';
import { type Dialogue, type Exchange, readLine } from './dialogue.ts';

const folders = z.array(z.string().max(4096)).min(1).max(1000);
const commits = z.array(z.string().refine(isObjectId)).max(MOST_COMMITS);
const blaming = z.strictObject({ folders, blame: z.strictObject({ path: z.string(), content: z.string() }) });
const OPENING = z.union([blaming, z.strictObject({ folders, attest: commits })]);
const OBJECTS = z.strictObject({ objects: z.array(z.tuple([z.string(), z.string()]).nullable()) });
const ABSENT = z.strictObject({ absent: z.array(z.string()) });
const CHOICE = z.strictObject({ sign: commits });

async function blame(gate: Gate, deriver: Deriver, { folders, blame }: z.output<typeof blaming>): Promise<Blamed> {
  const changes = await gate.peek((view) => changesIn(view, folders));
  const authors = await deriver.run('blame', { changes, ...blame });
  const known = [...new Set(authors)].filter((author) => author !== null);
  return gate.peek((view) => ({ authors, names: namesOf(view, known), prompts: promptsOf(view, known) }));
}

export async function answerCommits(gate: Gate, exchange: Exchange): Promise<void> {
  const store = { files: gate.keystore.files, key: gate.dataKey() };
  const deriver = startDeriver({
    contents: async (list) => list.map(({ session, name = '' }) => readPacked(store, session, name)),
    objects: async (objects) => readLine(OBJECTS, await exchange({ objects })).objects,
    absent: async (absent) => readLine(ABSENT, await exchange({ absent })).absent,
  });
  try {
    const opening = readLine(OPENING, await exchange());
    if ('blame' in opening) return void (await exchange(await blame(gate, deriver, opening)));
    const drafts = await draftCommits(gate, deriver, opening.folders, opening.attest);
    const choice = await exchange({ signer: gate.keystore.identity().did, drafts } satisfies Drafted);
    if (choice === undefined) return;
    const chosen = new Set(readLine(CHOICE, choice).sign);
    const signed: Signed['signed'] = [];
    // Each commit is signed in its own transaction, so that an agent's call never waits for more than one.
    for (const draft of drafts)
      if (chosen.has(draft.commit)) signed.push(await gate.transactAsOwner((tx) => signDraft(tx, draft)));
    await exchange({ signed });
  } finally {
    deriver.stop();
  }
}

export const commitsDialogue: Dialogue = operation('commits', z.object({}), async (_, { unlocked, tell }) =>
  answerCommits(await unlocked(), tell),
);
