import type { Command } from 'commander';
import { type JsonFlag, PASSPHRASE_FLAG, wholeNumber } from '../../shared/host/command.ts';
import { OUT_FLAG, type OutFlag, saveJson } from '../../shared/host/out.ts';
import { sayJson } from '../../shared/host/terminal.ts';
import { ownTrustFile, type TrustOptions, USUAL_DEPTH } from '../../swordsman/owner/trust-entry.ts';

async function trust(flags: JsonFlag & OutFlag & TrustOptions): Promise<void> {
  const file = await ownTrustFile(flags);
  if (flags.out === undefined) sayJson(file);
  else saveJson(flags, flags.out, file);
}

export function registerTrust(program: Command): void {
  program
    .command('trust')
    .description("print your key's entry for a team's trust file, the list of the signers that it accepts")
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
