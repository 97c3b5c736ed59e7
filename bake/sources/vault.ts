// A folder of notes: gives each a slug, and finds the note that each link means.
import path from 'node:path';
import { sha256Hex } from '../../shared/crypto.ts';
import { quoted } from '../../shared/text.ts';
import { addTo, compareText, fileKey, MAX_NAME_BYTES } from '../layout.ts';
import { composed } from '../spelling.ts';
import { textOf, withoutFrontMatter } from '../story.ts';
import { type Draft, type ReadLog, readText, slugBy, titleFrom } from './draft.ts';
import { type Link, type Note, parseNote, parsePlainText } from './note.ts';
import { readPdf } from './pdf.ts';
import { isNoteName, MARKDOWN, PDF, type SourceFile } from './tree.ts';

const { basename, dirname, extname, join } = path.posix;

/** A link to a missing file of these types is not a link to a note. `[[Node.js]]` is, unless such a file exists. */
const ATTACHMENT =
  /\.(png|jpe?g|gif|svg|webp|avif|bmp|heic|tiff?|mp[34]|m4[av]|wav|og[gv]|opus|3gp|flac|webm|mov|mkv|pdf|epub|[ct]sv|docx?|xlsx?|pptx?|od[pst]|zip|canvas|base)$/i;
const HASH_DIGITS = 8;
/** The suffixes that iCloud, Google Drive and file managers add to copies. People also number chapters this way. */
const NUMBERED = /(?: \d{1,2}| ?\(\d{1,2}\)|(?: -)? copy(?: \d{1,2})?)$/i;
/** How much of its opening a numbered note must share with the unnumbered one, to look like a copy. */
const SAME_OPENING = 60;

interface NoteFile extends Note {
  /** From the source's top. */
  name: string;
  file: string;
  /** Its path within the site, without the extension. */
  stem: string;
  slug: string;
}

/** FedWiki's rule, widened to the letters of every script, and cut to leave room for a hash. */
export function slugOf(name: string): string {
  const slug = slugBy(/[^\p{L}\p{N}\p{M}-]|\p{VS}/gu, name.replaceAll('/', '-'));
  const { read } = new TextEncoder().encodeInto(slug, new Uint8Array(MAX_NAME_BYTES - 2 * HASH_DIGITS - 2));
  return slug.slice(0, read).normalize('NFC');
}

const hashed = (slug: string, text: string): string => `${slug || 'note'}-${sha256Hex(text).slice(0, HASH_DIGITS)}`;

/**
 * The rules for making a slug. All notes that collide move on to the next rule, so the order of files does not matter.
 */
const SLUG_RULES: ((note: NoteFile) => string)[] = [
  ({ stem }) => slugOf(basename(stem)),
  ({ file, stem }) => slugOf(MARKDOWN.test(file) ? stem : `${stem}-${extname(file)}`),
  ({ stem, slug }) => (slug === fileKey(stem) ? slug : hashed(slug, stem)),
  ({ file, slug }) => hashed(slug, file),
];

function assignSlugs(notes: NoteFile[], taken: Set<string>): void {
  let waiting = notes;
  for (let round = 0; waiting.length > 0; round++) {
    const rule = SLUG_RULES[Math.min(round, SLUG_RULES.length - 1)] as (note: NoteFile) => string;
    const claims = new Map<string, NoteFile[]>();
    for (const note of waiting) {
      note.slug = rule(note);
      addTo(claims, note.slug, note);
    }
    waiting = [];
    for (const [slug, claimants] of claims) {
      if (claimants.length === 1 && !taken.has(slug)) taken.add(slug);
      else for (const note of claimants) waiting.push(note);
    }
  }
}

