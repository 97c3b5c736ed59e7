// The top of a ledger's Merkle tree, with the part that a proof is about.
import { splitOf } from '../../shared/formats/ledger/merkle.ts';
import { type JsonObject, objectIn } from '../../shared/json.ts';
import { countedEntries, withCommas } from '../../shared/text.ts';
import { card, html, svg } from '../dom.ts';

interface TreePicture {
  size: number;
  /** The entry that is proved, or the size of the earlier tree. */
  seq?: number;
  sinceSize?: number;
}

const [WIDTH, LEVEL_HEIGHT, MAX_LEVELS] = [480, 34, 5];

interface Branch {
  start: number;
  end: number;
  children: Branch[];
}

function branchOf(start: number, end: number, levels: number): Branch {
  if (levels === 0 || end - start < 2) return { start, end, children: [] };
  const split = splitOf(start, end);
  return { start, end, children: [branchOf(start, split, levels - 1), branchOf(split, end, levels - 1)] };
}

const tipsOf = (branch: Branch): Branch[] => (branch.children.length > 0 ? branch.children.flatMap(tipsOf) : [branch]);

function captionOf({ size, seq, sinceSize }: TreePicture): string {
  const entries = countedEntries(size);
  if (seq !== undefined) return `Entry ${withCommas(seq)} leads up to the signed root of ${entries}.`;
  if (sinceSize !== undefined) return `The earlier ${withCommas(sinceSize)} are unchanged among the later ${entries}.`;
  return `One signed root stands for ${entries}.`;
}

/** A checkpoint is its own payload. A proof's payload holds one, beside the entry or the earlier checkpoint. */
function pictureOf(payload: JsonObject): TreePicture {
  const { checkpoint = payload, entry, since } = payload;
  return { size: objectIn(checkpoint).size, seq: objectIn(entry).seq, sinceSize: objectIn(since).size } as TreePicture;
}

export function treeView(payload: JsonObject): HTMLElement {
  const picture = pictureOf(payload);
  const { size, seq, sinceSize } = picture;
  const [from, to] = seq === undefined ? [0, sinceSize ?? size] : [seq - 1, seq];
  const levels = Math.min(MAX_LEVELS, Math.ceil(Math.log2(Math.max(1, size))));
  const root = branchOf(0, size, levels);
  const tips = tipsOf(root);
  const [edges, nodes]: [SVGElement[], SVGElement[]] = [[], []];
  const classOf = ({ start, end }: Branch): string => (start < to && end > from ? 'marked' : 'plain');

  /** Draws a branch, and returns where its top is. */
  function draw(branch: Branch, level: number): [x: number, y: number] {
    const below = branch.children.map((child) => ({ child, at: draw(child, level + 1) }));
    const isTip = below.length === 0;
    const x = isTip
      ? ((tips.indexOf(branch) + 0.5) * WIDTH) / tips.length
      : below.reduce((sum, { at }) => sum + at[0] / 2, 0);
    const y = (isTip ? levels : level) * LEVEL_HEIGHT;
    for (const { child, at } of below) {
      edges.push(
        svg('path', {
          class: classOf(child),
          d: `M${x} ${y}C${x} ${y + 20} ${at[0]} ${y + 12} ${at[0]} ${y + LEVEL_HEIGHT}V${at[1]}`,
        }),
      );
    }
    nodes.push(svg('circle', { class: classOf(branch), cx: x, cy: y, r: level === 0 ? 8 : 4.5 }));
    return [x, y];
  }
  draw(root, 0);

  const frame = { class: 'tree', viewBox: `0 -12 ${WIDTH} ${levels * LEVEL_HEIGHT + 24}`, 'aria-hidden': 'true' };
  const caption = html(
    'figcaption',
    {},
    captionOf(picture),
    tips.length < size && ' Only the top of the tree is drawn.',
  );
  return card('The ledger', html('figure', {}, svg('svg', frame, ...edges, ...nodes), caption));
}
