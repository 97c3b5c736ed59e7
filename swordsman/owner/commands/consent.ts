// The commands that answer the requests which wait for the owner's consent.
import type { Answer } from '../../gate/consent.ts';
import type { Gate } from '../../gate/gate.ts';
import type { Request } from '../../kinds/consent/requests.ts';
import { approveRequest, denyRequest, listRequests } from '../actions.ts';
import { ownGate, type PassphraseFlag, unlockedGate } from '../open.ts';

/** No passphrase is asked for unless a request waits. The requests are read again, since the key decrypts their calls. */
async function openRequests(
  id: string | undefined,
  options: PassphraseFlag,
): Promise<{ gate: Gate; requests: Request[] }> {
  const isAnyWaiting = (await listRequests(ownGate(), id)).length > 0;
  const gate = isAnyWaiting ? await unlockedGate(options) : ownGate();
  return { gate, requests: await listRequests(gate, id) };
}

/** `ok` is false if an id was given, because the owner then meant to approve, and nothing was approved. */
export async function listWaiting(
  id: string | undefined,
  options: PassphraseFlag,
): Promise<{ ok: boolean; requests: Request[] }> {
  const requests = options.passphraseFile
    ? (await openRequests(id, options)).requests
    : await listRequests(ownGate(), id);
  return { ok: id === undefined, requests };
}

/** `show` is given the request just before it is approved. */
export async function approveById(
  id: string,
  options: PassphraseFlag,
  show?: (request: Request) => void,
): Promise<Answer> {
  const { gate, requests } = await openRequests(id, options);
  const request = requests[0] as Request;
  show?.(request);
  return approveRequest(gate, request);
}

export const denyById = async (id: string, options: PassphraseFlag): Promise<Answer> =>
  denyRequest(await unlockedGate(options), id);

/** An empty reply leaves the request waiting. */
export type OwnerReply = 'yes' | 'no' | '' | 'quit';

export interface Dialogue {
  ask(request: Request): Promise<OwnerReply>;
  /** Given no answer if the request is left waiting. */
  tell(answer: Answer | undefined): void;
}

/** Puts each waiting request to the owner. Returns how many were waiting. */
export async function askAboutEach(
  id: string | undefined,
  options: PassphraseFlag,
  { ask, tell }: Dialogue,
): Promise<number> {
  const { gate, requests } = await openRequests(id, options);
  for (const request of requests) {
    const reply = await ask(request);
    if (reply === 'quit') break;
    if (reply === '') tell(undefined);
    else tell(await (reply === 'yes' ? approveRequest(gate, request) : denyRequest(gate, request.id)));
  }
  return requests.length;
}
