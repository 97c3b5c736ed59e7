// The Swordsman's half of `sovereign diff`, `undo` and `redo`. It returns the contents of saved files, so it is an
// owner's command and must never be a tool that an agent can call.
import * as z from 'zod';
import { CodedError } from '../../../shared/errors.ts';
import type { Choice, Chosen, Writes } from '../../../shared/undo.ts';
import type { Gate } from '../../gate/gate.ts';
import { beginUndo, finishUndo, standingUndos } from '../../kinds/changes/undos.ts';
import { chosenCalls, editsOf, editsOfUndo, rootAmong } from '../account/edits.ts';
import { period } from '../account/filter.ts';
import { type Account, withAccount } from '../account/read.ts';
import { operation } from '../operation.ts';
import { type Dialogue, readLine } from './dialogue.ts';

const texts = z.array(z.string()).optional();
const CHOICE: z.ZodType<Choice> = period.extend({
  project: z.string().min(1),
  purpose: z.enum(['diff', 'undo', 'redo']),
  session: z.string().optional(),
  call: z.array(z.int()).optional(),
  paths: texts,
  except: texts,
});

const version = z.object({ mode: z.int(), size: z.int(), content: z.string().optional() }).optional();
const edit = z.object({
  path: z.string(),
  before: version,
  after: version,
  calls: z.array(z.int()),
  movedIn: z.literal(true).optional(),
  confined: z.boolean().optional(),
});
const WRITES: z.ZodType<Writes> = z.object({
  edits: z.array(edit),
  contents: z.record(z.string(), z.string()),
  undone: z.array(z.tuple([z.int(), z.string()])),
});

async function choose(gate: Gate, account: Account, choice: Choice): Promise<Chosen> {
  const { project, purpose } = choice;
  const standing = purpose === 'diff' ? [] : await gate.read((view) => standingUndos(view, account, project));
  const [newest] = standing;
  // Deal with an interrupted undo or redo first: the same command finishes it, and the opposite command reverts it.
  if (newest?.plan && !newest.isFinished) return editsOfUndo(account, project, newest, newest.action === purpose);
  const undos = standing.filter(({ action, of }) => action === 'undo' && of === undefined);
  if (purpose === 'redo') {
    if (undos[0]) return editsOfUndo(account, project, undos[0], false);
    throw new CodedError('no_match', `There is no undo to take back in ${project}.`);
  }
  const calls = chosenCalls(account, choice);
  return editsOf(account, calls, rootAmong(calls, project), choice, undos);
}

/**
 * Answers up to three requests in order. The first is a `Choice`, answered with `Chosen`. The second lists the
 * `Writes`, which are entered in the ledger and answered with the entry's number. The third reports that the writes are
 * done, which is entered too. `request` returns the latest request.
 */
export async function* answerRequests(gate: Gate, request: () => string | undefined): AsyncGenerator<object> {
  const choice = readLine(CHOICE, request());
  const chosen = await withAccount(gate, (account) => choose(gate, account, choice));
  yield chosen;
  if (request() === undefined || choice.purpose === 'diff') return;
  const writes = readLine(WRITES, request());
  const store = { files: gate.keystore.files, key: gate.dataKey() };
  const undoing = { gate, store, root: chosen.root, action: choice.purpose };
  const seq = chosen.finishes ?? (await beginUndo(undoing, writes, chosen.of));
  yield { seq };
  if (request() !== undefined) yield { seq: await finishUndo(undoing, seq) };
}

export const changesDialogue: Dialogue = operation('changes', z.object({}), async (_, { unlocked, tell }) => {
  const gate = await unlocked();
  let request = await tell(undefined);
  for await (const answer of answerRequests(gate, () => request)) request = await tell(answer);
});
