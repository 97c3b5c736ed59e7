// A client that asks its user to trust each hook stores the answers in its config, under keys that give each handler's
// position. When our handlers are removed, so are their answers. The handlers after ours then move up, so their answers
// must move too, or the client would start to skip them.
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
const realFileOf = (file: string): string => path.join(fs.realpathSync(path.dirname(file)), path.basename(file));

/** The key of each handler in a file of hooks, in order. */
export function handlerKeys({ file, value }: Draft, settings: HookSettings): HandlerKey[] {
  const { trustKey } = settings;
  if (!trustKey) return [];
  const ours = hooksIn(value, settings).map(({ handler }) => handler);

  return Object.entries(objectIn(value.hooks)).flatMap(([event, groups]) =>
    listIn(groups).flatMap((group, place) =>
      listIn(objectIn(group).hooks).map((handler, index) => ({
        key: trustKey(realFileOf(file), { event, path: ['hooks', event, place, 'hooks', index] }),
        isOurs: ours.includes(handler as JsonObject),
      })),
    ),
  );
}

/** `before` and `after` are the handlers in `hooks` before and after ours were removed. */
export async function removeTrust(
  config: Draft,
  hooks: Draft,
  before: HandlerKey[],
  after: HandlerKey[],
): Promise<void> {
  if (!hooks.bytes) return;
  const answers = { ...objectIn(valueAt(config.value, ANSWERS)) };
  // A system install removes our handlers but leaves their answers. If no handler is left, every answer is stale.
  const stale =
    after.length === 0
      ? Object.keys(answers).filter((key) => key.startsWith(`${realFileOf(hooks.file)}:`))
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