/** Gives the slug that a link means, or nothing for a link to an attachment or within the note. */
function linkResolver(notes: NoteFile[], attachments: Set<string>): (from: NoteFile, link: Link) => string[] {
  const [byPath, byEnding, byName] = [
    new Map<string, NoteFile>(),
    new Map<string, NoteFile>(),
    new Map<string, NoteFile>(),
  ];
  const claim = (map: Map<string, NoteFile>, key: string, note: NoteFile): unknown =>
    map.has(key) || map.set(key, note);
  const depthOf = ({ stem }: NoteFile): number => stem.split('/').length;
  const shallowFirst = notes.toSorted((a, b) => depthOf(a) - depthOf(b) || compareText(a.stem, b.stem));
  const byExactPath = new Map(notes.map((note) => [note.stem, note]));
  for (const note of shallowFirst) {
    const folders = fileKey(note.stem).split('/');
    claim(byPath, folders.join('/'), note);
    for (const i of folders.keys()) claim(byEnding, folders.slice(i).join('/'), note);
    for (const alias of note.aliases) claim(byName, fileKey(alias), note);
  }
  for (const note of shallowFirst) claim(byName, fileKey(note.title), note);
  const at = (stem: string): NoteFile | undefined => byExactPath.get(stem) ?? byPath.get(fileKey(stem));

  return (from, { target, wiki }) => {
    const stem = composed(target).replace(MARKDOWN, '');
    if (!stem) return [];
    const isPath = stem.includes('/');
    const fromTop = at(stem.replace(/^\//, ''));
    const fromHere = stem.startsWith('/') ? undefined : at(join(dirname(from.stem), stem));
    const byPlace = wiki && isPath ? (fromTop ?? fromHere) : (fromHere ?? fromTop);
    const note = byPlace ?? byEnding.get(fileKey(stem)) ?? (wiki ? byName.get(fileKey(stem)) : undefined);
    if (note) return [note.slug];
    const meansNote = wiki
      ? !ATTACHMENT.test(target) && !attachments.has(fileKey(basename(target)))
      : MARKDOWN.test(target);
    // A dangling link keeps its folders, so that it is not mistaken for a note of the same name elsewhere.
    const dangling = meansNote && slugOf(wiki ? stem : join(dirname(from.stem), stem).replaceAll('../', 'up/'));
    return dangling ? [dangling] : [];
  };
}

function readNote({ name, file }: SourceFile, readLog: ReadLog): Note {
  const remarks = readLog.remarksOn(name);
  if (MARKDOWN.test(name)) return parseNote(readText(file), remarks);
  const story = PDF.test(name) ? readPdf(file, remarks, readLog.pdfs) : parsePlainText(readText(file));
  return { ...story, title: '', aliases: [], links: [] };
}

/** Warns about notes that look like copies. They are still baked, because a name cannot prove that a note is a copy. */
function warnOfCopies(notes: NoteFile[], readLog: ReadLog): void {
  const byStem = new Map(notes.map((note) => [note.stem, note]));
  const openingOf = (note: NoteFile): string => textOf(withoutFrontMatter(note)).trim().slice(0, SAME_OPENING);
  for (const note of notes.filter(({ stem }) => NUMBERED.test(stem))) {
    const original = byStem.get(note.stem.replace(NUMBERED, ''));
    if (original && openingOf(note) && openingOf(note) === openingOf(original)) {
      readLog.warn(note.name, `It looks like a copy of ${quoted(basename(original.name))}. Both are baked.`);
    }
  }
}

export function readVault(files: SourceFile[], readLog: ReadLog): Draft[] {
  readLog.expectNotes(files.filter(({ name }) => isNoteName(name) && !PDF.test(name)).map(({ file }) => file));
  const attachments = new Set<string>();
  const notes = files.flatMap((source): NoteFile | [] => {
    const { name, inSite } = source;
    if (!MARKDOWN.test(name) && basename(name).includes('.')) attachments.add(fileKey(basename(name)));
    if (!isNoteName(name)) {
      readLog.skip(name, 'It is not Markdown, plain text or a PDF.');
      return [];
    }
    const note = readLog.take(name, () => readNote(source, readLog));
    if (!note) return [];
    // Count the text's size, not the file's. Most of a PDF may be pictures.
    if (PDF.test(name)) readLog.addBytes(Buffer.byteLength(textOf(note)));
    return { ...note, name, file: inSite, stem: inSite.normalize('NFC').replace(/\.[^.]*$/, ''), slug: '' };
  });
  warnOfCopies(notes, readLog);
  // Markdown chooses first, so that exporting `Plan.md` to `Plan.pdf` does not take its slug away.
  const isMarkdown = ({ file }: NoteFile): boolean => MARKDOWN.test(file);
  const taken = new Set(['']);
  assignSlugs(notes.filter(isMarkdown), taken);
  assignSlugs(
    notes.filter((note) => !isMarkdown(note)),
    taken,
  );
  const resolve = linkResolver(notes.filter(isMarkdown), attachments);
  return notes
    .map((note): Draft => {
      const { slug, stem, story, posture, tags, description, sourceHash } = note;
      const title = note.title || titleFrom(basename(stem)) || slug;
      const links = [...new Set(note.links.flatMap((link) => resolve(note, link)))].sort();
      const aliases = note.aliases.length > 0 ? note.aliases : undefined;
      return {
        slug,
        title,
        story,
        posture,
        links,
        date: 0,
        aliases,
        tags,
        description,
        source: note.file.normalize('NFC'),
        sourceHash,
      };
    })
    .sort((a, b) => compareText(a.slug, b.slug));
}
