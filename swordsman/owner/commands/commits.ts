// The Swordsman's half of `sovereign blame` and `attest`. It is an owner's command, and never a tool on a socket, because
// its answers tell of prompts and of saved files. The two halves talk in lines of JSON, which shared/commits.ts declares.
import fs from 'node:fs';
import readline from 'node:readline';
import * as z from 'zod';
import { type Blamed, type Drafted, MOST_COMMITS, type Question, type Signed } from '../../../shared/commits.ts';
import { CodedError } from '../../../shared/errors.ts';
import { isObjectId } from '../../../shared/formats/commits/object-id.ts';
import { tryJson } from '../../../shared/json.ts';
import type { Gate } from '../../gate/gate.ts';
import { draftCommits, signDraft } from '../../kinds/attest/attest.ts';
import { changesIn, namesOf, promptsOf } from '../../kinds/attest/records.ts';
import { type Deriver, startDeriver } from '../../kinds/attest/thread.ts';
import { readPacked } from '../../kinds/changes/store.ts';
import { type PassphraseFlag, unlockedGate } from '../open.ts';

const folders = z.array(z.string().max(4096)).min(1).max(1000);
const commits = z.array(z.string().refine(isObjectId)).max(MOST_COMMITS);
const blaming = z.strictObject({ folders, blame: z.strictObject({ path: z.string(), content: z.string() }) });
const OPENING = z.union([blaming, z.strictObject({ folders, attest: commits })]);
const OBJECTS = z.strictObject({ objects: z.array(z.tuple([z.string(), z.string()]).nullable()) });
const ABSENT = z.strictObject({ absent: z.array(z.string()) });
const CHOICE = z.strictObject({ sign: commits });

/** Says something to `sovereign`, and returns its next line. That is undefined once it has gone. */
export type Exchange = (said?: Question | Blamed | Drafted | Signed) => Promise<string | undefined>;

function read<Shape>(shape: z.ZodType<Shape>, line: string | undefined): Shape {
  const { data } = shape.safeParse(tryJson(line ?? ''));
  if (data) return data;
  throw new CodedError(
    'bad_usage',
    'Use "sovereign blame" or "sovereign attest", of the same release, which run this.',
  );
}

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
    objects: async (objects) => read(OBJECTS, await exchange({ objects })).objects,
    absent: async (absent) => read(ABSENT, await exchange({ absent })).absent,
  });
  try {
    const opening = read(OPENING, await exchange());
    if ('blame' in opening) return void (await exchange(await blame(gate, deriver, opening)));
    const drafts = await draftCommits(gate, deriver, opening.folders, opening.attest);
    const choice = await exchange({ signer: gate.keystore.identity().did, drafts });
    if (choice === undefined) return;
    const chosen = new Set(read(CHOICE, choice).sign);
    const signed: Signed['signed'] = [];
    // Each has a transaction of its own, so that an agent's call waits for one at most.
    for (const draft of drafts)
      if (chosen.has(draft.commit)) signed.push(await gate.transactAsOwner((tx) => signDraft(tx, draft)));
    await exchange({ signed });
  } finally {
    deriver.stop();
  }
}

/** `input` is the descriptor on which the requests come. */
export async function serveCommits(
  options: PassphraseFlag & { input: number },
  print: (lines: string[]) => Promise<unknown>,
): Promise<void> {
  const gate = await unlockedGate(options);
  const input = options.input === 0 ? process.stdin : fs.createReadStream('', { fd: options.input });
  const lines = readline.createInterface({ input })[Symbol.asyncIterator]();
  // Questions may overlap. They are answered in order, so each takes its place in the queue as it is printed.
  await answerCommits(gate, async (said) => {
    const [, next] = await Promise.all([said && print([JSON.stringify(said)]), lines.next()]);
    return next.value;
  });
}
