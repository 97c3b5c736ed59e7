// Search over an open bake.
import { MIB } from '../../shared/limits.ts';
import { readBakeFile } from '../catalogue.ts';
import type { Guide } from '../guide.ts';
import { INDEX_FILE } from '../layout.ts';
import { readStory } from '../story.ts';
import { buildIndex } from './build.ts';
import { decodeIndex, type Index } from './format.ts';
import { createSearch, type Search } from './rank.ts';

const MAX_INDEX_BYTES = 2047 * MIB;

function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The stored index only saves time. Without it the pages are read, and a lost page is found by its title. */
function indexOf({ folder, pages }: Guide): Index {
  return (
    unlessDamaged(() => decodeIndex(readBakeFile(folder, INDEX_FILE, MAX_INDEX_BYTES), pages)) ??
    buildIndex(pages, (page) => unlessDamaged(() => readStory(folder, page)) ?? { story: [] })
  );
}

const searches = new WeakMap<Guide, Search>();

export function searchOf(guide: Guide): Search {
  let search = searches.get(guide);
  if (!search) {
    search = createSearch(guide, indexOf(guide));
    searches.set(guide, search);
  }
  return search;
}
