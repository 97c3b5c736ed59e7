/** How far ahead of ours another machine's clock may be. */
export const CLOCK_SKEW_MS = 300_000;

const ISO_TIME = /^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d:\d\d)?)?$/;

/** Parses an ISO 8601 date or time into milliseconds, or returns undefined. A time with no zone is read as UTC. */
export function isoToMs(text: unknown): number | undefined {
  const parts = typeof text === 'string' ? ISO_TIME.exec(text) : null;
  if (!parts) return undefined;
  const [whole, time, , , zone] = parts;
  const ms = Date.parse(time && !zone ? `${whole}Z` : whole);
  return Number.isNaN(ms) ? undefined : ms;
}

export function msToIso(ms: number): string {
  return new Date(ms).toISOString();
}
