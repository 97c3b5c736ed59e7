// How a report travels inside the verifier page.
import { MAX_BYTES, MIB } from '../../limits.ts';
import { printable } from '../../text.ts';

/** The element comes before the page's script, which holds these same words. */
export const SLOT = '<script type="application/json" id="report">';

/** Leaves room for the page, so that every report can be dropped on a verifier. */
export const MAX_REPORT_BYTES = MAX_BYTES - MIB;

/** JSON with no `<`, which is the only character that could end its element or open a comment. */
export function embeddable(value: unknown): string {
  return printable(JSON.stringify(value)).replaceAll('<', '\\u003c');
}

export function pageWith(blankPage: string, report: object): string {
  return blankPage.replace(SLOT, () => SLOT + embeddable(report));
}
