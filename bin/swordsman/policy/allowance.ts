// How a proposed permission is shown, by `approve` and by `policy suggest`.
import { type Permission, type Subject, subjectOf } from '../../../guard/permissions/schema.ts';
import { shellWord } from '../../../shared/text.ts';

const MEANINGS: Record<Subject, string> = {
  command: 'Any agent can run this command, in any folder of the project.',
  path: 'Any agent in the project can read, change or delete this file.',
  host: "Any agent's tools in the project can open this host and port.",
  tool: 'Any agent in the project can call a tool of this name, with any arguments that the guard accepts.',
  rule: 'This rule no longer stops any agent in the project.',
};

export const meaningOf = (permission: Permission): string => MEANINGS[subjectOf(permission)];

/** The command that adds a permission, quoted for a POSIX shell. */
export function allowCommand(permission: Permission): string {
  const subject = subjectOf(permission);
  const words = [`--${subject}`, permission[subject] ?? '', '--project', permission.project ?? '.'];
  return `sovereign policy allow ${words.map(shellWord).join(' ')}`;
}
