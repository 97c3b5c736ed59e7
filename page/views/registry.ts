// Lists the view of each kind of document that has one. Any other kind is shown by its verdict alone.
import type { KnownFormat } from '../../shared/formats/registry.ts';
import { type JsonObject, objectIn } from '../../shared/json.ts';
import type { Child } from '../dom.ts';
import type { Finding } from '../inspect.ts';
import { evidenceChainView, ledgerView, recordView } from './chain.ts';
import { citationView } from './citation.ts';
import { canonView, networkView } from './score.ts';
import { sessionView } from './session/index.ts';
import { treeView } from './tree.ts';
import { walkView } from './walk.ts';

/** Draws what was signed. A signer can sign any shape, so a view must check the type of each member of `payload`. */
type View = (payload: JsonObject, finding: Finding) => Child;

const VIEWS: Partial<Record<KnownFormat['kind'], View>> = {
  citation: citationView,
  'network-receipt': networkView,
  'canon-receipt': canonView,
  'evidence-record': recordView,
  'l1-receipt': recordView,
  'evidence-chain': evidenceChainView,
  'ledger-report': ledgerView,
  'session-report': sessionView,
  checkpoint: treeView,
  'inclusion-proof': treeView,
  'consistency-proof': treeView,
};

/**
 * The kinds whose view comes first on the page. Each lists the facts that its view shows, which "Details" then leaves
 * out.
 */
export const LEADING: Record<string, string[] | undefined> = {
  citation: ['question', 'answer', 'quotes'],
  'network-receipt': ['finding'],
  'canon-receipt': ['finding'],
  'session-report': ['calls', 'asked', 'denied', 'failed', 'files', 'withheld', 'erased', 'confined', 'whole'],
};

/** Nothing is drawn of a document that failed, except the good start of a chain. */
export function picturesOf(finding: Finding): Child[] {
  const { verdict, key, goodStart } = finding;
  if (!verdict.ok && !goodStart) return [];
  const view = VIEWS[verdict.kind as KnownFormat['kind']];
  return [view?.(objectIn(verdict.payload), finding), key && walkView(key)];
}
