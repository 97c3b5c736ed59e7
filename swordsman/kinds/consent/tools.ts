import * as z from 'zod';
import { CodedError } from '../../../shared/errors.ts';
import { isObject } from '../../../shared/json.ts';
import { parseArguments } from '../../../shared/mcp/arguments.ts';
import { APPENDS, READ_ONLY, type Tool, tool, verbatim } from '../../../shared/mcp/tool.ts';
import type { SwordsmanContext } from '../../context.ts';
import { needsConsent, type Terms } from '../../gate/gate.ts';
import { park, statusOf } from './requests.ts';

/** Ends a rehearsal at the point where the gate would have been asked. */
class Rehearsed extends Error {
  readonly terms: Terms;

  constructor(terms: Terms) {
    super('rehearsed');
    this.terms = terms;
  }
}

/**
 * Runs a tool's own rules at a desk that cannot sign, and returns the terms that they arrive at. What the owner is
 * shown is therefore what the real call will be held to.
 */
async function rehearse(
  target: Tool<SwordsmanContext>,
  given: unknown,
  context: SwordsmanContext,
): Promise<Terms | undefined> {
  if (!isObject(given)) throw new CodedError('bad_input', "arguments must be an object of that tool's arguments.");
  const stop = (terms: Terms): never => {
    throw new Rehearsed(terms);
  };
  const enter: SwordsmanContext['gate']['enter'] = (work) =>
    context.gate.enter((desk) => work({ ...desk, admit: stop, sign: stop }));
  try {
    await target.run(parseArguments(target.input, given), { ...context, gate: { ...context.gate, enter } });
    return undefined;
  } catch (error) {
    if (error instanceof Rehearsed) return error.terms;
    throw error;
  }
}

const NEXT = {
  pending: 'Ask the owner to run "swordsman approve" in a terminal. You cannot approve it. Then make the call itself.',
  approved: 'Make the call now, with the same arguments. It is allowed once.',
  denied: 'The owner said no. Do not ask again unless they tell you to.',
  used: 'The call was made. Another needs a new request.',
  expired: 'Call consent_request again.',
};

export function consentTools(tools: Tool<SwordsmanContext>[]): Tool<SwordsmanContext>[] {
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
      const terms = await rehearse(target, input.arguments, context);
      return context.gate.look((view) => {
        if (!terms?.operation || !needsConsent(terms, view.policy))
          return { status: 'not_needed', next: 'Make the call.' };
        const operation = terms.operation();
        const status = park(view, target.name, terms.kind, operation);
        return { ...status, ...operation, next: NEXT[status.status] };
      });
    },
  });

  const consentStatus = tool({
    name: 'consent_status',
    description: 'Whether a consent request is pending, approved, denied, used or expired.',
    input: z.object({ id: z.string().max(64) }),
    annotations: READ_ONLY,
    async run({ id }, { gate }: SwordsmanContext) {
      const status = await gate.look((view) => statusOf(view, id));
      return { ...status, next: NEXT[status.status] };
    },
  });

  return [consentRequest, consentStatus];
}
