// Masks the secrets in a text that will be stored or shown. Each finder gets the same text, and only reports where
// secrets are. Every pattern is bounded, or starts only at the edge of a run of characters, so the time is linear.
import { issuedTokens } from '../../shared/secrets/issuers.ts';
import { type KnownSecret, secretFileKind } from '../../shared/secrets/known.ts';
import { masked, type Span } from '../../shared/secrets.ts';
import type { Effect } from '../effects.ts';
import { actsOf } from './acts.ts';
import { blockSecrets } from './blocks.ts';
import { throughColours } from './colours.ts';
import { positionedSecrets, printedBy, runsIn, secretsOfRuns } from './commands.ts';
import { secretsInFiles } from './files.ts';
import { isMadeUp, isPath } from './looks.ts';
import { namedSecrets } from './named.ts';
import { phrasedSecrets } from './phrases.ts';
import { randomTokens } from './tokens.ts';
import { valueFinder } from './values.ts';

export type Mask = (text: string) => string;

type Finder = (text: string) => Span[];
type Value = { value: string; name?: string };

const FINDERS: Finder[] = [issuedTokens, blockSecrets, phrasedSecrets, namedSecrets, positionedSecrets, randomTokens];
export const MASKS = /\[secret(?::[\w.-]{1,60})?\]/g;
const MOST_OF_CALL = 200;
const MOST_FILES_OF_CALL = 8;

/** Finds the secrets that can be recognised by their form, their name or their position. */
function apparentSecrets(text: string): Span[] {
  // Skip a single short word at once. Most names and values in a large result are of that kind.
  if (/^[\w-]{0,15}$/.test(text)) return [];
  // JSON and `printf` write a line break as `\n`. Each replacement has the same length, so positions do not shift.
  const view = text
    .replace(/\\[nrt]/g, (written) => (written === '\\n' ? '\v\n' : '\v '))
    .replace(MASKS, (mask) => '*'.repeat(mask.length));
  return FINDERS.flatMap((find) => find(view)).map(({ start, end }) => ({ start, end }));
}

/** Returns the secret values in a text that are distinctive enough to search for in other texts. */
export function secretsInText(text: string): string[] {
  const values = throughColours(text, apparentSecrets).map(({ start, end }) => text.slice(start, end));
  return [...new Set(values)].filter((value) => value.length >= 8 && isMadeUp(value));
}

/** Splits a multi-line secret, because output may put a line number or a diff's sign before each of its lines. */
const linesOf = (secret: Value): Value[] =>
  /\n|\\n/.test(secret.value)
    ? [secret.value, ...secret.value.split(/\r?\n|\\n/).filter(({ length }) => length >= 16)]
        .filter((value) => !value.includes('-----'))
        .map((value) => ({ ...secret, value }))
    : [secret];

function finderOf(values: Value[]): Finder {
  const find = valueFinder(values.flatMap(linesOf));
  return (text) =>
    find(text).map(({ start, end, secret: { value, name } }) => {
      if (value.startsWith(text.slice(start, end))) return { start, end, name };
      // Widen an encoded match by a character at each end, since in base64 those also hold some bits of the value.
      const lead = /[\w+/]$/.test(text.slice(start - 1, start)) ? 1 : 0;
      return { start: start - lead, end: end + (/^[\w+/]?=*/.exec(text.slice(end, end + 3))?.[0].length ?? 0), name };
    });
}

/** Caches the last index, because a project's values seldom change and indexing them is slower than masking a call. */
let latest: { key: string; find: Finder } | undefined;

function knownFinder(known: KnownSecret[]): Finder {
  const key = known.map(({ name, value }) => `${name}\0${value}`).join('\0');
  if (latest?.key !== key) latest = { key, find: finderOf(known) };
  return latest.find;
}

/** The values that the call itself reveals to be secrets. Its result may repeat one with no name or flag beside it. */
function valuesOfCall(effects: Effect[]): Value[] {
  const scripts = new Set(effects.flatMap(({ script }) => script?.text ?? []));
  // To find what a shell writes into a file, look at the arguments of `echo` and at here-documents in the script.
  const printed = (): string => [...runsIn(effects).map(({ words }) => printedBy(words)), ...scripts].join('\n');
  const writes = effects.flatMap((effect) =>
    effect.kind === 'write' && secretFileKind(effect.target.path) ? effect : [],
  );
  const written = writes.slice(0, MOST_FILES_OF_CALL).map(({ target, texts, script }) => ({
    file: target.path,
    text: [...(texts ?? []), script ? printed() : ''].join('\n'),
  }));
  const shown = [...secretsOfRuns(runsIn(effects)), ...[...scripts].flatMap(secretsInText)];
  const isDistinct = (value: string): boolean => isMadeUp(value) || value.length >= 12;
  return [
    ...secretsInFiles(written),
    ...shown
      .filter(isDistinct)
      .slice(0, MOST_OF_CALL)
      .map((value) => ({ value })),
  ];
}

/** A command such as `gh auth token` prints its secret alone on a line. */
function printedAlone(text: string): Span[] {
  return [...text.matchAll(/^\S{6,}(?=\r?$)/gm)]
    .filter(([word]) => isMadeUp(word) && !isPath(word) && !/^[\w.-]+=[^=]|:\/\/|^[[{]/.test(word))
    .map(({ 0: word, index }) => ({ start: index, end: index + word.length }));
}

const printsSecret = (effect: Effect): boolean =>
  (effect.kind === 'print' && effect.secret === 'value') ||
  (effect.kind === 'danger' && effect.rule === 'secrets.print');

/**
 * Returns a function that masks secrets. Make one for each event, and use it for all of that event's texts. `known` are
 * the project's secrets, and `effects` are those of the call, if there is one. Masking keeps the number of lines.
 */
export function maskWith(known: KnownSecret[] = [], effects: Effect[] = []): Mask {
  const finders = [knownFinder(known), finderOf(valuesOfCall(effects)), apparentSecrets];
  if (effects.some(printsSecret)) finders.push(printedAlone);
  const isAct = actsOf(effects);

  /** Shortens or drops a mask that would hide an action. In `TOKEN=abc123;reboot`, only `abc123` is masked. */
  function shortOfActs(text: string, span: Span): Span[] {
    const value = text.slice(span.start, span.end);
    if (!isAct(value)) return [span];
    const word = value.split(/[\s;|&()<>`]/, 1)[0] as string;
    return word && !isAct(word) && !span.name ? [{ ...span, end: span.start + word.length }] : [];
  }

  const findAll: Finder = (text) => finders.flatMap((find) => find(text)).flatMap((span) => shortOfActs(text, span));
  return (text) => masked(text, throughColours(text, findAll));
}
