import * as z from 'zod';
import { CodedError } from '../../../shared/errors.ts';
import { isObject } from '../../../shared/json.ts';
import { parseArguments } from '../../../shared/mcp/arguments.ts';
import { APPENDS, READ_ONLY, type Tool, tool, verbatim } from '../../../shared/mcp/tool.ts';
import type { SwordsmanContext } from '../../context.ts';
import type { Operation } from '../../gate/consent.ts';
import { type Admission, operationNeedingConsent, type Transaction } from '../../gate/kind.ts';
import { addRequest, statusOf } from './requests.ts';

interface Needed {
  kind: string;
  operation: Operation;
}

/** Ends a rehearsal at the point where the gate would have been asked. */
class Rehearsed extends Error {
  readonly needed: Needed | undefined;

  constructor(needed: Needed | undefined) {
    super('rehearsed');
    this.needed = needed;
  }
}

function withoutSigning(tx: Transaction): Transaction {
  function admit<Subject>(kind: Admission<Subject>, subject: Subject): never {
    const operation = operationNeedingConsent(kind, subject, tx);
    throw new Rehearsed(operation && { kind: kind.name, operation });
  }
  const stop = (kind: Admission<never>, { subject }: { subject?: unknown }): never => admit(kind, subject as never);
  return { ...tx, admit, sign: stop, append: stop };
}

/**
 * Runs a tool's own rules in a transaction that cannot sign, and returns the consent that they would need. What the
 * owner is shown is therefore what the real call will be held to.
 */
async function rehearse(
  target: Tool<SwordsmanContext>,
  given: unknown,
  context: SwordsmanContext,
): Promise<Needed | undefined> {
  if (!isObject(given)) throw new CodedError('bad_input', "arguments must be an object of that tool's arguments.");
  const transact: SwordsmanContext['gate']['transact'] = (work) =>
    context.gate.transact((tx) => work(withoutSigning(tx)));
  try {
    await target.run(parseArguments(target.input, given), { ...context, gate: { ...context.gate, transact } });
    return undefined;
  } catch (error) {
    if (error instanceof Rehearsed) return error.needed;
    throw error;
  }
}

const NEXT = {
  pending: 'Ask the owner to run "sovereign approve" in a terminal. You cannot approve it. Then make the call itself.',
  approved: 'Make the call now, with the same arguments. It is allowed once.',
  denied: 'The owner said no. Do not ask again unless they tell you to.',
  used: 'The call was made. Another needs a new request.',
  expired: 'Call consent_request again.',
};

export function consentTools(tools: Tool<SwordsmanContext>[]) {
  const signers = tools.filter(({ signs }) => signs);

  const consentRequest = tool({
    name: 'consent_request',
    description:
      "Ask the owner's consent for one exact call that was refused with consent_required. It signs nothing. Only the " +
      'owner can answer, in a terminal.',
    input: z.object({
      tool: z.enum(signers.map(({ name }) => name)),
      arguments: verbatim('object', 'The arguments that you will call it with').default({}),
    }),
    annotations: { ...APPENDS, idempotentHint: true },
    async run(input, context: SwordsmanContext) {
      const target = signers.find(({ name }) => name === input.tool) as Tool<SwordsmanContext>;
      const needed = await rehearse(target, input.arguments, context);
      if (!needed) return { status: 'not_needed', next: 'Make the call.' };
      const status = await context.gate.read((view) =>
        addRequest(view, { tool: target.name, kind: needed.kind, ...needed.operation }),
      );
      return { ...status, ...needed.operation, next: NEXT[status.status] };
    },
  });

  const consentStatus = tool({
    name: 'consent_status',
    description: 'Whether a consent request is pending, approved, denied, used or expired.',
    input: z.object({ id: z.string().max(64) }),
    annotations: READ_ONLY,
    async run({ id }, { gate }: SwordsmanContext) {
      const status = await gate.read((view) => statusOf(view, id));
      return { ...status, next: NEXT[status.status] };
    },
  });

  return [consentRequest, consentStatus];
}
