// Builds the search index in one pass over the pages.
import { compareText } from '../layout.ts';
import { type Story, textOf } from '../story.ts';
import { fingerprintOf, type Index, type Indexed, MARK_EVERY, WEIGHT_UNIT } from './format.ts';
import { nameOf, scanWords, searchable } from './words.ts';

// BM25F (Robertson, Zaragoza and Taylor, 2004), with the usual constants. Only the text's length is normalised.
const K1 = 1.2;
const B = 0.75;
const TITLE_BOOST = 5;

/** A growing list of 32-bit numbers, off the JavaScript heap. */
class Column {
  #values = new Uint32Array(1024);
  length = 0;

  push(value: number): void {
    if (this.length === this.#values.length) {
      const grown = new Uint32Array(this.length * 2);
      grown.set(this.#values);
      this.#values = grown;
    }
    this.#values[this.length++] = value;
  }

  get values(): Uint32Array {
    return this.#values.subarray(0, this.length);
  }
}

interface Term {
  id: number;
  /** Its counts in the page being read. */
  inTitle: number;
  inText: number;
}

/** Stands in the run of words between titles and texts, so that no phrase spans two. */
const GAP = 0xffffffff;

/** A counting sort: the places in `ids` that hold each term, in the order of `ranks`. */
function groupByTerm(ids: Uint32Array, ranks: Uint32Array): { starts: Uint32Array; places: Uint32Array } {
  const starts = new Uint32Array(ranks.length + 1);
  for (const id of ids) if (id !== GAP) (starts[(ranks[id] as number) + 1] as number)++;
  for (let rank = 1; rank < starts.length; rank++) (starts[rank] as number) += starts[rank - 1] as number;
  const next = starts.slice();
  const places = new Uint32Array(starts[ranks.length] as number);
  ids.forEach((id, place) => {
    if (id !== GAP) places[(next[ranks[id] as number] as number)++] = place;
  });
  return { starts, places };
}

class Builder {
  readonly #terms = new Map<string, Term>();
  /** The term at each position. */
  readonly #run = new Column();
  readonly #marks = new Column();
  /** One row for each term of each page. */
  readonly #rows = { term: new Column(), page: new Column(), inTitle: new Column(), inText: new Column() };
  readonly #names: string[] = [];
  readonly #namePages: number[] = [];
  readonly #titleStarts = [0];
  readonly #bodyStarts: number[] = [];
  readonly #textStarts = [0];
  readonly #texts: Buffer[] = [];
  readonly #lengths: number[] = [];
  #inPage: Term[] = [];

  #count(text: string, field: 'inTitle' | 'inText'): number {
    let term = this.#terms.get(text);
    if (!term) {
      term = { id: this.#terms.size, inTitle: 0, inText: 0 };
      this.#terms.set(text, term);
    }
    if (term.inTitle + term.inText === 0) this.#inPage.push(term);
    term[field]++;
    return term.id;
  }

  #endField(): void {
    do this.#run.push(GAP);
    while (this.#run.length % MARK_EVERY !== 0);
    while (this.#marks.length * MARK_EVERY < this.#run.length) this.#marks.push(0);
  }

  #addTitle(title: string): void {
    scanWords(searchable(title), {
      word: (word) => this.#run.push(this.#count(word, 'inTitle')),
      extra: (term) => this.#count(term, 'inTitle'),
    });
    this.#endField();
  }

  #addText(text: string): void {
    const [firstPosition, firstByte] = [this.#run.length, this.#textStarts.at(-1) as number];
    let [markedOffset, markedByte] = [0, firstByte];
    scanWords(text, {
      word: (word, offset) => {
        if (this.#run.length === firstPosition) this.#marks.push(firstByte);
        else if (this.#run.length % MARK_EVERY === 0) {
          markedByte += Buffer.byteLength(text.slice(markedOffset, offset));
          markedOffset = offset;
          this.#marks.push(markedByte);
        }
        this.#run.push(this.#count(word, 'inText'));
      },
      extra: (term) => this.#count(term, 'inText'),
    });
    const bytes = Buffer.from(text);
    this.#texts.push(bytes);
    this.#textStarts.push(firstByte + bytes.length);
    this.#bodyStarts.push(firstPosition);
    this.#lengths.push(this.#run.length - firstPosition);
    this.#endField();
  }

  add({ slug, title }: Indexed, story: Story): void {
    const page = this.#lengths.length;
    const titles = [title, ...(story.aliases ?? [])];
    for (const name of new Set([...titles, slug].map(nameOf))) {
      this.#names.push(name);
      this.#namePages.push(page);
    }
    for (const each of titles) this.#addTitle(each);
    this.#addText(searchable(textOf(story)));
    this.#titleStarts.push(this.#run.length);
    for (const term of this.#inPage) {
      this.#rows.term.push(term.id);
      this.#rows.page.push(page);
      this.#rows.inTitle.push(term.inTitle);
      this.#rows.inText.push(term.inText);
      term.inTitle = term.inText = 0;
    }
    this.#inPage = [];
  }

  #weights(rows: Uint32Array): Uint16Array {
    const { page, inTitle, inText } = this.#rows;
    const [pages, titleCounts, textCounts] = [page.values, inTitle.values, inText.values];
    const average = this.#lengths.reduce((sum, length) => sum + length, 0) / this.#lengths.length || 1;
    const norms = this.#lengths.map((length) => 1 - B + (B * length) / average);
    return new Uint16Array(
      rows.map((row) => {
        const norm = norms[pages[row] as number] as number;
        const frequency = TITLE_BOOST * (titleCounts[row] as number) + (textCounts[row] as number) / norm;
        return Math.ceil((WEIGHT_UNIT * frequency * (K1 + 1)) / (frequency + K1));
      }),
    );
  }

  finish(fingerprint: string): Index {
    const sorted = [...this.#terms].sort(([a], [b]) => compareText(a, b));
    const ranks = new Uint32Array(sorted.length);
    for (const [rank, [, { id }]] of sorted.entries()) ranks[id] = rank;
    const rows = groupByTerm(this.#rows.term.values, ranks);
    const positions = groupByTerm(this.#run.values, ranks);
    const pages = this.#rows.page.values;
    return {
      fingerprint,
      terms: sorted.map(([term]) => term),
      names: this.#names,
      namePages: Uint32Array.from(this.#namePages),
      postingStarts: rows.starts,
      postings: rows.places.map((row) => pages[row] as number),
      weights: this.#weights(rows.places),
      positionStarts: positions.starts,
      positions: positions.places,
      titleStarts: Uint32Array.from(this.#titleStarts),
      bodyStarts: Uint32Array.from(this.#bodyStarts),
      textStarts: Uint32Array.from(this.#textStarts),
      marks: this.#marks.values,
      text: Buffer.concat(this.#texts),
    };
  }
}

export function buildIndex<Page extends Indexed>(pages: Page[], storyOf: (page: Page, i: number) => Story): Index {
  const builder = new Builder();
  for (const [i, page] of pages.entries()) builder.add(page, storyOf(page, i));
  return builder.finish(fingerprintOf(pages));
}
