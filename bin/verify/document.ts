// The flags and the printing of `verify FILE`, which `mage` and `sovereign` both offer.
import type { Command } from 'commander';
import { isCitation, withToday } from '../../bake/check-citation.ts';
import { labelOf } from '../../shared/formats/labels.ts';
import { leadOf, signedAt } from '../../shared/formats/lead.ts';
import { whyOtherSigner } from '../../shared/formats/pin.ts';
import type { Standing } from '../../shared/formats/verdict.ts';
import type { DocumentVerdict } from '../../shared/formats/verify.ts';
import { type JsonFlag, report } from '../../shared/host/command.ts';
import { say, sayCaution, sayFields, sayOutcome, styled } from '../../shared/host/terminal.ts';
import { isPartialSession, type VerifyOptions, verifyFile } from '../../shared/host/verify-file.ts';
import { type JsonObject, without } from '../../shared/json.ts';
import { didFrom } from '../../shared/signer.ts';
import { quoted, someLines } from '../../shared/text.ts';
import { msToIso } from '../../shared/time.ts';
import { sayCitation } from './citation.ts';
import { sayStopped, sessionFields } from './report.ts';

export type DocumentFlags = JsonFlag & VerifyOptions & { bake?: string; acceptPartial?: boolean };

const CAUTIONS: Record<Exclude<Standing, 'verified' | 'failed'>, (kind: string) => string> = {
  unpinned: (kind) => `The ${kind} verifies under the key that it names, but anyone can make a key.`,
  partial: (kind) => `The ${kind} verifies, but only in part.`,
  unsigned: (kind) => `The hashes of the ${kind} hold, but it is unsigned.`,
};

/** The members of a verdict that are printed in another way, or that a good verdict already implies. */
const NOT_AS_FIELDS = [
  'hashesOk',
  'signatureOk',
  'keyMatches',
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
  'at',
  'whole',
];

/** The verdict's other members, under plain labels, with yes and no for true and false. */
function labelled(facts: JsonObject): JsonObject {
  const inWords = (value: unknown): unknown => (typeof value === 'boolean' ? (value ? 'yes' : 'no') : value);
  return Object.fromEntries(Object.entries(facts).map(([name, value]) => [labelOf(name), inWords(value)]));
}

function sayFailure({ why, code, signer }: DocumentVerdict, pin: string | undefined): void {
  sayOutcome(false, `It does not verify. ${why} [${code}]`);
  const isOther = code === 'wrong_signer' && pin !== undefined && signer !== null;
  sayFields({ 'you pinned': isOther ? pin : undefined, 'claimed signer': signer });
  if (isOther) say(whyOtherSigner(pin, signer, 'give it with --keys'));
}

/** A record leads with what happened, and then gets no tick, which would look like approval of that. */
function sayHeading(verdict: DocumentVerdict, standing: Exclude<Standing, 'failed'>): void {
  const [lead, name] = [leadOf(verdict), verdict.kind.replaceAll('-', ' ')];
  if (lead) console.log(styled(lead.tone === 'stopped' ? 'red' : 'bold', `${lead.headline}.`));
  for (const line of lead?.lines ?? []) say(`  ${line}`);
  if (standing !== 'verified') sayCaution(CAUTIONS[standing](name));
  else if (lead) say(`The signer that you pinned signed this ${name}.`);
  else sayOutcome(true, `The ${name} verifies.`);
}

function sayVerdict(verdict: DocumentVerdict, flags: DocumentFlags): void {
  const { ok, standing, why, code, kind, signer, pinned, summary, says, notices, proves, unsigned, ...facts } = verdict;
  if (standing === 'failed') {
    sayFailure(verdict, flags.signer);
    return;
  }
  sayHeading(verdict, standing);
  for (const line of says ?? []) say(`  ${line}`);
  if (isCitation(verdict)) sayCitation(verdict);
  const source = flags.signer
    ? 'pinned by you'
    : pinned
      ? 'trusted by you'
      : 'read from the record; pin it with --signer';
  // A signer goes by their first key, unless the reader pinned the later one.
  const byFirstKey = didFrom(flags.signer ?? '') !== signer;
  const time = signedAt(verdict);
  sayFields({
    signed: summary,
    'signed at': time && `${msToIso(time)}, by the signer's clock`,
    signer: signer && `${(byFirstKey && verdict.identity) || signer} (${source})`,
    [byFirstKey ? 'later key' : 'first key']: verdict.identity && (byFirstKey ? signer : verdict.identity),
    ...labelled(without(facts, ...NOT_AS_FIELDS)),
    ...sessionFields(verdict),
    proof: verdict.proof?.summary,
    'not signed': unsigned?.length ? someLines(unsigned.map(quoted)).join(', ') : undefined,
    proves,
  });
  sayStopped(verdict);
  for (const notice of notices ?? []) sayCaution(notice);
  if (isPartialSession(verdict) && !flags.acceptPartial) {
    sayOutcome(false, 'This is not the whole session. If part of it is enough for you, add --accept-partial.');
  }
}

export async function verifyDocumentFile(file: string, flags: DocumentFlags): Promise<void> {
  const checked = await verifyFile(file, flags);
  const verdict = flags.bake === undefined ? checked : withToday(checked, flags.bake);
  report(flags, verdict, () => sayVerdict(verdict, flags));
  if (isPartialSession(verdict) && !flags.acceptPartial) process.exitCode = 1;
}

/** The flags that say whose signature to accept. */
export function withSignerFlags(command: Command): Command {
  return command
    .option('--signer <KEY>', 'insist on this signer: a did:key or public key')
    .option('--keys <FILE>', 'the signer\'s newest key history, from "sovereign key history --json"')
    .option('--trust <FILE>', "insist instead on one of the signers in a team's trust file");
}

export function withDocumentFlags(command: Command): Command {
  return command
    .option('--witnesses <FILE>', 'insist on the cosignatures that a C2SP witness policy names')
    .option('--kind <KIND>', 'insist on this kind of document, such as evidence-record')
    .option('--audience <TEXT>', 'insist that an attestation was made for this audience')
    .option('--nonce <TEXT>', 'insist that it answers this challenge')
    .option(
      '--proof <FILE>',
      'a ledger proof of this very record or checkpoint; for a report, a checkpoint that you kept',
    )
    .option('--bake <DIR>', "say whether a citation's quotes are still in this bake")
    .option('--accept-partial', "exit 0 for a session's page that leaves calls out");
}
