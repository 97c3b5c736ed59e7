// The part of the owner's policy that adds command rules, and relaxes or tightens the built-in ones.

import * as z from 'zod';
import { DECISIONS } from '../../shared/call.ts';
import { quoted } from '../../shared/text.ts';
import { COMMAND_RULES } from '../rules/index.ts';
import type { Rule } from '../rules/rule.ts';

const word = z.string().regex(/^[^\s-]\S{0,99}$/, 'Give one word, with no spaces and no leading dash.');
const flag = z.string().regex(/^-\S{1,99}$/, 'Give one flag, with its dashes, such as --force or --env=prod.');
const sentence = z.string().trim().min(1).max(300);

const ownerRuleSchema = z.strictObject({
  /** Findings name it as `owner.<id>`. */
  id: z.string().regex(/^[a-z0-9][a-z0-9-]{0,63}$/, 'Use up to 64 lowercase letters, digits and dashes.'),
  program: word,
  /** Subcommand words, in order. `*` stands for any text. */
  words: z.array(word).max(8).optional(),
  /** Flags that must all be present. */
  flags: z.array(flag).max(8).optional(),
  action: z.enum(['ask', 'deny']),
  reason: sentence,
  safer: sentence.optional(),
});

const builtIn = new Map<string, Rule>(Object.entries(COMMAND_RULES));

export const ownerRulesSchema = z
  .strictObject({
    add: z.array(ownerRuleSchema).max(200).optional(),
    override: z.record(z.string(), z.enum(DECISIONS)).optional(),
  })
  .superRefine(({ add = [], override = {} }, context) => {
    const complain = (message: string, ...path: (string | number)[]): void =>
      context.addIssue({ code: 'custom', message, path });
    for (const [id, action] of Object.entries(override)) {
      const rule = builtIn.get(id);
      if (!rule)
        complain(`No rule has the id ${quoted(id)}. The ids are in docs/reference/command-rules.md.`, 'override', id);
      else if (rule.fixed && action !== 'deny' && action !== rule.action) {
        complain(`The rule ${id} cannot be relaxed. Remove this entry.`, 'override', id);
      }
    }
    for (const [index, { id }] of add.entries()) {
      if (add.findIndex((rule) => rule.id === id) < index) complain('Give each rule its own id.', 'add', index, 'id');
    }
  });

export type OwnerRule = z.infer<typeof ownerRuleSchema>;
