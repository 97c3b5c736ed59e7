// Search quality, and speed beside stock MiniSearch and at ten times the pages.
// Usage: tsx --expose-gc test/bench/search.ts SOURCE [SEED]
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execaNode } from 'execa';
import MiniSearch from 'minisearch';
import { guideAt } from '../../bake/guide.ts';
import { searchOf } from '../../bake/search/index.ts';
import { readStory, textOf } from '../../bake/story.ts';
import { commandPath } from '../../shared/host/settings.ts';
import { compare, median } from './measure.ts';

const [source, seed = '1'] = process.argv.slice(2);
if (!source || !globalThis.gc) throw new Error('Usage: tsx --expose-gc test/bench/search.ts SOURCE [SEED]');
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'search-bench-'));
process.on('exit', () => fs.rmSync(scratch, { recursive: true }));

let state = Number(seed);
function below(limit) {
  state = (state * 48271) % 0x7fffffff;
  return state % limit;
}
const pick = (list) => list[below(list.length)];

function timed(action) {
  const start = performance.now();
  action();
  return performance.now() - start;
}

async function baked(from, name) {
  const out = path.join(scratch, name);
  const { durationMs } = await execaNode(commandPath('sovereign'), ['bake', from, '--out', out], { nodeOptions: [] });
  return { out, ms: durationMs };
}

/** Every site ten times over, so that each word is on ten times as many pages. */
function tenfold({ folder, pages, sites }) {
  const farm = path.join(scratch, 'farm');
  for (let copy = 0; copy < 10; copy++) {
    for (const site of sites) fs.mkdirSync(path.join(farm, `${site}-${copy}`), { recursive: true });
    for (const { site, sub, slug } of pages) {
      fs.copyFileSync(path.join(folder, sub, `${slug}.json`), path.join(farm, `${site}-${copy}`, `${slug}.json`));
    }
  }
  return farm;
}

const TYPOS = {
  dropped: (word, i) => word.slice(0, i) + word.slice(i + 1),
  added: (word, i) => word.slice(0, i) + pick('aeinorst') + word.slice(i),
  changed: (word, i) => word.slice(0, i) + pick('aeinorst'.replace(word[i], '')) + word.slice(i + 1),
  swapped: (word, i) => word.slice(0, i) + word[i + 1] + word[i] + word.slice(i + 2),
};

/** Queries with one right answer: a title or an eight-word run that no page of another slug has. */
function queriesFrom(pages) {
  function some(make) {
    const queries = [];
    for (let tries = 0; tries < 3000; tries++) {
      const page = pick(pages);
      const query = make(page);
      if (query && queries.push({ query, slug: page.slug }) === 300) break;
    }
    return queries;
  }
  const isOnly = (page, has) => pages.every((other) => other.slug === page.slug || !has(other));
  const title = (page) => isOnly(page, (other) => other.title === page.title) && page.title;
  const phrase = (page) => {
    const run = pick(page.text.match(/(?<= )(?:[a-z]+ ){8}/g) ?? [''])?.trim();
    return run && isOnly(page, (other) => other.text.includes(run)) && run;
  };
  const typo = (mistype) => (page) => {
    const word = title(page) && pick(page.title.match(/[A-Za-z]{5,}/g) ?? ['']);
    return word && page.title.replace(word, mistype(word, below(word.length - 1)));
  };
  const typos = Object.entries(TYPOS).map(([kind, mistype]) => [`letter ${kind}`, some(typo(mistype))]);
  return [['title', some(title)], ['phrase', some(phrase)], ...typos];
}

function memory() {
  gc();
  gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return (heapUsed + arrayBuffers) / 1e6;
}

function opened(out) {
  const before = memory();
  const start = performance.now();
  const search = searchOf(guideAt(out)());
  search('a frist query', 10);
  const first = performance.now() - start;
  return { search, first, memory: memory() - before };
}

const one = await baked(source, 'one');
const ours = opened(one.out);
const guide = guideAt(one.out)();
const pages = guide.pages.map((page) => ({ ...page, text: textOf(readStory(guide.folder, page)) }));
const kinds = queriesFrom(pages);
const ten = await baked(tenfold(guide), 'ten');
const larger = opened(ten.out);

const options = { fields: ['title', 'text'] };
let mini = new MiniSearch(options);
mini.addAll(pages);
const stored = JSON.stringify(mini);
const loadJson = timed(() => {
  mini = MiniSearch.loadJSON(stored, options);
});

console.log(`${pages.length} pages`);
for (const [kind, queries] of kinds) {
  const ranks = queries.map(({ query, slug }) =>
    ours.search(query, 10).hits.findIndex((hit) => hit.page.slug === slug),
  );
  const mrr = ranks.reduce((sum, rank) => sum + (rank < 0 ? 0 : 1 / (rank + 1)), 0) / ranks.length;
  console.log(`MRR@10, ${kind}: ${mrr.toFixed(3)} over ${queries.length} queries`);
}

const engines = [ours.search, larger.search, (query) => mini.search(query)];
const all = kinds.slice(0, 3).flatMap(([, queries]) => queries);
const rounds = all.map(({ query }) => engines.map((search) => timed(() => search(query, 10))));
const [query, largerQuery, miniQuery] = engines.map((_, i) => median(rounds.map((round) => round[i])));

compare('Median query, to MiniSearch', query, miniQuery, 'ms');
compare('Opening and first query, to loadJSON', ours.first, loadJson, 'ms');
compare('Ten times the pages: bake', ten.ms, one.ms, 'ms');
compare('Ten times the pages: memory', larger.memory, ours.memory, 'MB');
compare('Ten times the pages: median query', largerQuery, query, 'ms');
