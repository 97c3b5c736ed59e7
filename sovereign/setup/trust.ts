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

/** The key of each handler in a file of hooks, in order. */
export function handlerKeys({ file, value }: Draft, settings: HookSettings): HandlerKey[] {
  const ours = hooksIn(value, settings).map(({ handler }) => handler);
  if (!fs.existsSync(file)) return [];
  const realFile = path.join(fs.realpathSync(path.dirname(file)), path.basename(file));
  return Object.entries(objectIn(value.hooks)).flatMap(([event, groups]) =>
    listIn(groups).flatMap((group, place) =>
      listIn(objectIn(group).hooks).map((handler, index) => ({
        key: [realFile, event.replace(/(?<!^)[A-Z]/g, '_$&').toLowerCase(), place, index].join(':'),
        isOurs: ours.includes(handler as JsonObject),
      })),
    ),
  );
}

/** `before` and `after` are the handlers with ours and without. */
export async function removeTrust(config: Draft, before: HandlerKey[], after: HandlerKey[]): Promise<void> {
  const answers = { ...objectIn(valueAt(config.value, ANSWERS)) };
  const stale = before.filter(({ isOurs }) => isOurs).map(({ key }) => key);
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
