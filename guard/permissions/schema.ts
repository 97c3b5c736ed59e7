// A permission allows, asks about or denies one command, path, host, tool or rule. docs/reference/policy.md explains them.

import * as z from 'zod';
import { DECISIONS } from '../../shared/call.ts';
import { quoted } from '../../shared/text.ts';
import { RELAXABLE_RULES } from '../rules/calls.ts';
import { COMMAND_RULES } from '../rules/index.ts';
import type { Rule } from '../rules/rule.ts';

export const SUBJECTS = ['command', 'path', 'host', 'tool', 'rule'] as const;
export type Subject = (typeof SUBJECTS)[number];

const MAX_PERMISSIONS = 500;

const commandRules = new Map<string, Rule>(Object.entries(COMMAND_RULES));

export const hostPattern = z
  .string()
  .regex(/^((\*\.)?[\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i, 'Give a host, such as localhost:3000 or *.corp, not a URL.');

export const projectFolder = z
  .string()
  .max(4096)
  .regex(/^(\/|~[/\\]|[a-z]:[/\\])/i, "Give the project's folder as an absolute path.");

/** Matches `--force` and `'two words'`, not `&&` or `$(date)`. */
const WORD = /(?:[^\s'";&|<>()$`]|'[^']*'|"[^"$`]*")+/g;

/** The words of one plain command. Undefined if the text has more to it: an operator, an expansion or an assignment. */
export function plainWords(command: string): string[] | undefined {
  if (/[^ \t]/.test(command.replace(WORD, '')) || /^\w+=/.test(command)) return undefined;
  return command.match(WORD)?.map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
}

/**
 * Removes the wrapper from a pattern in a client's own notation, such as `Bash(git push:*)` or `Read(./secrets/**)`.
 */
export const unwrapped = (pattern: string): string => /^[A-Z]\w+\((.+)\)$/.exec(pattern)?.[1] ?? pattern;

const text = (most: number): z.ZodOptional<z.ZodString> => z.string().trim().min(1).max(most).optional();

const members = {
  action: z.enum(DECISIONS),
  command: text(2000),
  path: text(500),
  host: hostPattern.optional(),
  tool: z
    .string()
    .regex(/^[\w.:/*-]{1,256}$/, "Give a tool's name, in which * stands for any text.")
    .optional(),
  rule: text(100),
  /** This is shown to the agent, and signed with the verdict. */
  reason: text(300),
};

export type Permission = z.output<z.ZodObject<typeof members>> & { project?: string | undefined };

export const subjectOf = (permission: Permission): Subject =>
  SUBJECTS.find((subject) => permission[subject] !== undefined) ?? 'rule';

/** Returns an error message if a permission is malformed or could not take effect. */
function faultOf(permission: Permission): string | undefined {
  const { action, command, rule } = permission;
  if (SUBJECTS.filter((subject) => permission[subject] !== undefined).length !== 1) {
    return `Give exactly one of ${SUBJECTS.join(', ')}.`;
  }
  if (command && action !== 'allow' && !plainWords(unwrapped(command))) {
    return 'Give one plain command, with ordinary spaces and no operator, variable or redirection.';
  }
  if (rule === undefined || RELAXABLE_RULES.includes(rule)) return undefined;
  const known = commandRules.get(rule);
  if (!known)
    return `${quoted(rule)} is no rule that can be set. See docs/reference/guard-rules.md and docs/reference/command-rules.md.`;
  return known.fixed && action === 'allow' ? `The rule ${rule} cannot be relaxed.` : undefined;
}

function listOf(permission: z.ZodType<Permission>): z.ZodArray<z.ZodType<Permission>> {
  const checked = permission.superRefine((value, context) => {
    const message = faultOf(value);
    if (message) context.addIssue({ code: 'custom', message });
  });
  return z.array(checked).max(MAX_PERMISSIONS);
}

export const ownerPermissions = listOf(z.strictObject({ ...members, project: projectFolder.optional() }));

/** A team's permissions have no `project` member, because they apply to the project that contains the file. */
export const teamPermissions = listOf(z.strictObject(members));

const ONLY_STOPS =
  "An organisation's policy can only ask or deny. Put an allowance in a project's file, which each person can trust.";

/** The part of an organisation's policy that the guard applies. */
export const organisationRules = z.strictObject({
  permissions: listOf(z.strictObject({ ...members, action: z.enum(['ask', 'deny'], ONLY_STOPS) })).default([]),
  /** If this is given, the tools of every other MCP server are denied. */
  mcp_servers: z
    .array(z.string().regex(/^\w[\w .:@/-]{0,99}$/, "Give a server's name as a client's config has it, with no *."))
    .max(MAX_PERMISSIONS)
    .optional(),
});
