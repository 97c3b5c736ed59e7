// Builds the search index in one pass over the pages.
import { compareText } from '../layout.ts';
import { type Block, blocksOf, FRONT_MATTER_LABEL, passagesOf, shown } from '../passages.ts';
import { fileNameOf, type Story } from '../story.ts';
import { isStopWord, stemOf } from './english.ts';
import { fingerprintOf, type Index, type Indexed, NONE, rarity, TOPICS, WEIGHT_UNIT } from './format.ts';
import { nameOf, partsOf, scanWords } from './words.ts';

// BM25F (Robertson, Zaragoza and Taylor, 2004), with the usual constants. Only the text's length is normalised.
const K1 = 1.2;
const B = 0.75;
const TITLE_BOOST = 2;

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

interface Stem {
  id: number;
  /** Its counts in the page being read. */
  inTitle: number;
  inText: number;
}

type Field = 'inTitle' | 'inText';

/** A counting sort: the places in `ids` that hold each id, in the order of `ranks`. */
function groupById(ids: Uint32Array, ranks: Uint32Array): { starts: Uint32Array; places: Uint32Array } {
  const starts = new Uint32Array(ranks.length + 1);
  for (const id of ids) (starts[(ranks[id] as number) + 1] as number)++;
  for (let rank = 1; rank < starts.length; rank++) (starts[rank] as number) += starts[rank - 1] as number;
  const next = starts.slice();
  const places = new Uint32Array(starts[ranks.length] as number);
  ids.forEach((id, place) => {
    places[(next[ranks[id] as number] as number)++] = place;
  });
  return { starts, places };
}

/** The texts in sorted order, and for each id its place in that order. */
function ranked(entries: Map<string, { id: number }>): { texts: string[]; ranks: Uint32Array } {
  const sorted = [...entries].sort(([a], [b]) => compareText(a, b));
  const ranks = new Uint32Array(sorted.length);
  for (const [rank, [, { id }]] of sorted.entries()) ranks[id] = rank;
  return { texts: sorted.map(([text]) => text), ranks };
}

class Builder {
  readonly #terms = new Map<string, { id: number; stem: Stem }>();
  readonly #stems = new Map<string, Stem>();
  /** Each use of a term. The parts of a camelCase word share its position. */
  readonly #uses = { term: new Column(), position: new Column() };
  /** The next position. One is left empty between titles and texts, so that no phrase spans two. */
  #position = 0;
  /** One row for each stem of each page. */
  readonly #rows = { stem: new Column(), page: new Column(), inTitle: new Column(), inText: new Column() };
  readonly #rowStarts = [0];
  readonly #passages = { position: new Column(), start: new Column(), heading: new Column() };
  readonly #firstPassages = [0];
  readonly #names: string[] = [];
  readonly #namePages: number[] = [];
  readonly #titleStarts = [0];
  readonly #bodyStarts: number[] = [];
  readonly #texts: Buffer[] = [];
  readonly #lengths: number[] = [];
  #bytes = 0;
  #inPage: Stem[] = [];

  #count(text: string, field: Field): number {
    let term = this.#terms.get(text);
    if (!term) {
      const root = stemOf(text);
      const stem = this.#stems.get(root) ?? { id: this.#stems.size, inTitle: 0, inText: 0 };
      term = { id: this.#terms.size, stem };
      this.#stems.set(root, stem);
      this.#terms.set(text, term);
    }
    const { stem } = term;
    if (stem.inTitle + stem.inText === 0) this.#inPage.push(stem);
    stem[field]++;
    return term.id;
  }

