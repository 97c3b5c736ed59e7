// Checks a witness's address and key, whether the owner or their organisation gives them.
import { isWitnessKey, parseVerifierKey } from './cosignature.ts';

/** Why a server cannot have this address. Undefined if it can. */
export function addressFault(written: string): string | undefined {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  // A witness's report of a rollback is unsigned, so without TLS anyone on the network could forge one and stop all
  // signing.
  const isLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(url?.hostname ?? '');
  if (!url || !(url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback)))
    return "A witness's address must start with https://, unless it is on this machine.";
  const hasMore = url.username || url.password || url.search || url.hash;
  return hasMore ? "A witness's address takes no password, query or fragment." : undefined;
}

export function isCosigningKey(written: string): boolean {
  const parsed = parseVerifierKey(written);
  return parsed !== undefined && isWitnessKey(parsed);
}
