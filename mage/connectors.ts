// A connector is a function, supplied by the host program, that finds sources for a claim that was given none.

import { CodedError } from '../shared/errors.ts';
import type { ClaimRequest } from '../shared/formats/delta/claim.ts';
import type { Evidence } from '../shared/formats/delta/evidence.ts';
import type { EvidenceNode } from '../shared/formats/delta/master.ts';
import { finiteCanonical } from '../shared/formats/delta/primitives.ts';
import { checkSources, type Source } from '../shared/formats/delta/sources.ts';
import type { Log } from '../shared/host/log.ts';
import { checkDepth, checkSize } from '../shared/limits.ts';
import { counted, quoted } from '../shared/text.ts';
import { msToIso } from '../shared/time.ts';

const DEFAULT_TIMEOUT_MS = 20_000;

export interface Connector {
  /** Recorded in the receipt. */
  name: string;
  /** After this long it counts as failed, and `signal` is aborted. Default: 20 seconds. */
  timeoutMs?: number;
  fetch(claim: { id: string; text: string }, signal: AbortSignal): Promise<Source[]>;
}

/** The sources as plain JSON, which is how they are hashed and returned. */
function checkedCopy(fetched: unknown): Source[] {
  checkDepth(fetched, 'sources');
  const text = JSON.stringify(checkSources(fetched));
  checkSize(text.length, 'sources');
  finiteCanonical(fetched, 'sources');
  return JSON.parse(text);
}

async function fetchFrom(connector: Connector, claim: ClaimRequest['claim']): Promise<Source[]> {
  const controller = new AbortController();
  const { timeoutMs = DEFAULT_TIMEOUT_MS } = connector;
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(new CodedError('timeout', `It gave no answer in ${timeoutMs} ms.`));
      controller.abort();
    }, timeoutMs);
  });
  try {
    return checkedCopy(await Promise.race([connector.fetch({ ...claim }, controller.signal), late]));
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Asks every connector in parallel. One that fails is recorded as `off`, so the receipt shows what the score is
 * missing.
 */
export async function connectorEvidence(
  connectors: Connector[],
  claim: ClaimRequest['claim'],
  { now, log }: { now(): number; log: Log },
): Promise<Evidence> {
  async function ask(connector: Connector): Promise<{ sources: Source[]; node: EvidenceNode }> {
    const node = (status: EvidenceNode['status'], detail: string): EvidenceNode => ({
      id: connector.name,
      status,
      detail,
      observedAt: msToIso(now()),
    });
    try {
      const sources = await fetchFrom(connector, claim);
      const found = `It found ${counted(sources.length, 'source')}.`;
      return { sources, node: node(sources.length > 0 ? 'on' : 'unavailable', found) };
    } catch (error) {
      // A connector's own message may hold its credentials, so it goes neither into the receipt nor into the log.
      const cause = error instanceof CodedError ? error.message : 'It threw an error.';
      log('warn', `The connector ${quoted(connector.name)} failed. ${cause}`);
      return { sources: [], node: node('off', 'It failed.') };
    }
  }
  const answers = await Promise.all(connectors.map(ask));
  return {
    mode: 'connector',
    sources: answers.flatMap(({ sources }) => sources),
    nodes: answers.map(({ node }) => node),
  };
}