  #use(term: string, field: Field): void {
    this.#uses.term.push(this.#count(term, field));
    this.#uses.position.push(this.#position);
  }

  #addWords(text: string, field: Field): void {
    scanWords(text, {
      word: (word, _, written) => {
        this.#use(word, field);
        for (const part of partsOf(written)) this.#use(part, field);
        this.#position++;
      },
      extra: (term) => this.#count(term, field),
    });
  }

  #addText(story: Story): void {
    const { position, start, heading } = this.#passages;
    const [first, texts] = [this.#position, [] as string[]];
    let under = NONE;
    let label: string | undefined;
    const addPassage = (text: string): void => {
      position.push(this.#position);
      start.push(this.#bytes);
      heading.push(under);
      this.#bytes += Buffer.byteLength(text);
      texts.push(text);
    };
    // Index front matter last. Of two equally good passages the first is shown, and that should be the note's text.
    const isLate = (block: Block): number => Number(block.label === FRONT_MATTER_LABEL);
    for (const block of blocksOf(story).sort((a, b) => isLate(a) - isLate(b))) {
      if (block.isHeading || block.label !== label) under = position.length;
      if (block.label && block.label !== label) addPassage(`${block.label}\n`);
      label = block.label;
      const passages = passagesOf(block);
      for (const [i, passage] of passages.entries()) {
        const text = shown(passage) + (i === passages.length - 1 ? '\n' : '');
        addPassage(text);
        this.#addWords(text, 'inText');
      }
    }
    this.#texts.push(Buffer.from(texts.join('')));
    this.#firstPassages.push(position.length);
    this.#bodyStarts.push(first);
    this.#lengths.push(this.#position - first);
    this.#position++;
  }

  add({ slug, title }: Indexed, story: Story): void {
    const page = this.#lengths.length;
    const titles = new Map([fileNameOf(story), ...(story.aliases ?? []), title].map((text) => [nameOf(text), text]));
    titles.delete('');
    const parted = Array.from(titles.values(), (text) => nameOf(text, true));
    for (const name of new Set([...titles.keys(), nameOf(slug), ...parted])) {
      this.#names.push(name);
      this.#namePages.push(page);
    }
    for (const each of titles.values()) {
      this.#addWords(each, 'inTitle');
      this.#position++;
    }
    // Tags and the description are weighted like the title, but they are not indexed as the page's name.
    const count = (text: string): number => this.#count(text, 'inTitle');
    scanWords([...(story.tags ?? []), story.description ?? ''].join(' '), { word: count, extra: count });
    this.#addText(story);
    this.#titleStarts.push(this.#position);
    for (const stem of this.#inPage) {
      this.#rows.stem.push(stem.id);
      this.#rows.page.push(page);
      this.#rows.inTitle.push(stem.inTitle);
      this.#rows.inText.push(stem.inText);
      stem.inTitle = stem.inText = 0;
    }
    this.#rowStarts.push(this.#rows.stem.length);
    this.#inPage = [];
  }

  /** BM25's term-frequency factor for each row. */
  #weights(): Uint16Array {
    const { page, inTitle, inText } = this.#rows;
    const [titleCounts, textCounts] = [inTitle.values, inText.values];
    const average = this.#lengths.reduce((sum, length) => sum + length, 0) / this.#lengths.length || 1;
    const norms = this.#lengths.map((length) => 1 - B + (B * length) / average);
    return new Uint16Array(
      page.values.map((id, row) => {
        const frequency =
          TITLE_BOOST * (titleCounts[row] as number) + (textCounts[row] as number) / (norms[id] as number);
        return Math.ceil((WEIGHT_UNIT * frequency * (K1 + 1)) / (frequency + K1));
      }),
    );
  }

  /** Picks each page's most distinctive stems, by count times rarity. `worth` is a stem's rarity, or 0 to skip it. */
  #topics(ranks: Uint32Array, worth: number[]): Pick<Index, 'topics' | 'topicShares'> {
    const pages = this.#lengths.length;
    const [topics, topicShares] = [new Uint32Array(pages * TOPICS).fill(NONE), new Uint32Array(pages * TOPICS)];
    const [stems, inTitle, inText] = [this.#rows.stem.values, this.#rows.inTitle.values, this.#rows.inText.values];
    for (let page = 0; page < pages; page++) {
      const found: { stem: number; weight: number }[] = [];
      for (let row = this.#rowStarts[page] as number; row < (this.#rowStarts[page + 1] as number); row++) {
        const stem = ranks[stems[row] as number] as number;
        const weight = ((inTitle[row] as number) + (inText[row] as number)) * (worth[stem] as number);
        if (weight > 0) found.push({ stem, weight });
      }
      const best = found.sort((a, b) => b.weight - a.weight).slice(0, TOPICS);
      const total = best.reduce((sum, { weight }) => sum + weight, 0);
      for (const [i, { stem, weight }] of best.entries()) {
        topics[page * TOPICS + i] = stem;
        topicShares[page * TOPICS + i] = Math.round((WEIGHT_UNIT * weight) / total);
      }
    }
    return { topics, topicShares };
  }

  finish(fingerprint: string): Index {
    const [terms, stems] = [ranked(this.#terms), ranked(this.#stems)];
    const rows = groupById(this.#rows.stem.values, stems.ranks);
    const positions = groupById(this.#uses.term.values, terms.ranks);
    const usedAt = this.#uses.position.values;
    const [pages, weights] = [this.#rows.page.values, this.#weights()];
    const forms = new Uint32Array(terms.texts.length);
    for (const { id, stem } of this.#terms.values()) forms[terms.ranks[id] as number] = stem.id;
    const byStem = groupById(forms, stems.ranks);
    const worth = stems.texts.map((stem, i) => {
      const holding = (rows.starts[i + 1] as number) - (rows.starts[i] as number);
      // A stem that is on only one page cannot help to find other pages.
      return holding < 2 || isStopWord(stem) || /^\d+$/.test(stem) ? 0 : rarity(holding, this.#lengths.length);
    });
    this.#passages.start.push(this.#bytes);
    return {
      fingerprint,
      terms: terms.texts,
      stems: stems.texts,
      formStarts: byStem.starts,
      forms: byStem.places,
      names: this.#names,
      namePages: Uint32Array.from(this.#namePages),
      postingStarts: rows.starts,
      postings: rows.places.map((row) => pages[row] as number),
      weights: new Uint16Array(rows.places.map((row) => weights[row] as number)),
      ...this.#topics(stems.ranks, worth),
      positionStarts: positions.starts,
      positions: positions.places.map((use) => usedAt[use] as number),
      titleStarts: Uint32Array.from(this.#titleStarts),
      bodyStarts: Uint32Array.from(this.#bodyStarts),
      firstPassages: Uint32Array.from(this.#firstPassages),
      passagePositions: this.#passages.position.values,
      passageStarts: this.#passages.start.values,
      passageHeadings: this.#passages.heading.values,
      text: Buffer.concat(this.#texts),
    };
  }
}

export function buildIndex<Page extends Indexed>(pages: Page[], storyOf: (page: Page, i: number) => Story): Index {
  const builder = new Builder();
  for (const [i, page] of pages.entries()) builder.add(page, storyOf(page, i));
  return builder.finish(fingerprintOf(pages));
}
