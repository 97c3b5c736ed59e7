// Cuts long results into parts that fit a reply.

/** The room that a value takes as JSON. A byte outside ASCII may cost a whole token, so it counts twice. */
export function sizeOf(value: unknown): number {
  const json = JSON.stringify(value);
  const bytes = Buffer.byteLength(json);
  return bytes === json.length ? bytes : 2 * bytes - json.replace(/[^ -~]+/g, '').length;
}

/** The items in order, as many to a part as fit. There is always a first part. */
export function listParts<Item>(items: Item[], room: number): Item[][] {
  const parts: Item[][] = [];
  let part: Item[] = [];
  let used = 0;
  for (const item of items) {
    const size = sizeOf(item) + 1;
    if (used + size > room && part.length > 0) {
      parts.push(part);
      [part, used] = [[], 0];
    }
    part.push(item);
    used += size;
  }
  return [...parts, part];
}

/** Parts that join to give the text again. They end at a line's end where they can, and never inside a character. */
export function textParts(text: string, room: number): string[] {
  // `sizeOf` counts at most eight for a character, so a piece takes at most a sixth of a part.
  const piece = new RegExp(`[^\\n]{1,${Math.ceil(room / 48)}}\\n?|\\n{1,64}`, 'gu');
  return listParts(text.match(piece) ?? [], room).map((pieces) => pieces.join(''));
}
