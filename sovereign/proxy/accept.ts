// The owner's review of tools that have changed.
import { say, sayOutcome } from '../../shared/host/terminal.ts';
import { canonical } from '../../shared/json.ts';
import { quoted } from '../../shared/text.ts';
import { canAsk, confirm } from '../confirm.ts';
import { type Change, changesIn } from './pins.ts';

/** Characters that a model reads and a terminal does not show. */
const reveal = (text: string): string =>
  text.replace(/\p{Default_Ignorable_Code_Point}/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);

function sayChange({ pinned, offered }: Change): void {
  say(`The tool ${quoted(offered.name)} ${pinned ? 'has changed' : 'has a damaged pin'}:`);
  const [before, after] = [new Map(Object.entries(pinned ?? {})), new Map(Object.entries(offered))];
  for (const member of new Set([...before.keys(), ...after.keys()])) {
    const [old, fresh] = [before, after].map((tool) => tool.has(member) && canonical(tool.get(member)));
    if (old === fresh) continue;
    if (old) say(reveal(`  - ${member}: ${old}`));
    if (fresh) say(reveal(`  + ${member}: ${fresh}`));
  }
}

export async function acceptChanges(folder: string): Promise<void> {
  const changes = changesIn(folder);
  if (changes.length === 0)
    say('No changed tool is waiting. The proxy notes a change when a client next lists the tools.');
  for (const change of changes) {
    sayChange(change);
    const accepted = !canAsk() || (await confirm('Accept it?'));
    if (accepted) change.accept();
    sayOutcome(accepted, accepted ? 'Accepted.' : 'It stays blocked.');
  }
}
