// The verdict at a glance. Each standing has its own words, mark and colour, and whatever qualifies it stands with it.
import type { FailureCode } from '../../shared/formats/format.ts';
import { UNKNOWN_KEY } from '../../shared/formats/ledger/checkpoint.ts';
import { witnessedInWords } from '../../shared/formats/ledger/witness-policy.ts';
import type { Standing } from '../../shared/formats/verdict.ts';
import { counted, quoted, someLines } from '../../shared/text.ts';
import { html, svg, wordsOf } from '../dom.ts';
import type { Finding } from '../inspect.ts';

export interface Banner {
  /** `unchecked` is for what could not be read as a document, and so is neither good nor forged. */
  standing: Standing | 'unchecked';
  headline: string;
  detail: string;
  remarks?: string[];
  keys?: { label: string; did: string }[];
}

const MARKS: Record<Banner['standing'], string> = {
  verified: 'M-5 0.5-1.5 4 5.5-3.5',
  partial: 'M-5 0h0.1M0 0h0.1M5 0h0.1',
  unpinned: 'M-3-3a3 3 0 1 1 4.5 2.6C0.5 0.2 0 0.8 0 2M0 5.5v0.1',
  unsigned: 'M-5 0h10',
  failed: 'M-4-4 4 4M4-4-4 4',
  unchecked: 'M0-5.5v7M0 5.5v0.1',
};

/** For a document that names a signer. */
const FAILURES: Partial<Record<FailureCode, string>> = {
  changed: 'Changed after signing',
  bad_signature: 'Changed after signing',
  report_older: 'Older than your checkpoint',
};

function wordingOf({ standing, kind, code, why = '', signer }: Finding['verdict']): [headline: string, detail: string] {
  const signed = `The signer that you pinned signed this ${wordsOf(kind)}`;
  switch (standing) {
    case 'verified':
      return ['Verified', `${signed}.`];
    case 'partial':
      return ['It verifies, but…', `${signed}, but it may not be the whole account.`];
    case 'unpinned':
      return [
        'Signer not confirmed',
        `This ${wordsOf(kind)} agrees with the key named inside it, but anyone can make a key. Pin the signer that you expect.`,
      ];
    case 'unsigned':
      return ['Unsigned', `The hashes of this ${wordsOf(kind)} hold, but anyone could have made it.`];
    case 'failed':
      // An honest checkpoint under a later key fails like that too.
      return [(signer && code && why !== UNKNOWN_KEY && FAILURES[code]) || 'Does not verify', why];
  }
}

function proofRemark({ ok, kind, proof, sinceSize }: Finding['verdict']): string | false {
  if (ok && proof) return "The proof that you gave holds, and ties it to the signer's ledger.";
  const compared = kind === 'ledger-report' && typeof sinceSize === 'number';
  return compared && `The ledger extends your checkpoint of ${counted(sinceSize, 'entry', 'entries')}.`;
}

function remarksOn({ verdict, goodStart = [] }: Finding): string[] {
  const { standing, pinned, witnessed, notices = [], unsigned = [] } = verdict;
  const names = someLines(unsigned.map((name) => quoted(name))).join(', ');
  const whose = pinned ? 'the signer that you pinned' : 'the key that it names, which you have not pinned';
  return [
    proofRemark(verdict),
    witnessed && witnessedInWords(witnessed),
    ...notices,
    standing !== 'unsigned' && names && `Not signed, so anyone could have added or changed them: ${names}.`,
    goodStart.length > 0 && `What is listed below was signed by ${whose}.`,
  ].filter((remark): remark is string => Boolean(remark));
}

/** A signer goes by their first key, which is what a reader pins and knows again. */
function keysOf({ ok, signer, identity, pinned }: Finding['verdict']): Banner['keys'] {
  if (!signer) return [];
  const source = pinned ? 'Signer, pinned by you' : 'Signer, not pinned';
  const first = { label: ok ? source : 'It claims to be from', did: identity ?? signer };
  return identity ? [first, { label: 'Under their later key', did: signer }] : [first];
}

export const uncheckedBanner = (detail: string): Banner => ({ standing: 'unchecked', headline: 'Not checked', detail });

export function bannerOf(finding: Finding): Banner {
  const { standing, code, why = '' } = finding.verdict;
  if (code === 'unknown_format') return uncheckedBanner(why);
  const [headline, detail] = wordingOf(finding.verdict);
  return { standing, headline, detail, remarks: remarksOn(finding), keys: keysOf(finding.verdict) };
}

/** What a screen reader announces. */
export const spokenOf = ({ headline, detail, remarks = [] }: Banner): string =>
  [headline.replace(/[^…]$/, '$&.'), detail, ...remarks].join(' ');

export function bannerView({ standing, headline, detail, remarks = [], keys = [] }: Banner): HTMLElement {
  const mark = svg(
    'svg',
    { viewBox: '-12 -12 24 24', 'aria-hidden': 'true' },
    svg('circle', { r: 11 }),
    svg('path', { d: MARKS[standing] }),
  );
  const keyLines = keys.map(({ label, did }) =>
    html('p', { class: 'signer' }, html('span', { class: 'label' }, label), html('code', {}, did)),
  );
  const words = html(
    'div',
    {},
    html('h2', {}, headline),
    html('p', {}, detail),
    ...remarks.map((remark) => html('p', { class: 'notice' }, remark)),
    ...keyLines,
  );
  return html('section', { class: 'verdict', 'data-standing': standing }, mark, words);
}
