// How a report travels inside the verifier page.
import { MAX_BYTES, MIB } from '../../limits.ts';
import { printable } from '../../text.ts';

/**
 * The tag that holds the report. The page's script also contains this text, but later, so the first match is the
 * element.
 */
export const SLOT = '<script type="application/json" id="report">';

/** Leaves room for the rest of the page, so that a whole page is within the size that a verifier accepts. */
export const MAX_REPORT_BYTES = MAX_BYTES - MIB;

/** JSON with no `<`, which is the only character that could end its element or open a comment. */
export function embeddable(value: unknown): string {
  return printable(JSON.stringify(value)).replaceAll('<', '\\u003c');
}

export function pageWith(blankPage: string, report: object): string {
  return blankPage.replace(SLOT, () => SLOT + embeddable(report));
}
