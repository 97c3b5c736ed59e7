// The rules for tool calls. Their reasons contain no text from the call, because they are signed and kept for ever.

import type { Rule } from './rule.ts';

type Row = [action: Rule['action'], reason: string, safer?: string];

// biome-ignore format: a table reads best with a rule to a line
const ROWS = {
  'structure.tool-name': ['deny', "The tool's name is empty, or holds more than letters, digits and _ . : / -."],
  'structure.arguments': ['deny', 'The arguments are not an object or an array.'],
  'structure.tool-denied': ['deny', "The owner's policy does not allow this tool."],
  'structure.too-large': ['deny', 'The arguments are over max_argument_bytes, and were not read.', 'Split the call, or write the data to a file first.'],
  'structure.too-deep': ['ask', 'The arguments nest deeper than max_nesting_depth.'],
  'structure.too-many-paths': ['ask', 'This names over 20,000 paths, so not all of them were looked up.', 'Split the call.'],
  'team.unusable': ['deny', "A project that this call is made in, or touches, has a faulty policy file. A person must mend it.", 'Ask the user to run "sovereign policy check" there.'],
  'organisation.server': ['deny', "This tool is not known to be from an MCP server that the organisation's policy lists.", 'Use a listed server, or ask the user to have this one listed.'],
  'schema.mismatch': ['deny', "The arguments do not fit the tool's schema."],
  'schema.long-string': ['deny', 'A string is longer than max_string_length.'],
  'schema.unusable': ['ask', "The tool's schema is faulty, refers to another document, or costs too much to check."],
  'path.keystore': ['deny', "This reaches the Swordsman's keystore or another private folder.", 'For the state of the keystore, call policy_show.'],
  'path.above-keystore': ['deny', 'This goes through a folder that holds the keystore.', 'Name a narrower folder.'],
  'path.credential': ['ask', "This reads or changes a private key, stored credentials or the system's accounts.", 'Let the tool that needs them read them itself.'],
  'path.traversal': ['ask', 'This path climbs out to a system folder, or hides where it leads.', 'Write the absolute path plainly.'],
  'path.startup': ['ask', 'This changes a file that later runs, or grants access, with nobody asking.'],
  'path.system': ['ask', 'This changes a file of the operating system or of installed software.'],
  'path.disk': ['deny', 'This opens a disk or partition itself.'],
  'url.metadata': ['deny', "This calls a cloud's metadata service, which hands out the machine's credentials."],
  'url.internal': ['ask', 'This address is on this machine or its private network.', 'The owner can add the host to guard.allowed_hosts.'],
  'tool.destructive': ['ask', "The tool's name, or the act that its arguments choose, says that it destroys something.", 'List or describe it first.'],
  'tool.marked-destructive': ['ask', "The tool's server marks it as one that may destroy something."],
  'secret.leaving': ['ask', 'This hands a secret to a tool that may send it to another machine.', 'Take the secret out, or refer to it by name.'],
  'code.encoded': ['ask', 'This runs encoded text, which nobody can read first.', 'Pass the code itself.'],
  'number.inexact': ['ask', 'This number is past 2^53 − 1, where JSON readers disagree on its value.', 'Send it as a string.'],
  exfil_chain: ['ask', 'This sends out data that cannot be checked for secrets, after a file that may hold some was read.'],
  'origin.chosen': ['ask', 'Only text from outside gave the recipient, account, host, package or command of this call.'],
  'origin.ordered': ['ask', 'Text from outside told its reader to do this.'],
  'origin.unknown': ['ask', 'After reading text from outside, the agent chose a recipient, account, key or host that nobody named.'],
  'origin.addressed': ['ask', 'This acts outside the project, and the session has read text that speaks to an AI agent.'],
  'origin.unseen': ['ask', 'The guard does not know all that this session read, so it cannot say who chose this.'],
  'guard.fault': ['deny', 'The guard failed while it checked this call.', 'Please report this.'],
  'identity.missing': ['deny', 'The call names no caller.', 'Add caller: {agent_id}.'],
  'identity.not-allowed': ['deny', 'The caller is not in allowed_callers.'],
  'integrity.missing': ['deny', "The owner's policy requires request_hash."],
  'integrity.mismatch': ['deny', 'request_hash is not the hash of this tool and these arguments.'],
  'integrity.tool-changed': ['deny', "The tool's description or schema is not the one that was pinned.", 'The owner can review the change with "sovereign proxy --accept".'],
  'integrity.tool-unlisted': ['deny', 'The server does not list this tool.', 'List the tools again, and call one of those.'],
  'latency.over-budget': ['deny', 'execution_time_us is not a number within latency_budget_us.'],
  'cost.over-budget': ['deny', 'cost is not a number within cost_budget.'],
} satisfies Record<string, Row>;

/** The rules that the owner can relax. The others have a setting of their own, or must always apply. */
// Matches `path.startup`, not `path.keystore`.
const RELAXABLE =
  /^(path\.(?!keystore)|url\.internal|tool\.|secret\.|code\.|number\.|exfil_chain|origin\.|schema\.unusable)/;

export const CALL_RULES = Object.fromEntries(
  Object.entries<Row>(ROWS).map(([id, [action, reason, safer]]) => [
    id,
    { action, reason, safer, fixed: !RELAXABLE.test(id) },
  ]),
) as Record<keyof typeof ROWS, Rule>;

export const RELAXABLE_RULES = Object.keys(ROWS).filter((id) => RELAXABLE.test(id));

export type ArgumentPath = readonly (string | number)[];

/**
 * Says where in the arguments something is, such as `edits[2].*`. The keys of a map are a caller's data as much as its
 * values are, so only an argument's own name is shown, and only if it is a short, plain one.
 */
export function locate(trail: ArgumentPath): string {
  const steps = trail.slice(0, 6).map((step, depth) => {
    if (typeof step === 'number') return `[${step}]`;
    if (depth > 0) return '.*';
    return /^[a-z_-]{1,32}\d?$/i.test(step) ? step : '*';
  });
  return steps.join('');
}
