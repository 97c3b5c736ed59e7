// The AgentCard: a bearer's signed introduction.
import { hexSignatureHolds, isHex } from '../../crypto.ts';
import { isObject, type JsonObject } from '../../json.ts';
import { pinnedKey, publicIdentity } from '../../signer.ts';
import { type Verdict, type VerifyOptions, verdict } from '../verdict.ts';

export interface CardVerdict extends Verdict {
  participantId: string | null;
  did: string | null;
  displayName: string | null;
  trustTier: string | null;
}

/** Whether a value has a card's members, whatever its signature is worth. */
export function looksLikeCard(value: unknown): value is JsonObject {
  return isObject(value) && value.kind === undefined && 'publicKeyHex' in value && 'signature' in value;
}

function cardFault(card: JsonObject): string | undefined {
  const { participantId, displayName, publicKeyHex, grimoires, privacy, trustTier } = card;
  if (!isHex(publicKeyHex, 32)) return 'publicKeyHex is not 64 lower-case hex digits.';
  if (participantId !== publicIdentity(publicKeyHex).participantId) {
    return 'participantId does not derive from publicKeyHex.';
  }
  // A card is signed in this member order, not in canonical form.
  const text = JSON.stringify({ participantId, displayName, publicKeyHex, grimoires, privacy, trustTier });
  return hexSignatureHolds(publicKeyHex, text, card.signature) ? undefined : 'The signature does not hold.';
}

export function verifyCard(value: unknown, options: VerifyOptions = {}): CardVerdict {
  const card = looksLikeCard(value) ? value : undefined;
  const fault = card ? cardFault(card) : 'It is not an AgentCard: it needs a publicKeyHex and a signature.';
  const result = verdict(
    fault,
    isHex(card?.publicKeyHex, 32) ? card.publicKeyHex : undefined,
    pinnedKey(options.signer),
  );
  const text = (name: string): string | null => (typeof card?.[name] === 'string' ? card[name] : null);
  return {
    ...result,
    participantId: text('participantId'),
    did: result.signer,
    displayName: text('displayName'),
    trustTier: text('trustTier'),
  };
}
