// A made-up wiki, for a benchmark that was given none. The same number of pages gives the same files.
import { tempTree } from '../support/world.ts';

const SYLLABLES = 'ba ce di fo gu ha je ki lo mu na pe qui ro su ta ve wi xo zu ran tel mor lin'.split(' ');
const VOCABULARY = 30_000;

export function generatedWiki(pages = 1800) {
  let state = 1;
  function random() {
    state = (state * 48271) % 0x7fffffff;
    return state / 0x7fffffff;
  }
  const list = (length, item) => Array.from({ length }, (_, i) => item(i));
  const spell = (rank) => [...(rank + 24).toString(24)].map((digit) => SYLLABLES[Number.parseInt(digit, 24)]).join('');
  // As in real text, a word's frequency falls with its rank.
  const word = () => spell(Math.floor(VOCABULARY ** random()));
  const titles = list(pages, () => list(3, () => spell(Math.floor(random() * VOCABULARY))));
  const link = () => `[[${titles[Math.floor(random() * pages)].join(' ')}]]`;
  const paragraph = () => ({ type: 'markdown', text: `${list(100, word).join(' ')} ${link()}.` });
  const files = titles.map((title, i) => [
    `site-${i % 12}/${title.join('-')}.json`,
    { title: title.join(' '), story: list(1 + Math.floor(random() * 13), paragraph) },
  ]);
  return tempTree(Object.fromEntries(files));
}
