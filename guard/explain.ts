// Effects in plain words, for a person who wants to know why a call was stopped.
import { shellWord } from '../shared/text.ts';
import type { Effect, Target, Write } from './effects.ts';
import { withMarksShown } from './read/marks.ts';

const READS = { name: 'names', load: 'loads', content: 'reads' } as const;
const WRITES: Record<Write['how'], string> = {
  edit: 'edits',
  replace: 'writes',
  empty: 'empties',
  folder: 'makes the folder',
};
const SENT = { data: 'data', secret: 'a secret', literal: 'a secret that is written in the call' } as const;

function pathOf({ path, real, remote }: Target, deep: unknown = false): string {
  const notes = [
    real !== path && `, which leads to ${real}`,
    deep === true && ', and all in it',
    remote && ', on another machine',
  ];
  return [path, ...notes].filter(Boolean).join('');
}

function wordsFor(effect: Effect): string {
  switch (effect.kind) {
    case 'read':
      return `${READS[effect.use]} ${pathOf(effect.target, effect.deep)}`;
    case 'write':
      return `${WRITES[effect.how]} ${pathOf(effect.target)}`;
    case 'delete':
      return `deletes ${pathOf(effect.target, effect.deep)}`;
    case 'move':
      return `moves away ${pathOf(effect.target)}`;
    case 'chmod':
      return `changes the mode or owner of ${pathOf(effect.target, effect.deep)}`;
    case 'run':
      return `runs ${effect.words.map((word) => shellWord(word)).join(' ')}`;
    case 'tool':
      return `uses the tool ${effect.name}`;
    case 'connect':
      return `connects to ${effect.url}`;
    case 'send':
      return `sends ${SENT[effect.carries]} to ${effect.to.join(', ') || 'another machine'}`;
    case 'print':
      return effect.secret === 'value' ? 'shows the model a secret' : 'shows the model a file that may hold secrets';
    case 'danger':
      return `does something that the rule ${effect.rule} watches for`;
  }
}

/** For example, `deletes /work/app/data, and all in it`. */
export const describeEffect = (effect: Effect): string => withMarksShown(wordsFor(effect));
