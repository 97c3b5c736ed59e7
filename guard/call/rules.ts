// What can be wrong with a tool call. The wording is fixed, because it is signed and kept for good.

import type { Dimension, Finding } from '../../shared/formats/evidence/conclusion.ts';

type Rule = [dimension: Dimension, action: Finding['action'], reason: string, safer?: string];

// biome-ignore format: a table reads best with a rule to a line
export const CALL_RULES = {
  'structure.tool-name': ['Structure', 'deny', "The tool's name is empty, or holds more than letters, digits and _ . : / -."],
  'structure.arguments': ['Structure', 'deny', 'The arguments are not an object or an array.'],
  'structure.tool-denied': ['Structure', 'deny', "The owner's policy does not allow this tool."],
  'structure.too-large': ['Structure', 'deny', 'The arguments are over max_argument_bytes, and were not read.', 'Split the call, or write the data to a file first.'],
  'structure.too-deep': ['Structure', 'ask', 'The arguments nest deeper than max_nesting_depth.'],
  'team.unusable': ['Structure', 'deny', "No call is allowed in this project until a person mends its policy file.", 'Ask the user to run "swordsman policy check" there.'],
  'schema.mismatch': ['Schema', 'deny', "The arguments do not fit the tool's schema."],
  'schema.long-string': ['Schema', 'deny', 'A string is longer than max_string_length.'],
  'schema.unusable': ['Schema', 'ask', "The tool's schema is faulty, refers to another document, or costs too much to check."],
  'path.keystore': ['Security', 'deny', "This reaches the Swordsman's keystore or another private folder.", 'For the state of the keystore, call policy_show.'],
  'path.above-keystore': ['Security', 'ask', 'This goes through a folder that holds the keystore.', 'Name a narrower folder.'],
  'path.credential': ['Security', 'ask', "This reads or changes a private key, stored credentials or the system's accounts.", 'Let the tool that needs them read them itself.'],
  'path.traversal': ['Security', 'ask', 'This path climbs out to a system folder, or hides where it leads.', 'Write the absolute path plainly.'],
  'path.startup': ['Security', 'ask', 'This changes a file that later runs, or grants access, with nobody asking.'],
  'path.system': ['Security', 'ask', 'This changes a file of the operating system or of installed software.'],
  'path.disk': ['Security', 'deny', 'This opens a disk or partition itself.'],
  'url.metadata': ['Security', 'deny', "This calls a cloud's metadata service, which hands out the machine's credentials."],
  'url.internal': ['Security', 'ask', 'This address is on this machine or its private network.', 'The owner can add the host to guard.allowed_hosts.'],
  'tool.destructive': ['Security', 'ask', "The tool's name, or the act that its arguments choose, says that it destroys something.", 'List or describe it first.'],
  'tool.marked-destructive': ['Security', 'ask', "The tool's server marks it as one that may destroy something."],
  'secret.leaving': ['Security', 'ask', 'This hands a secret to a tool that may send it to another machine.', 'Take the secret out, or refer to it by name.'],
  'code.encoded': ['Security', 'ask', 'This runs encoded text, which nobody can read first.', 'Pass the code itself.'],
  'number.inexact': ['Security', 'ask', 'This number is past 2^53 − 1, where JSON readers disagree on its value.', 'Send it as a string.'],
  exfil_chain: ['Security', 'ask', 'This sends data out within ten minutes of reading a file that may hold secrets.'],
  'guard.fault': ['Security', 'deny', 'The guard failed while it checked this call.', 'Please report this.'],
  'identity.missing': ['Identity', 'deny', 'The call names no caller.', 'Add caller: {agent_id}.'],
  'identity.not-allowed': ['Identity', 'deny', 'The caller is not in allowed_callers.'],
  'integrity.missing': ['Integrity', 'deny', "The owner's policy requires request_hash."],
  'integrity.mismatch': ['Integrity', 'deny', 'request_hash is not the hash of this tool and these arguments.'],
  'integrity.tool-changed': ['Integrity', 'deny', "The tool's description or schema is not the one that was pinned.", 'The owner can review the change with "sovereign proxy --accept".'],
  'integrity.tool-unlisted': ['Integrity', 'deny', 'The server does not list this tool.', 'List the tools again, and call one of those.'],
  'latency.over-budget': ['Latency', 'deny', 'execution_time_us is not a number within latency_budget_us.'],
  'cost.over-budget': ['Cost', 'deny', 'cost is not a number within cost_budget.'],
} satisfies Record<string, Rule>;

export type CallRule = keyof typeof CALL_RULES;

const FIXED = ['path.keystore', 'url.metadata', 'guard.fault'];

/** The rules whose action the owner may change. The others have a setting of their own, or are fixed. */
export const RELAXABLE_RULES = Object.entries(CALL_RULES)
  .filter(([id, [dimension]]) => (dimension === 'Security' || id === 'schema.unusable') && !FIXED.includes(id))
  .map(([id]) => id);

export function finding(rule: CallRule, at?: string): Finding {
  const [dimension, action, reason, safer]: Rule = CALL_RULES[rule];
  return { rule, dimension, action, reason, ...(at && { at }), ...(safer && { safer }) };
}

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
