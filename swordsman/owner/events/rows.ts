// The rows of `sovereign events`. docs/reference/events.md lists their members, and says which are named as in OCSF.
// Each member is picked by name, so that nothing new in an entry reaches a log system unasked.
import { DECIDED } from '../../../shared/call.ts';
import { sha256Hex } from '../../../shared/crypto.ts';
import type { CodedError } from '../../../shared/errors.ts';
import { entryDecision } from '../../../shared/formats/account/decision.ts';
import { type EnteredStep, stepIn } from '../../../shared/formats/account/step.ts';
import type { KeyHistory } from '../../../shared/formats/keys/history.ts';
import type { Entry } from '../../../shared/formats/ledger/entry.ts';
import { VERSION } from '../../../shared/host/settings.ts';
import { type JsonObject, listIn, objectIn, textIn } from '../../../shared/json.ts';
import { isoToMs } from '../../../shared/time.ts';
import { CONSENT } from '../../gate/consent.ts';
import { keysKind } from '../../gate/key-changes.ts';
import { POLICY } from '../../gate/policy-changes.ts';
import { heartbeatKind } from '../../kinds/heartbeat.ts';
import { REPAIR } from '../../ledger/chain.ts';
import { type Account, detailsOf, openCall } from '../account/read.ts';

const FORMAT = 'sovereign-suite.event/1';

/** OCSF's `severity_id`. */
const [INFORMATIONAL, LOW, MEDIUM, HIGH] = [1, 2, 3, 4];

/** OCSF's `action_id` and its caption. What a person said to a question is not known when the call is entered. */
const ACTIONS = {
  allow: { action_id: 1, action: 'Allowed' },
  ask: { action_id: 0, action: 'Unknown' },
  deny: { action_id: 2, action: 'Denied' },
};

/** Whose stream it is. `did` is their first key, and is null if their keystore could not be reached. */
export interface Source {
  user: string;
  host: string;
  did: string | null;
}

type Body = JsonObject & { type: string; severity_id?: number };

function row({ user, host, did }: Source, time: number, metadata: JsonObject, body: Body): JsonObject {
  const { type, severity_id = INFORMATIONAL, ...rest } = body;
  return {
    format: FORMAT,
    type,
    time,
    severity_id,
    metadata: { ...metadata, product: { name: 'sovereign-suite', version: VERSION } },
    actor: { user: { name: user } },
    device: { hostname: host },
    did,
    ...rest,
  };
}

/** A row that has no ledger entry. Its id is derived from `about`, so the same notice gets the same id if repeated. */
export function noticeRow(source: Source, about: unknown, body: Body): JsonObject {
  const uid = sha256Hex(JSON.stringify([source, body.type, about]));
  return row(source, Date.now(), { uid }, { severity_id: HIGH, ...body });
}

export function problemRow(source: Source, { code, message }: CodedError): JsonObject {
  return noticeRow(source, [code, Date.now()], { type: 'problem', code, message });
}

export interface Reader {
  account: Account;
  source: Source;
  /** Present once the signer has changed keys. */
  keyHistory: KeyHistory | undefined;
  withArguments: boolean;
}

function callBody({ account, withArguments }: Reader, entry: Entry, step: EnteredStep | undefined): Body {
  const { record, tags = [] } = entry;
  const call = step && openCall(account, { entry, step, start: 0, forgotten: false });
  const details = call?.details;
  const decision = call?.decision ?? entryDecision(entry) ?? 'allow';
  return {
    type: 'call',
    severity_id: decision === 'deny' ? MEDIUM : decision === 'ask' || details?.wouldHave ? LOW : INFORMATIONAL,
    ...ACTIONS[decision],
    decision: DECIDED[decision],
    client: call?.client ?? textIn(record.caller),
    tool: call?.tool ?? textIn(record.tool),
    rules: call?.rules ?? listIn(record.findings).map((finding) => textIn(objectIn(finding).rule)),
    wouldHave: details?.wouldHave,
    unjudged: call?.unjudged ?? false,
    confined: call?.confined,
    request: tags.find((tag) => tag.startsWith('request:'))?.slice('request:'.length),
    ...(withArguments && {
      arguments: details?.unchecked ? null : (details?.arguments ?? null),
      findings: details?.findings ?? [],
      project: details?.project ?? null,
    }),
  };
}

function stepBody(reader: Reader, entry: Entry, step: EnteredStep): Body {
  if (step.type === 'call') return callBody(reader, entry, step);
  if (step.type === 'outcome') return { type: 'outcome', outcome: entry.notes?.outcome ?? null };
  if (step.type === 'gap') return { type: 'recording_off', severity_id: MEDIUM };
  if (step.type !== 'forget') return { type: 'other', entryKind: entry.kind, step: step.type };
  const erased = detailsOf<'forget'>(reader.account, step).details?.erased ?? null;
  return { type: 'erasure', severity_id: MEDIUM, erased };
}

function entryBody(reader: Reader, entry: Entry): Body {
  const { kind, record } = entry;
  switch (kind) {
    case heartbeatKind.name:
      return { type: 'heartbeat', heartbeat: record, keyHistory: reader.keyHistory };
    case CONSENT: {
      const { request, verdict, expiresAt } = record;
      return { type: 'approval', severity_id: LOW, request, verdict, expiresAt };
    }
    case POLICY:
      return { type: 'policy_change', severity_id: MEDIUM, how: record.how, changed: record.changed };
    case keysKind.name:
      return { type: 'key_change', severity_id: MEDIUM, keyHistory: record };
    case REPAIR: {
      const { fault: message, kept, reentered, dropped, replaces } = record;
      return { type: 'repair', severity_id: HIGH, message, kept, reentered, dropped, replaces };
    }
    default:
      return entryDecision(entry) ? callBody(reader, entry, undefined) : { type: 'other', entryKind: kind };
  }
}

/** Every entry has a row, so that a number which is missing at the receiver always means a lost row. */
export function entryRow(reader: Reader, entry: Entry, uid: string): JsonObject {
  const step = stepIn(entry);
  const body = step ? { ...stepBody(reader, entry, step), session: step.session } : entryBody(reader, entry);
  // A heartbeat's row repeats the names that were signed, even if the machine has been renamed since.
  const { user, host } = entry.kind === heartbeatKind.name ? entry.record : reader.source;
  const source = { ...reader.source, user: textIn(user), host: textIn(host) };
  const metadata = { uid, sequence: entry.seq, correlation_uid: step && `${step.session}/${step.of ?? step.n}` };
  return row(source, Number(isoToMs(entry.at)), metadata, { ...body, by: entry.by });
}
