import type { Command } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { TRUST_FORMAT } from '../../shared/formats/trust-file.ts';
import { type JsonFlag, PASSPHRASE_FLAG, wholeNumber } from '../../shared/host/command.ts';
import { OUT_FLAG, type OutFlag, saveJson } from '../../shared/host/out.ts';
import { sayJson } from '../../shared/host/terminal.ts';
import { MAX_BYTES, MIB } from '../../shared/limits.ts';
import { whoAndWhere } from '../../swordsman/kinds/heartbeat.ts';
import { ownGate, type PassphraseFlag, unlockedGate } from '../../swordsman/owner/open.ts';
import { endedEntry, trustEntry } from '../../swordsman/owner/trust-entry.ts';

type Flags = JsonFlag & OutFlag & PassphraseFlag & { name?: string; end?: boolean; depth?: number };

const USUAL_DEPTH = 5000;

async function trust(flags: Flags): Promise<void> {
  const gate = ownGate();
  const { user, host } = whoAndWhere(gate.keystore.files);
  const { name = `${user}@${host}`, end, depth, out } = flags;
  if (name === '' || name.length > 200) throw new CodedError('bad_usage', 'Give --name 1 to 200 characters.');
  if (depth && !end) throw new CodedError('bad_usage', '--depth goes only with --end.');
  const signer = end
    ? await endedEntry(await unlockedGate(flags, gate), name, depth ?? USUAL_DEPTH)
    : trustEntry(gate.keystore, name);
  const file = { format: TRUST_FORMAT, signers: [signer] };
  if (JSON.stringify(file, null, 2).length >= MAX_BYTES)
    throw new CodedError('too_large', `No verifier reads a trust file over ${MAX_BYTES / MIB} MiB. Lower --depth.`);
  if (out === undefined) sayJson(file);
  else saveJson(flags, out, file);
}

export function registerTrust(program: Command): void {
  program
    .command('trust')
    .description('print a trust file that names this signer, or that ends it when its owner leaves')
    .option('--name <TEXT>', 'what verdicts call this signer (default: USER@HOST)')
    .option('--end', 'end the signer here: what it has signed so far verifies, and nothing later does')
    .option(
      '--depth <NUMBER>',
      `with --end, keep calls' records, checkpoints and proofs good for this many entries back (default: ${USUAL_DEPTH})`,
      wholeNumber,
    )
    .option(...OUT_FLAG)
    .option(...PASSPHRASE_FLAG)
    .option('--json', 'print JSON, as it does anyway without --out')
    .action(trust);
}
