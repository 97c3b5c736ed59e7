// How a source differs from a bake of it.
import { CodedError } from '../shared/errors.ts';
import { vertexFrom } from '../shared/formats/city/lattice.ts';
import { elementOf } from '../shared/formats/city/walk.ts';
import { type Guide, guideAt } from './guide.ts';
import type { PdfMemory } from './pdf/protocol.ts';
import type { Source } from './sources/draft.ts';
import { pdfsIn } from './sources/pdf.ts';
import { readStory, type Story } from './story.ts';

/** Pages, each as `site/slug`. A renamed page is one removed and one added. */
export interface Changes {
  added: string[];
  changed: string[];
  removed: string[];
}

const contentOf = ({ story, aliases, tags, description }: Story): string =>
  JSON.stringify([story, aliases, tags, description]);

function compare(guide: Guide, { sites }: Source): Changes {
  const left = new Map(guide.pages.map((page) => [`${page.site}/${page.slug}`, page]));
  const [added, changed]: [string[], string[]] = [[], []];
  for (const { id, strand, drafts } of sites) {
    for (const draft of drafts) {
      const name = `${id}/${draft.slug}`;
      const page = left.get(name);
      const element = elementOf(draft.posture ?? (vertexFrom(strand) as number), draft.slug, draft.links);
      if (!page) added.push(name);
      else if (
        page.title !== draft.title ||
        page.element !== element ||
        contentOf(readStory(guide.folder, page)) !== contentOf(draft)
      ) {
        changed.push(name);
      }
      left.delete(name);
    }
  }
  return { added, changed, removed: [...left.keys()] };
}

/** Null if the folder holds no bake that can be read. */
export function changesSince(folder: string, source: Source): Changes | null {
  try {
    return compare(guideAt(folder)(), source);
  } catch (error) {
    if (error instanceof CodedError) return null;
    throw error;
  }
}

/** Lets a comparison pass over the PDFs that have not changed since this bake. */
export function pdfsBakedIn(folder: string): PdfMemory {
  try {
    const guide = guideAt(folder)();
    return pdfsIn(guide.pages.map((page) => readStory(guide.folder, page)));
  } catch (error) {
    if (error instanceof CodedError) return new Map();
    throw error;
  }
}

/** `2 added, 1 removed`, or nothing if nothing differs. */
export function countChanges(changes: Changes): string {
  return Object.entries(changes)
    .flatMap(([how, pages]) => (pages.length > 0 ? `${pages.length} ${how}` : []))
    .join(', ');
}
