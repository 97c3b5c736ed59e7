// Finds secrets that span several lines: private keys, and the data of a Kubernetes Secret. Each line may start with a
// line number or with a diff's `+` or `-`.
import { privateKeys } from '../../shared/secrets/private-keys.ts';
import type { Span } from '../../shared/secrets.ts';
import { isStandIn } from './looks.ts';

const DATA = /\b(?:data|stringData)"?: ?\{?[\r\v ]*\n/g;
const ENTRY = /([\d\t→+ -]{0,40})"?[\w.-]{1,250}"?: "?([^\s",]{4,8000})[^\n]{0,200}(?:\n|$)/dy;

/** Finds the values in a Kubernetes Secret, whatever their names. Its entries are the lines indented like the first. */
function clusterSecrets(text: string): Span[] {
  const spans: Span[] = [];
  for (const { 0: heading, index } of text.matchAll(DATA)) {
    ENTRY.lastIndex = index + heading.length;
    const first = ENTRY.exec(text);
    for (let entry = first; entry?.[1] && entry[1].length === first?.[1]?.length; entry = ENTRY.exec(text)) {
      const [start, end] = entry.indices?.[2] ?? [0, 0];
      if (!isStandIn(entry[2] as string)) spans.push({ start, end });
    }
  }
  return spans;
}

export function blockSecrets(text: string): Span[] {
  return [...privateKeys(text), ...(/\bkind"?: "?Secret\b/.test(text) ? clusterSecrets(text) : [])];
}
