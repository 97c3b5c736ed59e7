import type { Command } from 'commander';
import { soleValue } from '../../shared/formats/document.ts';
import { trustFrom } from '../../shared/formats/trust-file.ts';
import type { Standing } from '../../shared/formats/verdict.ts';
import { type DocumentVerdict, verifyDocument } from '../../shared/formats/verify.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { readInputDocument } from '../../shared/host/input.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { say, sayCaution, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { without } from '../../shared/json.ts';
import { quoted, someLines } from '../../shared/text.ts';
import { isCitation, sayCitation, withToday } from './citation.ts';

type Flags = JsonFlag &
  Partial<Record<'signer' | 'keys' | 'kind' | 'audience' | 'nonce' | 'proof' | 'bake' | 'trust' | 'witnesses', string>>;

const CAUTIONS: Record<Exclude<Standing, 'verified' | 'failed'>, (kind: string) => string> = {
  unpinned: (kind) => `The ${kind} verifies under the key that it names, but anyone can make a key.`,
  partial: (kind) => `The ${kind} verifies, but only in part.`,
  unsigned: (kind) => `The hashes of the ${kind} hold, but it is unsigned.`,
};

const NOT_AS_FIELDS = [
  'payload',
  'did',
  'identity',
  'signed',
  'witnessed',
  'proof',
  'finding',
  'question',
  'answer',
  'quotes',
];

function sayVerdict(verdict: DocumentVerdict): void {
  const { ok, standing, why, code, kind, signer, pinned, summary, says, notices, proves, unsigned, ...facts } = verdict;
  if (standing === 'failed') {
    sayOutcome(false, `It does not verify. ${why} [${code}]`);
    sayFields({ 'claimed signer': signer });
    return;
  }
  const name = kind.replaceAll('-', ' ');
  if (standing === 'verified') sayOutcome(true, `The ${name} verifies.`);
  else sayCaution(CAUTIONS[standing](name));
  for (const line of says ?? []) say(`  ${line}`);
  if (isCitation(verdict)) sayCitation(verdict);
  const source = pinned ? 'pinned by you' : 'read from the record; pin it with --signer';
  sayFields({
    signed: summary,
    signer: signer && `${verdict.identity ?? signer} (${source})`,
    'later key': verdict.identity && signer,
    ...without(facts, ...NOT_AS_FIELDS),
    proof: verdict.proof?.summary,
    'not signed': unsigned?.length ? someLines(unsigned.map(quoted)).join(', ') : undefined,
    proves,
  });
  for (const notice of notices ?? []) sayCaution(notice);
}

async function verify(file: string, flags: Flags): Promise<void> {
  const { privateFolders } = readSettings();
  const document = await readInputDocument(file, privateFolders);
  const read = async (named: string | undefined): Promise<unknown> =>
    named === undefined ? undefined : soleValue(await readInputDocument(named, privateFolders), named);
  const trust = trustFrom({ team: await read(flags.trust), witnesses: await read(flags.witnesses) });
  const { keys, ...demands } = flags;
  const verdict = verifyDocument(document, {
    ...demands,
    trust,
    keyHistory: await read(keys),
    proof: await read(flags.proof),
  });
  report(flags, flags.bake === undefined ? verdict : await withToday(verdict, flags.bake), sayVerdict);
}

export function registerVerify(program: Command): void {
  program
    .command('verify')
    .description(
      'check a sealed sigil, citation, record, receipt, card, checkpoint, proof or report, and say what was signed',
    )
    .argument('<FILE>', 'or - for standard input')
    .option('--signer <KEY>', 'insist on this signer: a did:key or public key')
    .option('--keys <FILE>', 'the signer\'s newest key history, from "swordsman keys --json"')
    .option('--trust <FILE>', "insist instead on one of the signers in a team's trust file")
    .option('--witnesses <FILE>', 'insist on the cosignatures that a C2SP witness policy names')
    .option('--kind <KIND>', 'insist on this kind of document, such as evidence-record')
    .option('--audience <TEXT>', 'insist that an attestation was made for this audience')
    .option('--nonce <TEXT>', 'insist that it answers this challenge')
    .option(
      '--proof <FILE>',
      'a ledger proof of this very record or checkpoint; for a report, a checkpoint that you kept',
    )
    .option('--bake <DIR>', "say whether a citation's quotes are still in this bake")
    .option(...JSON_FLAG)
    .action(verify);
}
