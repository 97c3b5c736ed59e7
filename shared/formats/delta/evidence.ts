// Where a claim's sources come from: the caller, the host's connectors, or failing both a mock.
import { msToIso } from '../../time.ts';
import type { EvidenceNode } from './master.ts';
import type { Source } from './sources.ts';

export type EvidenceMode = 'host_sources' | 'connector' | 'mock';

export interface Evidence {
  mode: EvidenceMode;
  sources: Source[];
  nodes: EvidenceNode[];
}

export const MOCK_WARNING = 'MOCK DATA, which says nothing about the claim.';
export const MOCK_SCHEME = 'mock://';
const MOCK_DATE = '2026-06-05T00:00:00.000Z';

export function hostEvidence(sources: Source[], now: number): Evidence {
  const detail = `${sources.length} sources from the caller.`;
  return {
    mode: 'host_sources',
    sources,
    nodes: [{ id: 'HostSources', status: 'on', detail, observedAt: msToIso(now) }],
  };
}

export function mockEvidence(claimId: string): Evidence {
  const mock = (letter: string, credibility: number, evidenceScore: number): Source => ({
    url: `${MOCK_SCHEME}source-${letter.toLowerCase()}/${claimId}`,
    title: `Mock Source ${letter}`,
    snippet: MOCK_WARNING,
    publishedAt: MOCK_DATE,
    credibility,
    evidenceScore,
  });
  return {
    mode: 'mock',
    sources: [mock('A', 0.9, 100), mock('B', 0.85, 102)],
    nodes: [{ id: 'DefaultMockConnector', status: 'on', detail: '2 mock sources.', observedAt: MOCK_DATE }],
  };
}
