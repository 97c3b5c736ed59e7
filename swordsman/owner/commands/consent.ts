// The operations that list and answer the requests which wait for the owner. A caller gives only ids and choices: what is
// approved, and the permission that "always" adds, come from the stored request.
import * as z from 'zod';
import type { Permission } from '../../../guard/permissions/schema.ts';
import { CodedError } from '../../../shared/errors.ts';
import { needsSudo } from '../../../shared/host/system.ts';
import type { Answer } from '../../gate/consent.ts';
import type { Gate } from '../../gate/gate.ts';
import { approve, checkOffered, deny } from '../../kinds/consent/answers.ts';
import { CHOICES, type Choice, type Question, questionAbout } from '../../kinds/consent/choices.ts';
import { openRequest, openRequests } from '../../kinds/consent/requests.ts';
import { type Access, operation } from '../operation.ts';
import { editPermissions } from '../permissions.ts';

export { CALL } from '../../kinds/consent/requests.ts';
export { CHOICES, type Choice, type Question };

const requestId = z.string().max(64);

export interface Listing {
  /** The requests that are still waiting, oldest first. */
  requests: Question[];
  lapsed: Question[];
  /** Set if "always" needs sudo. */
  alwaysNeedsSudo?: true | undefined;
}

/** `permission` is the one that "always" added. */
export type Answered = Answer & { permission?: Permission };

/** Every unanswered request, or the one with this id. */
export async function listRequests(gate: Gate, id?: string): Promise<Listing> {
  const all = await gate.read((view) =>
    (id === undefined ? openRequests(view) : [openRequest(view, id)]).map((request) => questionAbout(view, request)),
  );
  return { requests: all.filter(({ lapsedAt }) => !lapsedAt), lapsed: all.filter(({ lapsedAt }) => lapsedAt) };
}

export async function approveRequest(gate: Gate, shown: Question, choice: Choice = 'once'): Promise<Answered> {
  const { permission } = shown;
  if (choice !== 'always' || !permission) {
    return gate.transactAsOwner((tx) => {
      checkOffered(tx, shown, choice);
      return approve(tx, shown, choice);
    });
  }
  await gate.read((view) => checkOffered(view, shown, choice));
  // Add the permission first, so that the ledger never records an "always" whose permission was not added.
  await editPermissions(gate, { add: permission });
  return { ...(await gate.transactAsOwner((tx) => approve(tx, shown, choice))), permission };
}

export const denyRequest = (gate: Gate, id: string): Promise<Answer> => gate.transactAsOwner((tx) => deny(tx, id));

export const alwaysWithSudo = (id: string): string => `sudo sovereign approve ${id} --always`;

async function listFor({ isLimited }: Pick<Access, 'isLimited'>, gate: Gate, id: string | undefined): Promise<Listing> {
  return { ...(await listRequests(gate, id)), alwaysNeedsSudo: isLimited || undefined };
}

/** `ok` is false if an id was given, because the owner then meant to approve, and nothing was approved. */
export const listWaiting = operation(
  'approve.list',
  z.object({ id: requestId.optional(), unlock: z.boolean() }),
  async ({ id, unlock }, access): Promise<Listing & { ok: boolean }> => ({
    ok: id === undefined,
    ...(await listFor(access, unlock ? await access.unlocked() : access.gate, id)),
  }),
);

/** `skip` leaves this request unanswered, and `quit` leaves all the remaining ones unanswered too. */
const REPLIES = [...CHOICES, 'no', 'skip', 'quit'] as const;
export type OwnerReply = (typeof REPLIES)[number];

/** Only `ask` has a reply. */
export type Turn = { ask: Question; alwaysNeedsSudo: boolean } | { answered: Answered };

/** Puts each waiting request to the owner, or the one with this id. Returns what is unanswered afterwards. */
export const askAboutEach = operation(
  'approve',
  z.object({ id: requestId.optional() }),
  async ({ id }, access: Access<Turn, OwnerReply | undefined>): Promise<Listing & { asked: number }> => {
    const toAsk = ({ requests, lapsed }: Listing): Question[] =>
      id === undefined ? requests : [...requests, ...lapsed];
    // Ask for the passphrase only if there is a question. Then read the requests again, since the key decrypts their
    // calls.
    const gate = toAsk(await listRequests(access.gate, id)).length > 0 ? await access.unlocked() : access.gate;
    const questions = toAsk(await listRequests(gate, id));
    for (const question of questions) {
      const told = await access.tell({ ask: question, alwaysNeedsSudo: access.isLimited });
      const reply = REPLIES.find((known) => known === told);
      if (!reply) throw new CodedError('bad_input', `The answer must be one of ${REPLIES.join(', ')}.`);
      if (reply === 'quit') break;
      if (reply === 'skip') continue;
      if (reply === 'always' && question.permission && access.isLimited) {
        throw needsSudo(`"always" loosens your policy, so run "${alwaysWithSudo(question.id)}".`);
      }
      const answered = await (reply === 'no' ? denyRequest(gate, question.id) : approveRequest(gate, question, reply));
      await access.tell({ answered });
    }
    return { ...(await listFor(access, gate, undefined)), asked: questions.length };
  },
);

export const denyById = operation('deny', z.object({ id: requestId }), async ({ id }, access) =>
  denyRequest(await access.unlocked(), id),
);
