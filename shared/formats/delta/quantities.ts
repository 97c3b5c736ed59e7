// Reads the numbers in an English sentence, with their units. Where it cannot be sure, it reads nothing.

export interface Quantity {
  /** As it was written. */
  text: string;
  value: number;
  /** A unit, or the thing counted. Empty for a bare number. */
  unit: string;
  /** Whether the sentence makes it a floor or a ceiling. */
  bound?: 'least' | 'most';
}

const MAX_READ = 4000;

const SCALES = new Map(Object.entries({ thousand: 1e3, million: 1e6, billion: 1e9, bn: 1e9, trillion: 1e12 }));
const UNITS = new Map(
  [
    '% percent',
    'm metre meter',
    'km kilometre kilometer',
    'ft foot feet',
    'mi mile',
    'kg kilogram kilo',
    '$ dollar usd',
    '€ euro eur',
    '£ gbp',
  ].flatMap((names) => names.split(' ').map((name) => [name, names.split(' ')[0] as string] as const)),
);
/** Words that follow a number without being what it counts. */
const NO_UNIT = /^(and|or|but|in|on|at|by|to|of|for|from|with|as|is|was|are|were|the|this|last|now|today|so)$/;

/** Not the digits of a name, date, time or range, such as B2, COVID-19, 2026-06-05, 10:30 or 5-10. */
const NUMBER =
  /(?<![\p{L}\d.,:/–-])([-−]?)([$€£]?)(\d{1,3}(?:,\d{3}){1,6}|\d{1,20})(\.\d{1,20})?(?!\d|[.,:/–-]\d)(?: ?(thousand|million|billion|bn|trillion)\b)?(?: ?(%|per cent\b|°?\p{L}{1,30}))?/giu;
const NEGATION = /\b(not|no|never|neither|nor|cannot|false|untrue)\b|n['’]t\b/i;
const NEGATED = new RegExp(`(${NEGATION.source})( \\S+){0,2} $`, 'i');
const LEAST =
  /\b(above|over|(more|greater|higher|taller|longer|larger|older) than|at least|exceed(s|ed)?|pass(es|ed)?) $|[>≥] ?$/i;
const MOST = /\b(below|under|(less|fewer|lower|shorter|smaller|younger) than|at most|up to|within) $|[<≤] ?$/i;

export const isYear = (written: string): boolean => /^(1[5-9]|20)\d\d$/.test(written);

export const isNegated = (sentence: string): boolean => NEGATION.test(sentence);

/** Years, numbers in names (Apollo 11) and numbers that the sentence denies are left out. */
export function quantitiesIn(whole: string): Quantity[] {
  const sentence = whole.slice(0, MAX_READ).replace(/\s+/g, ' ');
  return [...sentence.matchAll(NUMBER)].flatMap((match) => {
    const [written, sign, currency, digits = '', fraction = '', scale = '', after = ''] = match;
    const before = sentence.slice(Math.max(0, match.index - 60), match.index);
    const word = NO_UNIT.test(after.toLowerCase())
      ? ''
      : after
          .toLowerCase()
          .replace(' ', '')
          .replace(/(?<=..)s$/, '');
    const known = currency || UNITS.get(word);
    const bound = LEAST.test(before) ? 'least' : MOST.test(before) ? 'most' : undefined;
    const isLabel =
      isYear(digits + fraction) ||
      (!bound && /\p{Lu}\p{L}* $/u.test(before) && !/\b(about|around|some|only) $/i.test(before));
    if ((isLabel && !known && !scale) || NEGATED.test(before)) return [];
    const value =
      Number(`${sign && '-'}${digits.replaceAll(',', '')}${fraction}`) * (SCALES.get(scale.toLowerCase()) ?? 1);
    // "$5m" and "5k" may or may not be scaled, so the letter stays in the unit.
    const unit = currency && /^[kmb]$/.test(word) ? currency + word : (known ?? word);
    const text = after && (!word || (currency && unit === currency)) ? written.slice(0, -after.length).trim() : written;
    return { text, value, unit, bound };
  });
}
