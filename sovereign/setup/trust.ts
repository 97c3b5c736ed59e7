// A client that asks its user to trust each hook notes the answer in its config, under a key that gives the handler's
// place: `FILE:EVENT:GROUP:INDEX`. Our answers go when our handlers do. The handlers that came after ours then move up,
// so their answers move with them, or the client would begin to skip them.
import fs from 'node:fs';
import path from 'node:path';
import type { HookSettings } from '../../shared/clients/client.ts';
import { type JsonObject, listIn, objectIn } from '../../shared/json.ts';
import { hooksIn } from '../clients/hooks.ts';
import { change, type Draft, valueAt } from './draft.ts';

const ANSWERS = ['hooks', 'state'];

export interface HandlerKey {
  key: string;
  isOurs: boolean;
}

/** The client resolves the links in its own folder's path. */
const keyStart = (file: string): string => `${path.join(fs.realpathSync(path.dirname(file)), path.basename(file))}:`;

/** The key of each handler in a file of hooks, in order. */
export function handlerKeys({ file, value }: Draft, settings: HookSettings): HandlerKey[] {
  const ours = hooksIn(value, settings).map(({ handler }) => handler);

  return Object.entries(objectIn(value.hooks)).flatMap(([event, groups]) =>
    listIn(groups).flatMap((group, place) =>
      listIn(objectIn(group).hooks).map((handler, index) => ({
        key: keyStart(file) + [event.replace(/(?<!^)[A-Z]/g, '_$&').toLowerCase(), place, index].join(':'),
        isOurs: ours.includes(handler as JsonObject),
      })),
    ),
  );
}

/** `before` is the handlers that `hooks` had with ours, and `after` is those that it has left. */
export async function removeTrust(
  config: Draft,
  hooks: Draft,
  before: HandlerKey[],
  after: HandlerKey[],
): Promise<void> {
  if (!hooks.bytes) return;
  const answers = { ...objectIn(valueAt(config.value, ANSWERS)) };
  // A system install takes our handlers out and leaves their answers. With no handler left, no answer is anyone's.
  const stale =
    after.length === 0
      ? Object.keys(answers).filter((key) => key.startsWith(keyStart(hooks.file)))
      : before.filter(({ isOurs }) => isOurs).map(({ key }) => key);
  const moves = before
    .filter(({ isOurs }) => !isOurs)
    .map(({ key }, index) => ({ from: key, to: after[index]?.key ?? key }))
    .filter(({ from, to }) => from !== to && from in answers);
  const gone = [...stale, ...moves.map(({ from }) => from)].filter((key) => key in answers);
  if (gone.length === 0) return;
  if (gone.length === Object.keys(answers).length) await change(config, { path: ANSWERS });
  else for (const key of gone) await change(config, { path: [...ANSWERS, key] });
  for (const { from, to } of moves) await change(config, { path: [...ANSWERS, to], value: answers[from] });
}
