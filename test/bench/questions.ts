// How well search answers questions that people have judged, such as those of the Cranfield collection.
// Usage: tsx test/bench/questions.ts FILE WIKI
// The file is {"pages": [{"id", "title", "text"}], "questions": [{"query", "relevant": [ID, …]}]}.
import fs from 'node:fs';
import path from 'node:path';
import { guideAt } from '../../bake/guide.ts';
import { searchOf } from '../../bake/search/index.ts';
import { cleanUp, cli, tempDir, tempTree } from '../support/world.ts';
import { printShare } from './judge.ts';

const DEPTH = 10;
const discount = (rank) => 1 / Math.log2(rank + 2);
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

async function searchIn(source) {
  const out = path.join(tempDir(), 'bake');
  await cli('sovereign', ['bake', source, '--out', out], {}, { reject: true });
  return searchOf(guideAt(out)());
}

async function measure({ pages, questions }, wiki) {
  const notes = tempTree(
    Object.fromEntries(pages.map(({ title, text }, i) => [`p${i}.md`, `# ${title}\n\n${text}\n`])),
  );
  const search = await searchIn(notes);
  const idOf = ({ page }) => pages[Number(page.slug.slice(1))].id;

  const results = questions.map(({ query, relevant: wanted }) => {
    const { hits, relevant } = search(query, DEPTH);
    const found = total(hits.map((hit, rank) => (wanted.includes(idOf(hit)) ? discount(rank) : 0)));
    return { relevant, score: found / total(wanted.slice(0, DEPTH).map((_, rank) => discount(rank))) };
  });
  const mean = total(results.map(({ score }) => score)) / results.length;
  console.log(`nDCG@${DEPTH} over ${pages.length} pages and ${results.length} questions: ${mean.toFixed(3)}`);
  printShare(
    'Questions whose results are called relevant',
    results.filter(({ relevant }) => relevant).length,
    results.length,
  );

  const elsewhere = await searchIn(wiki);
  const misled = questions.filter(({ query }) => elsewhere(query, DEPTH).relevant);
  printShare('The same, in a wiki on another subject', misled.length, questions.length);
}

process.on('exit', cleanUp);
if (process.argv[2]) await measure(JSON.parse(fs.readFileSync(process.argv[2], 'utf8')), process.argv[3]);
else console.log('Skipped: it needs --questions FILE.');
