// The Swordsman's half of `sovereign diff`, `undo` and `redo`. It is an owner's command, and never a tool on a socket,
// because it gives out saved files. It asks for a passphrase once, so the two halves talk in lines of JSON.
import fs from 'node:fs';
import readline from 'node:readline';
import { CodedError } from '../../../shared/errors.ts';
import type { Choice, Chosen, Writes } from '../../../shared/undo.ts';
import type { Gate } from '../../gate/gate.ts';
import { beginUndo, finishUndo, standingUndos } from '../../kinds/changes/undos.ts';
import { chosenCalls, editsOf, editsOfUndo, rootAmong } from '../account/edits.ts';
import { type Account, withAccount } from '../account/read.ts';
import { type PassphraseFlag, unlockedGate } from '../open.ts';

async function choose(gate: Gate, account: Account, choice: Choice): Promise<Chosen> {
  const { project, purpose } = choice;
  const standing = purpose === 'diff' ? [] : await gate.read((view) => standingUndos(view, account, project));
  const [newest] = standing;
  // Whatever was asked for, one that was cut short is first finished by the same command, or taken back by the other.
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
 * Answers up to three requests, in order. A `Choice` gets what is `Chosen`. `Writes` are entered in the ledger, and get
 * the entry's number. Any third request says that they have been carried out, which is entered too.
 */
export async function* answerRequests(gate: Gate, requests: AsyncIterator<string>): AsyncGenerator<object> {
  const next = async <T>(): Promise<T | null> => JSON.parse((await requests.next()).value ?? 'null');
  const choice = await next<Choice>();
  if (!choice?.project)
    throw new CodedError('bad_usage', 'Use "sovereign diff", "sovereign undo" or "sovereign redo", which run this.');
  const chosen = await withAccount(gate, (account) => choose(gate, account, choice));
  yield chosen;
  const writes = await next<Writes>();
  if (!writes || choice.purpose === 'diff') return;
  const store = { files: gate.keystore.files, key: gate.dataKey() };
  const undoing = { gate, store, root: chosen.root, action: choice.purpose };
  const seq = chosen.finishes ?? (await beginUndo(undoing, writes, chosen.of));
  yield { seq };
  if (await next()) yield { seq: await finishUndo(undoing, seq) };
}

/** `input` is the descriptor on which the requests come. */
export async function serveChanges(
  options: PassphraseFlag & { input: number },
  print: (lines: string[]) => Promise<unknown>,
): Promise<void> {
  const gate = await unlockedGate(options);
  const input = options.input === 0 ? process.stdin : fs.createReadStream('', { fd: options.input });
  const requests = readline.createInterface({ input })[Symbol.asyncIterator]();
  for await (const answer of answerRequests(gate, requests)) await print([JSON.stringify(answer)]);
}
