// verify, checkpoint, prove and repair.
import type { Command } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import {
  CHECKPOINT_FLAG,
  JSON_FLAG,
  type JsonFlag,
  PASSPHRASE_FLAG,
  report,
  wholeNumber,
} from '../../shared/host/command.ts';
import { OUT_FLAG, type OutFlag, saveJson, saveText } from '../../shared/host/out.ts';
import { say, sayFields, sayJson, sayOutcome } from '../../shared/host/terminal.ts';
import { countedEntries } from '../../shared/text.ts';
import {
  checkpointIn,
  checkpointOwnLedger,
  proveOwnLedger,
  proveToFile,
  repairOwnLedger,
  verifyOwnLedger,
} from '../../swordsman/owner/commands/ledger.ts';
import type { PassphraseFlag } from '../../swordsman/owner/open.ts';
import type { LedgerVerdict } from '../../swordsman/owner/verify.ts';
import { whileShowing } from './print.ts';

type Flags = JsonFlag & PassphraseFlag;

function sayVerdict(verdict: LedgerVerdict): void {
  const { ok, why, code, signer, root, checkpointSize, tornBytes, setAside } = verdict;
  sayOutcome(ok, why ?? `The ledger verifies: ${countedEntries(verdict.entries)}.`);
  const compared = checkpointSize === undefined ? undefined : `extends the one of ${countedEntries(checkpointSize)}`;
  sayFields({
    signer,
    root: ok ? root : null,
    checkpoint: ok ? (compared ?? 'none given, so a restored backup would not show') : null,
    'torn line': tornBytes ? `${tornBytes} bytes at the end, which the next signing sets aside` : null,
    'set aside': setAside.join(', ') || null,
  });
  if (code === 'ledger_damaged')
    say('Put back a good copy of ledger.jsonl, or run "sovereign ledger repair". It deletes nothing.');
  if (code === 'not_consistent')
    say(
      verdict.signingStopped
        ? 'Find the later copy of the keystore. Signing from this one would fork your history, so it is stopped.'
        : 'Signing goes on. "sovereign ledger log --kind repair" shows the repair. Take a new checkpoint.',
    );
}

async function verify(flags: JsonFlag & { checkpoint?: string }): Promise<void> {
  const checkpoint = await checkpointIn(flags.checkpoint);
  report(flags, await whileShowing((onProgress) => verifyOwnLedger({ checkpoint }, { onProgress })), sayVerdict);
}

async function checkpoint(flags: Flags & OutFlag): Promise<void> {
  const signed = await checkpointOwnLedger({}, flags);
  if (flags.out !== undefined) return saveText(flags, flags.out, signed.checkpoint);
  report(flags, signed, () => process.stdout.write(signed.checkpoint));
}

async function writeProof(seq: number | undefined, out: string, flags: Flags): Promise<void> {
  if (seq === undefined)
    throw new CodedError('bad_usage', 'A .tlog-proof is of one entry. With --since, name a .json file.');
  const written = await proveToFile(seq, out, flags);
  report(flags, { ok: true, ...written }, ({ file, cosigned }) => {
    sayOutcome(true, `Wrote ${file}`);
    if (!cosigned) say('No witness has cosigned that entry yet. "sovereign witness push" asks them.');
  });
}

async function prove(seq: number | undefined, flags: Flags & { since?: string; out?: string }): Promise<void> {
  if ((seq === undefined) === (flags.since === undefined)) {
    throw new CodedError('bad_usage', 'Give an entry\'s number ("sovereign ledger log" shows them), or --since FILE.');
  }
  if (flags.out !== undefined && /\.tlog-proof$/i.test(flags.out)) return writeProof(seq, flags.out, flags);
  const proof = await proveOwnLedger({ seq, since: await checkpointIn(flags.since) }, flags);
  if (flags.out === undefined) sayJson(proof);
  else saveJson(flags, flags.out, proof);
}

async function repair(flags: Flags): Promise<void> {
  const { repair: done, ledgerHead, oldLedger } = await repairOwnLedger(flags);
  report(flags, { ok: true, repair: done, ledgerHead }, () => {
    if (!done) return sayOutcome(true, 'The ledger is sound, and was left as it is.');
    sayOutcome(true, 'The ledger is repaired, and records that you repaired it.');
    sayFields({
      fault: done.fault,
      kept: countedEntries(done.kept),
      'entered again': countedEntries(done.reentered),
      'lines left out': done.dropped,
      'as it was': oldLedger,
      'head key': ledgerHead,
    });
    // The damage may have taken every City Key, so this is said whenever a line was lost.
    if (ledgerHead || done.dropped > 0)
      say('If you sign walks, and hold a City Key that the ledger has lost, run "sovereign city adopt KEY".');
    say('If you keep checkpoints, take a new one with "sovereign ledger checkpoint" or "sovereign witness push".');
  });
}

export function registerLedger(program: Command): void {
  program
    .command('verify')
    .description('check every entry of the ledger, and name the first bad one')
    .option(...CHECKPOINT_FLAG)
    .option(...JSON_FLAG)
    .action(verify);
  program
    .command('checkpoint')
    .description('print a signed checkpoint of the ledger, to keep somewhere else')
    .option(...OUT_FLAG)
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(checkpoint);
  program
    .command('prove')
    .description('print a proof that one entry is in the ledger, or that the ledger has only grown')
    .argument('[NUMBER]', 'the entry to prove', wholeNumber)
    .option('--since <FILE>', 'prove instead that the ledger extends this checkpoint')
    .option(
      '--out <FILE>',
      "write it to this new file: as JSON, or with the witnesses' cosignatures if it ends in .tlog-proof",
    )
    .option(...PASSPHRASE_FLAG)
    .option('--json', 'print JSON, as it does anyway without --out')
    .action(prove);
  program
    .command('repair')
    .description('carry on from a damaged, missing or rolled-back ledger, deleting nothing')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(repair);
}
