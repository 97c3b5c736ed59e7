// Pseudo-relevance feedback, after RM3 (Abdul-Jaleel and others, 2004) and with its usual constants. A question and its
// answer often use different words, so the words that the best hits share are searched for too.
import { type Index, NONE, TOPICS } from './format.ts';
import type { Group } from './query.ts';

const PAGES = 10;
const STEMS = 10;

/** More words for a query, which together weigh as much as its own. `best` is in falling order of `scores`. */
export function feedback({ topics, topicShares }: Index, own: Group[], best: number[], scores: Float64Array): Group[] {
  const weights = new Map<number, number>();
  for (const page of best.slice(0, PAGES)) {
    for (let at = page * TOPICS; at < (page + 1) * TOPICS && topics[at] !== NONE; at++) {
      const stem = topics[at] as number;
      weights.set(stem, (weights.get(stem) ?? 0) + (scores[page] as number) * (topicShares[at] as number));
    }
  }
  const chosen = [...weights].sort((a, b) => b[1] - a[1]).slice(0, STEMS);
  const scale = own.reduce((sum, { weight }) => sum + weight, 0) / chosen.reduce((sum, [, weight]) => sum + weight, 0);
  return chosen.map(([stem, weight]) => ({ stems: [stem], weight: weight * scale }));
}
