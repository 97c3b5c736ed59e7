// `sovereign proxy --accept`: the owner reviews each tool that differs from its pin.
import { readSettings } from '../../shared/host/settings.ts';
import { canonical } from '../../shared/json.ts';
import { type Change, changesIn, folderFor } from './pins.ts';

export interface ChangedTool {
  name: string;
  isPinDamaged: boolean;
  /** Each member that differs, as JSON. One side is missing if the member was added or removed. */
  members: { name: string; pinned: string | undefined; offered: string | undefined }[];
}

export interface Reviewer {
  accepts(tool: ChangedTool): Promise<boolean>;
  decided(accepted: boolean): void;
}

function compare({ pinned, offered }: Change): ChangedTool {
  const [before, after] = [new Map(Object.entries(pinned ?? {})), new Map(Object.entries(offered))];
  const jsonOf = (tool: Map<string, unknown>, name: string): string | undefined =>
    tool.has(name) ? canonical(tool.get(name)) : undefined;
  const members = [...new Set([...before.keys(), ...after.keys()])]
    .map((name) => ({ name, pinned: jsonOf(before, name), offered: jsonOf(after, name) }))
    .filter((member) => member.pinned !== member.offered);
  return { name: offered.name, isPinDamaged: !pinned, members };
}

/** Reviews the tools of the server with this command, or with no command those of all. Returns how many had changed. */
export async function reviewChanges(command: string[], reviewer: Reviewer): Promise<number> {
  const { pins } = readSettings();
  const changes = changesIn(command.length > 0 ? folderFor(pins, command) : pins);
  for (const change of changes) {
    const accepted = await reviewer.accepts(compare(change));
    if (accepted) change.accept();
    reviewer.decided(accepted);
  }
  return changes.length;
}
