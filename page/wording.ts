// The words of the banner: a headline for each standing, and the remarks that qualify it.
import type { FailureCode } from '../shared/formats/format.ts';
import { wordsOf } from '../shared/formats/labels.ts';
import { type Lead, leadOf, signedAt } from '../shared/formats/lead.ts';
import { UNKNOWN_KEY } from '../shared/formats/ledger/checkpoint.ts';
import { extensionInWords } from '../shared/formats/ledger/report.ts';
import { witnessedInWords } from '../shared/formats/ledger/witness-policy.ts';
import { differences, whyOtherSigner } from '../shared/formats/pin.ts';
import type { Standing } from '../shared/formats/verdict.ts';
import { didFrom } from '../shared/signer.ts';
import { quoted, someLines } from '../shared/text.ts';
import type { Applied } from './companions.ts';
import type { Finding } from './inspect.ts';

export interface KeyLine {
  label: string;
  did: string;
  /** The characters to point out. */
  marked?: number[];
}

export interface Banner {
  /**
   * `unchecked` means that the check could not be done as the reader asked, so the document is neither good nor forged.
   */
  standing: Standing | 'unchecked';
  headline: string;
  detail: string;
  /** What the record says happened. It goes above the headline. */
  lead?: Lead | undefined;
  /** Present if the document tells of something that a green tick would seem to approve. */
  tone?: Lead['tone'] | undefined;
  remarks?: string[];
  signedAt?: number | undefined;
  keys?: KeyLine[];
}

/** For a document that names a signer. */
const FAILURES: Partial<Record<FailureCode, string>> = {
  changed: 'Changed after signing',
  bad_signature: 'Changed after signing',
  signer_ended: 'Not from before its signer left',
  stolen_key: 'Signed with a stolen key',
  report_older: 'Older than your checkpoint',
};

type Wording = [headline: string, detail: string];

/** Whether the document is good under a key that is not the pinned one. */
const isOtherSigner = ({ verdict: { code, signer }, pin }: Finding): boolean =>
  code === 'wrong_signer' && signer !== null && pin !== undefined && didFrom(pin) !== signer;

function failureOf(finding: Finding): Wording {
  const { code, why = '', signer, proof } = finding.verdict;
  if (isOtherSigner(finding)) {
    return ['Does not verify', `${why} ${whyOtherSigner(finding.pin ?? '', signer ?? '', 'drop it on this page')}`];
  }
  const cause = proof?.code ?? code;
  // A real checkpoint under an unknown later key also has a bad signature, so do not call it changed.
  return [(signer && cause && why !== UNKNOWN_KEY && FAILURES[cause]) || 'Does not verify', why];
}

function wordingOf(finding: Finding): Wording {
  const { standing, kind } = finding.verdict;
  const what = finding.isPicture ? 'the key inside this picture' : `this ${wordsOf(kind)}`;
  const signed = `${finding.pin ? 'The signer that you pinned' : 'A signer that you trust'} signed ${what}`;
  const isSession = kind === 'session-report';
  switch (standing) {
    case 'verified':
      if (isSession) return ['Verified record', `${signed}. That is no approval of what the agent did.`];
      return [finding.isPicture ? 'Verified, but not the picture' : 'Verified', `${signed}.`];
    case 'partial':
      if (isSession) return ['Partial record', `${signed}, but it may not be the whole session.`];
      return ['It verifies, but…', `${signed}, with the limits below.`];
    case 'unpinned':
      return [
        'Signer not confirmed',
        `This ${wordsOf(kind)} agrees with the key named inside it, but anyone can make a key. Pin the signer that you expect.`,
      ];
    case 'unsigned':
      return ['Unsigned', `The hashes of this ${wordsOf(kind)} hold, but anyone could have made it.`];
    case 'failed':
      return failureOf(finding);
  }
}

function appliedRemark({ name, role, keys }: Applied, { ok, signer, proof, sinceSize }: Finding['verdict']): string {
  if (keys && signer && !keys.includes(signer)) {
    return `The key history in ${name} was applied, but it does not hold the key that this document names.`;
  }
  const applied = `The ${role} in ${name} was applied to this document.`;
  if (role !== 'proof' || !ok) return applied;
  const keptSize = (proof as { sinceSize?: number } | undefined)?.sinceSize ?? (proof ? undefined : sinceSize);
  if (typeof keptSize === 'number') return `${applied} ${extensionInWords(keptSize)}`;
  return proof ? `${applied} It holds, and ties the document to the signer's ledger.` : applied;
}

function remarksOn({ verdict, applied, unusable, failsAlone, goodStart = [] }: Finding): string[] {
  const { standing, pinned, witnessed, notices = [], unsigned = [] } = verdict;
  const names = someLines(unsigned.map((name) => quoted(name))).join(', ');
  const whose = pinned ? 'a signer that you trust' : 'the key that it names, which you have not pinned';
  return [
    ...applied.map((file) => appliedRemark(file, verdict)),
    failsAlone &&
      `It passes only with what you added, so be sure that this came from the signer. Alone, it fails: ${failsAlone}`,
    ...unusable.map(({ why }) => why),
    witnessed && witnessedInWords(witnessed),
    ...notices,
    standing !== 'unsigned' && names && `Not signed, so anyone could have added or changed them: ${names}.`,
    goodStart.length > 0 && `What is listed below was signed by ${whose}.`,
  ].filter((remark): remark is string => Boolean(remark));
}

const MAX_MARKED = 4;

/** The keys to show. Only the exact did that the reader pinned is labelled as pinned. */
function keysOf(finding: Finding): KeyLine[] {
  const { ok, signer, identity, pinned } = finding.verdict;
  if (!signer) return [];
  const pin = finding.pin && (didFrom(finding.pin) ?? finding.pin);
  if (pin && isOtherSigner(finding)) {
    const slips = differences(pin, signer);
    const marked = slips.length <= MAX_MARKED ? slips : [];
    return [
      { label: 'You pinned', did: pin, marked },
      { label: 'It claims to be from', did: signer, marked },
    ];
  }
  const label = !ok ? 'It claims to be from' : pinned ? 'Signer, trusted by you' : 'Signer, not pinned';
  const first = ok && pin ? { label: 'Signer, pinned by you', did: pin } : { label, did: identity ?? signer };
  if (first.did === signer) return identity ? [first, { label: 'Their first key', did: identity }] : [first];
  return [first, { label: first.did === identity ? 'Under their later key' : 'Under their key', did: signer }];
}

export const uncheckedBanner = (detail: string): Banner => ({ standing: 'unchecked', headline: 'Not checked', detail });

export function bannerOf(finding: Finding): Banner {
  const { verdict, unusable } = finding;
  if (verdict.code === 'unknown_format') return uncheckedBanner(verdict.why ?? '');
  // If an added file is unusable, a good document shows as not checked, and a bad one still shows as failed.
  if (verdict.ok && unusable.length > 0) return uncheckedBanner(unusable.map(({ why }) => why).join(' '));
  const [headline, detail] = wordingOf(finding);
  const lead = leadOf(verdict);
  const tone = lead?.tone ?? (verdict.kind === 'session-report' ? 'plain' : undefined);
  const facts = { lead, tone, signedAt: signedAt(verdict), keys: keysOf(finding) };
  return { standing: verdict.standing, headline, detail, remarks: remarksOn(finding), ...facts };
}
