// Which witnesses a verifier needs: https://c2sp.org/tlog-policy.
import { CodedError } from '../../errors.ts';
import { quoted } from '../../text.ts';
import { msToIso } from '../../time.ts';
import { cosignatureIn, isOfLog, KEY_TYPES, parseVerifierKey, type VerifierKey } from './cosignature.ts';

/** The specification requires support for at least 32 each of logs, witnesses and groups. */
const MAX_LINES = 256;

type Rule = { witness: string } | { needs: number; of: Rule[] };

export interface WitnessPolicy {
  /** The ledgers that it is about. If there are none, it is about any. */
  logs: VerifierKey[];
  witnesses: Map<string, VerifierKey>;
  /** Undefined for `quorum none`. */
  quorum: Rule | undefined;
}

/** Reads a policy file. Its errors name the line. */
export function parseWitnessPolicy(text: string): WitnessPolicy {
  const policy: WitnessPolicy = { logs: [], witnesses: new Map(), quorum: undefined };
  const rules = new Map<string, Rule>();
  const [keys, members] = [new Set<string>(), new Set<string>()];
  let [number, read, quorums] = [0, 0, 0];

  function refuse(fault: string): never {
    throw new CodedError(
      'bad_trust',
      `Line ${number} of the witness policy ${fault}. See https://c2sp.org/tlog-policy.`,
    );
  }
  function keyIn(written: string | undefined, types: number[]): VerifierKey {
    const key = parseVerifierKey(written ?? '');
    if (!key || !types.includes(key.type)) refuse('needs a verifier key of the right type, whole');
    if (keys.size === keys.add(key.publicKeyHex).size) refuse('repeats a key');
    return key;
  }
  function define(name: string, rule: Rule): void {
    if (name === 'none' || rules.has(name)) refuse(`defines ${quoted(name)} again`);
    rules.set(name, rule);
  }
  const defined = (name: string): Rule => rules.get(name) ?? refuse(`uses ${quoted(name)} before it is defined`);
  function group([threshold = '', ...names]: string[]): Rule {
    const count = /^\d+$/.test(threshold) ? Number(threshold) : 0;
    const needs = threshold === 'all' ? names.length : threshold === 'any' ? 1 : count;
    if (needs < 1 || needs > names.length) refuse('needs all, any or a number no larger than its list of members');
    if (names.some((name) => members.size === members.add(name).size)) refuse('lists a member a second time');
    return { needs, of: names.map(defined) };
  }

  for (const line of text.split(/\r?\n/)) {
    number++;
    const [word, name = '', ...rest] = line.split(/[ \t]+/).filter(Boolean);
    if (!word || word.startsWith('#')) continue;
    if (++read > MAX_LINES) refuse(`is past the limit of ${MAX_LINES} rules`);
    if (word === 'log' && rest.length <= 1) policy.logs.push(keyIn(name, [KEY_TYPES.log]));
    else if (word === 'witness' && rest.length <= 2) {
      policy.witnesses.set(name, keyIn(rest[0], [KEY_TYPES.witness, KEY_TYPES.postQuantumWitness]));
      define(name, { witness: name });
    } else if (word === 'group') define(name, group(rest));
    else if (word === 'quorum' && rest.length === 0) {
      if (++quorums > 1) refuse('is a second quorum');
      policy.quorum = name === 'none' ? undefined : defined(name);
    } else refuse('is not a log, witness, group or quorum line in UTF-8');
  }
  if (quorums === 0) refuse('is its last, and it has no quorum line');
  return policy;
}

export interface Witnessed {
  /** The policy's names for the witnesses that cosigned. */
  by: string[];
  /** The time by which enough witnesses had cosigned. The ledger held these entries no later than this. */
  noLaterThan: string;
}

export const witnessedInWords = ({ by, noLaterThan }: Witnessed): string =>
  `Witnessed by ${by.join(', ')}, no later than ${noLaterThan}.`;

/** When the rule was first met, or infinity if it never was. */
function metAt(rule: Rule, times: Map<string, number>): number {
  if ('witness' in rule) return times.get(rule.witness) ?? Number.POSITIVE_INFINITY;
  const met = rule.of.map((member) => metAt(member, times)).filter(Number.isFinite);
  return met.sort((a, b) => a - b)[rule.needs - 1] ?? Number.POSITIVE_INFINITY;
}

export interface Witnessing {
  /** Why the checkpoint does not meet the policy, if it does not. */
  shortfall?: string;
  witnessed?: Witnessed;
  /** The names on the signature lines that were checked. */
  checked: string[];
}

/** Checks a checkpoint's cosignatures against a policy. Its own signature must have been checked already. */
export function witnessingOf(note: string | undefined, { logs, witnesses, quorum }: WitnessPolicy): Witnessing {
  if (note === undefined) {
    const shortfall = 'Witnesses were demanded, and it holds no checkpoint.';
    return quorum || logs.length > 0 ? { shortfall, checked: [] } : { checked: [] };
  }
  if (logs.length > 0 && !logs.some((log) => isOfLog(note, log))) {
    return { shortfall: "Its checkpoint is of none of the policy's logs.", checked: [] };
  }
  const times = new Map<string, number>();
  for (const [name, key] of witnesses) {
    const cosignature = cosignatureIn(note, key);
    if (cosignature) times.set(name, cosignature.at);
  }
  const by = [...times.keys()];
  const checked = by.map((name) => (witnesses.get(name) as VerifierKey).name);
  // With no quorum, use the latest time, since that is the only one that all the named witnesses support.
  const at = quorum ? metAt(quorum, times) : Math.max(...times.values());
  if (Number.isFinite(at)) return { witnessed: { by, noLaterThan: msToIso(at) }, checked };
  if (!quorum) return { checked };
  const shortfall = `Too few of the policy's witnesses cosigned its checkpoint: ${by.join(', ') || 'none'} did.`;
  return { shortfall, checked };
}
