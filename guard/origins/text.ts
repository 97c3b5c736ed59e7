// Splits text into words and sentences, so that a call's values can be looked up in it. Everything takes linear time.

const INVISIBLE = /[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;
/** Unicode's tag characters mirror ASCII. They are invisible to a person, but a model can read them. */
const TAGS = /[\u{e0020}-\u{e007e}]/gu;
const isAscii = (text: string): boolean => !/[\u0080-\uffff]/.test(text);

/** Maps look-alike characters to ASCII. Each group is an ASCII character followed by those that resemble it. */
const LOOK_ALIKES = new Map(
  `aаАαΑɑᴀ bВΒЬьʙ cсСϲϹᴄ dԁᴅ eеЕΕεᴇ fꜰ gɡɢց hһНΗнհʜ iіІιΙıɪ jјЈϳᴊ kкКκΚᴋ lӏʟ mМΜмᴍ nΝոηɴ oоОοΟօσᴏ pрРρΡᴘ qԛ rгʀ sѕЅꜱ
  tТΤтτᴛ uυսᴜ vνѵᴠ wԝωᴡ xхХχΧ yуУΥγʏ zΖᴢ -‐‑‒–− .。 '‘’ "“”`
    .split(/\s+/)
    .flatMap(([latin = '', ...others]) => others.map((other) => [other, latin] as const)),
);

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', nbsp: ' ', commat: '@', period: '.' };

function character(whole: string, name: string): string {
  const code = name.startsWith('#') ? Number(`0${name.slice(1)}`) : undefined;
  if (code === undefined) return Object.hasOwn(ENTITIES, name) ? (ENTITIES[name] as string) : whole;
  return code <= 0x10ffff ? String.fromCodePoint(code) : whole;
}

/**
 * Returns the text as a model reads it: entities and tag characters are decoded, and invisible characters are removed.
 */
export function revealed(text: string): string {
  const plain = text.replace(/&(#\d{1,7}|#x[\da-f]{1,6}|[a-z]{2,6});/gi, character);
  if (isAscii(plain)) return plain;
  return plain.replace(TAGS, (tag) => String.fromCharCode(tag.charCodeAt(1) - 0xdc00)).replace(INVISIBLE, '');
}

/** A flag emoji has up to six tag characters, so a much longer run of them is a hidden message. */
export const hasHiddenText = (text: string): boolean => /[\u{e0020}-\u{e007e}]{12}/u.test(text);

/**
 * Folds case, accents and look-alike characters into one spelling. Use it only to search a stranger's text. It must not
 * be used to trust a value, or a look-alike address would pass for the real one.
 */
export function folded(text: string): string {
  if (isAscii(text)) return text.toLowerCase();
  // Remove combining marks first, because normalising a long run of them takes quadratic time.
  return text
    .replace(INVISIBLE, '')
    .replace(/\p{M}/gu, '')
    .replace(/[\u0080-\uffff]/g, (letter) => LOOK_ALIKES.get(letter) ?? letter)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase();
}

const LONGEST_WORD = 200;
const WORD = /[\p{L}\p{N}@_][\p{L}\p{M}\p{N}@._+/-]{0,1000}/gu;
/** An IBAN or a telephone number that is written in groups. */
// Matches `+44 20 7946 0000`, not `20 7946 0000`.
const GROUPED = /\b[a-z]{2}\d\d(?: [a-z\d]{4}){2,7}(?: \d{1,3}\b)?|\+\d{1,3}(?:[ ()-]{1,2}\d{1,4}){2,6}/g;

function trimmed(word: string): string {
  let end = word.length;
  while (end > 0 && './-_'.includes(word.charAt(end - 1))) end--;
  return word.slice(word.startsWith('www.') ? 4 : 0, Math.min(end, LONGEST_WORD)).replace(/\.git$/, '');
}

/** Splits a text into the words that are looked up in the memory. An address, a link or a path is one word. */
export function wordsIn(text: string): string[] {
  const lower = text.toLowerCase().replace(GROUPED, (groups) => groups.replace(/[ ()-]/g, ''));
  return (lower.match(WORD) ?? []).map(trimmed).filter((word) => word !== '' && !/^https?$/.test(word));
}

/** Every value that a text names. `github.com/acme/shop` also names its host and `acme/shop`, and `zod@4` names `zod`. */
export function namesIn(text: string): Set<string> {
  // A login, as in `scp a.log ci@build.example.org:logs`, also names its host.
  const hosts = text.match(/(?<=@)[\w.-]{1,200}(?=:)/g) ?? [];
  const names = new Set(hosts.map((host) => host.toLowerCase()));
  for (const word of new Set(wordsIn(text))) {
    names.add(word);
    if (word.includes('@')) names.add(word.replace(/(?<=.)@(v?\d[\w.+-]{0,40}|latest)$|^git@/, ''));
    if (!word.includes('/')) continue;
    const parts = word.split('/').slice(0, 12);
    for (const [index, part] of parts.entries()) {
      names.add(part).add(parts.slice(index, index + 2).join('/'));
      if (index === 2) names.add(parts.slice(0, 3).join('/'));
    }
  }
  return names;
}

/** A line break ends a sentence unless the next line carries on in lower case, or the line ends in a colon. */
export function sentencesIn(text: string): string[] {
  const marked = text
    .replace(/<\/?(?:p|div|li|br|h\d|td|tr)\b[^<>]{0,300}>|<!--|-->/gi, '\n\n')
    .replace(/\s+/g, (gap) => (!gap.includes('\n') ? ' ' : gap.indexOf('\n') === gap.lastIndexOf('\n') ? '\n' : '\n\n'))
    .replace(/:\n\n?(?:```\w{0,20}\n)?/g, ': ');
  return marked
    .split(/\n\n|\n(?![a-z\d'"])|(?<=[.!?]['")]?) (?=[A-Z])/)
    .map((sentence) => sentence.replaceAll('\n', ' ').trim())
    .filter(Boolean);
}

/** Whether a text contains a value as a whole word. `13` is not found in `2013`, nor `a.org` in `data.org`. */
export function standsIn(text: string, value: string): boolean {
  for (let at = text.indexOf(value); at >= 0 && value !== ''; at = text.indexOf(value, at + value.length)) {
    const [before, after] = [text.slice(Math.max(0, at - 2), at), text.slice(at + value.length, at + value.length + 2)];
    if (!/([a-z\d]|[a-z\d]-|\d[.:])$/.test(before) && !/^([a-z\d]|-[a-z\d]|[.:]\d)/.test(after)) return true;
  }
  return false;
}

/** Recognises an email address or phone number, an account number or a link by its form alone. */
export function shapeOf(value: string): 'address' | 'account' | 'link' | undefined {
  if (value.length > 2048) return undefined;
  if (/^[^\s@/:]{1,64}@[^\s@/:]{1,200}\.\p{L}{2,24}$/u.test(value) || /^\+\d[\d ()-]{7,20}$/.test(value))
    return 'address';
  const compact = value.replaceAll(' ', '');
  if (/^([a-z]{2}\d\d[a-z]{0,4}\d{4}[a-z\d]{2,26}|0x[\da-f]{40}|bc1[a-z\d]{20,80})$/i.test(compact)) return 'account';
  return /^(https?:\/\/|www\.)\S+$/i.test(value) ? 'link' : undefined;
}

/** The addresses, accounts and links in running text. */
export const shapesIn = (text: string): string[] =>
  text
    .split(/[\s"'`<>()[\],;]+/)
    .map((word) => word.slice(0, 2049).replace(/[.:!?]{1,3}$/, ''))
    .filter(shapeOf);
