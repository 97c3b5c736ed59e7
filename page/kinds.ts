// The kinds of document that people hand one another, by the names that they know. `sovereign verify --kind` takes the rest too.
import type { KnownFormat } from '../shared/formats/registry.ts';

export const KIND_NAMES: Partial<Record<KnownFormat['kind'], string>> = {
  'session-report': "A session's page",
  'ledger-report': 'A ledger report',
  'commit-attestation': "A commit's attestation",
  citation: 'An answer with quotes',
  'network-receipt': 'A scored claim',
  'canon-receipt': 'A claim made canon',
  'key-record': 'A sealed sigil',
  'evidence-record': 'A verdict on one call',
  'evidence-chain': 'A chain of verdicts',
  checkpoint: 'A checkpoint',
  'inclusion-proof': 'A proof of one entry',
  'key-history': 'A key history',
  relationship: 'A relationship',
  attestation: 'An attestation',
};
