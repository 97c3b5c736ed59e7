// A call that needed a person who could not be asked waits as a consent request. Once approved it passes one time,
// because the entry that allows it also spends the approval.
import type { Conclusion } from '../../../shared/formats/evidence/conclusion.ts';
import type { EvidenceBody } from '../../../shared/formats/evidence/record.ts';
import { canonical, objectIn } from '../../../shared/json.ts';
import { maskSecrets } from '../../../shared/secrets.ts';
import { counted } from '../../../shared/text.ts';
import { consentTags, hashOfOperation, lastAnswer, type Operation } from '../../gate/consent.ts';
import type { View } from '../../gate/kind.ts';
import { withoutSecrets } from '../call/keep.ts';
import { addRequest, CALL, type Details } from '../consent/requests.ts';

/** All of any command that the default policy lets the guard read. */
const MOST_SHOWN = 65_536;

type Judged = Pick<EvidenceBody, 'channel' | 'tool' | 'caller' | 'findings' | 'params_hash' | 'context_hash'> & {
  server?: string | undefined;
};

/** It names the rules, so an approval does not cover a danger that was found later. It leaves out the session, which may have ended. */
function operationOf(view: View, judged: Judged): Operation {
  const { channel, tool, caller, findings, params_hash, context_hash, server } = judged;
  const rules = findings.map(({ rule }) => rule).join(', ');
  const call = view.dataKey().hash(canonical({ channel, params_hash, context_hash, server })).slice(0, 32);
  return { action: 'Let this call pass once', facts: { client: caller, tool, rules, call } };
}

/** The conclusion as the owner's approval changes it, and the tags that spend that approval. */
export function underApproval(
  view: View,
  conclusion: Conclusion,
  call: Omit<Judged, keyof Conclusion>,
): { conclusion: Conclusion; tags: string[] } | undefined {
  if (conclusion.approval !== 'required') return undefined;
  const operation = hashOfOperation(CALL, operationOf(view, { ...conclusion, ...call }));
  const last = lastAnswer(view.history, 'consent', operation, view.now);
  if (last?.status !== 'approved') return undefined;
  return { conclusion: { ...conclusion, verdict: 'allowed', approval: 'granted' }, tags: consentTags(last.answer) };
}

function argumentShown([name, value]: [string, unknown]): Details[number] {
  const isPlain = /^\w{1,20}$/.test(name) && typeof value === 'string';
  const text = isPlain ? value : JSON.stringify({ [name]: value });
  const more = text.length > MOST_SHOWN ? ` [and ${counted(text.length - MOST_SHOWN, 'character')} NOT SHOWN]` : '';
  return [isPlain ? `with ${name}` : 'with', text.slice(0, MOST_SHOWN) + more];
}

/** What the owner reads. The reasons come last, where no long argument can push them off the screen. */
export function detailsOf(
  call: { arguments?: unknown; working_dir?: string | undefined },
  { findings }: Judged,
): Details {
  const given = Array.isArray(call.arguments) ? { items: call.arguments } : call.arguments;
  return [
    ...(call.working_dir ? [['in', maskSecrets(call.working_dir)] as Details[number]] : []),
    ...Object.entries(objectIn(withoutSecrets(given))).map(argumentShown),
    ...findings.map(({ reason, at }): Details[number] => ['stopped because', at ? `${reason} (${at})` : reason]),
  ];
}

export function awaitApproval(view: View, judged: Judged, details: Details): void {
  addRequest(view, judged.tool, CALL, operationOf(view, judged), details);
}
