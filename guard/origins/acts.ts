// Types that describe what a call does outside this machine or its project, and whom it affects.
import { hostOf } from '../address.ts';
import { shapeOf, shapesIn } from './text.ts';
import type { Kind } from './wording.ts';

/** Something that was chosen for a call. The first five name a party, and a `value` is any other argument. */
export interface Choice {
  what: 'address' | 'account' | 'key' | 'host' | 'recipient' | 'link' | 'repository' | 'package' | 'command' | 'value';
  value: string;
}

export interface Act {
  kind: Kind;
  /** The tool or program. If the person approves an act, the approval is remembered under this name. */
  name: string;
  /** The words of the tool's name, with the verb first. */
  words: string[];
  choices: Choice[];
  /** The name of the MCP server or tool that performs the act, in the same form as `Source.name`. */
  server?: string | undefined;
  /** For a visit, the whole address. */
  url?: string;
  at?: string | undefined;
}

/** A place where strangers can write. */
export interface Source {
  /** The name by which the source is shown to the person. */
  name: string;
  host?: string;
  server?: string;
  /** A `service` answers with both structured fields and prose. A web page or a file counts as prose only. */
  form: 'web' | 'file' | 'service';
}

/** Strips a link's scheme, login, query and final slash, so that it can be found however a text spells it. */
export const placeOf = (url: string): string =>
  url
    .slice(0, 2048)
    .replace(/^[a-z+]{2,12}:\/\/([^/@]{0,300}@)?/i, '')
    .replace(/^www\./i, '')
    .replace(/[?#].*/s, '')
    .replace(/(\.git)?\/?$/, '');

/** Returns a link's host, and also the link if it has a path, because many people share a host such as a code forge. */
export function choicesOfUrl(url: string): Choice[] {
  const [host, place] = [hostOf(url.slice(0, 2048))?.replace(/^www\./, ''), placeOf(url)];
  if (!host) return [];
  return [{ what: 'host', value: host }, ...(place.includes('/') ? [{ what: 'link' as const, value: place }] : [])];
}

/** The addresses, accounts and links that a message mentions. They are plain values, since it is not sent to them. */
export const mentionsIn = (text: string): Choice[] =>
  shapesIn(text).map((value) => ({ what: 'value', value: shapeOf(value) === 'link' ? placeOf(value) : value }));
