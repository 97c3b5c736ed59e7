// The words that the account's commands share. Everything that an agent wrote passes through `printable` when it is shown.
import os from 'node:os';
import path from 'node:path';
import type { CallDetails } from '../../../shared/formats/account/details.ts';
import { styled } from '../../../shared/host/terminal.ts';
import type { DetailsState, RecordedCall } from '../../../swordsman/owner/account/read.ts';

const two = (number: number): string => String(number).padStart(2, '0');

/** Such as `Fri Dec 25 2026`, in local time. */
export const dayOf = (at: string): string => new Date(at).toDateString();

export function clockOf(at: string): string {
  const time = new Date(at);
  return [time.getHours(), time.getMinutes(), time.getSeconds()].map(two).join(':');
}

export function durationOf(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
  const minutes = Math.round(ms / 60_000);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${two(minutes % 60)} min`;
}

const inside = (file: string, folder: string): string | undefined =>
  file.startsWith(folder + path.sep) ? file.slice(folder.length + 1) : undefined;

/** A path from the project's folder if it is in there, and else with `~` for the home folder. */
export function shortPath(file: string, project?: string | null): string {
  const atHome = inside(file, os.homedir());
  return (project && inside(file, project)) || (atHome ? path.join('~', atHome) : file);
}

/** The arguments that best say what a call does, in the order in which they are tried. */
const TELLING = ['command', 'cmd', 'url', 'pattern', 'query', 'file_path', 'filePath', 'path', 'description'];

/** What a call does, in a line. */
export function gistOf({ arguments: given, files, project }: CallDetails): string {
  if (files) return files.map((file) => shortPath(file, project)).join(' ');
  const name = TELLING.find((telling) => typeof given[telling] === 'string');
  if (!name) return Object.keys(given).length > 0 ? JSON.stringify(given) : '';
  return /path$/i.test(name) ? shortPath(String(given[name]), project) : String(given[name]);
}

export const oneLine = (text: string): string =>
  text.trim().replace(/\s+/g, (gap) => (gap.includes('\n') ? ' ⏎ ' : ' '));

export const STATE_WORDS: Record<Exclude<DetailsState, 'kept'>, string> = {
  forgotten: 'details erased by the owner',
  missing: 'MISSING: the details are gone, and the ledger records no erasure',
  altered: 'ALTERED: the details do not match the ledger',
};

export const stateLine = (state: keyof typeof STATE_WORDS): string =>
  styled(state === 'forgotten' ? 'dim' : 'red', `(${STATE_WORDS[state]})`);

/** Such as `ok`, `denied` or `asked, ran`, and its colour. */
export function statusOf({
  decision,
  outcome,
}: Pick<RecordedCall, 'decision' | 'outcome'>): [Parameters<typeof styled>[0], string] {
  const ending = outcome === 'succeeded' ? 'ok' : outcome;
  if (decision === 'denied') return ['red', ending ? 'denied, RAN' : 'denied'];
  if (decision === 'asked') return ['yellow', outcome ? `asked, ${outcome === 'failed' ? outcome : 'ran'}` : 'asked'];
  return ending ? [ending === 'failed' ? 'red' : 'green', ending] : ['dim', 'allowed'];
}
