// The AgentCard: a signer's introduction of itself.
import * as z from 'zod';
import { hexSignatureHolds, isHex } from '../../crypto.ts';
import { isObject, type JsonObject } from '../../json.ts';
import { didOf, publicIdentity } from '../../signer.ts';
import { quoted } from '../../text.ts';
import { BAD_SIGNATURE, type Fault, type Format, fault } from '../format.ts';
import { hexField, otherMembers, shapeFault, shapeOf } from '../shape.ts';

export interface CardFacts {
  participantId: string | null;
  did: string | null;
  displayName: string | null;
  trustTier: string | null;
}

const anything = z.unknown().optional();
const SHAPE = shapeOf(
  {
    // A card is the one signed JSON that names no kind.
    kind: z.undefined().optional(),
    publicKeyHex: hexField(32),
    participantId: z.string(),
    displayName: anything,
    grimoires: anything,
    privacy: anything,
    trustTier: anything,
    signature: hexField(64),
  },
  'any',
);

const looksLikeCard = (value: unknown): value is JsonObject =>
  isObject(value) && 'publicKeyHex' in value && 'signature' in value;

/** A card is signed in this member order, not in canonical form. */
export function cardText({
  participantId,
  displayName,
  publicKeyHex,
  grimoires,
  privacy,
  trustTier,
}: JsonObject): string {
  return JSON.stringify({ participantId, displayName, publicKeyHex, grimoires, privacy, trustTier });
}

function signingFault(card: JsonObject, publicKeyHex: string): Fault | undefined {
  if (card.participantId !== publicIdentity(publicKeyHex).participantId) {
    return fault('malformed', 'participantId does not derive from publicKeyHex.');
  }
  return hexSignatureHolds(publicKeyHex, cardText(card), card.signature) ? undefined : BAD_SIGNATURE;
}

export const cardFormat: Format<CardFacts, object, 'agent-card'> = {
  kind: 'agent-card',
  fits: ({ value }) => looksLikeCard(value),
  check({ value }) {
    const card = looksLikeCard(value) ? value : {};
    const signers = isHex(card.publicKeyHex, 32) ? [card.publicKeyHex] : [];
    const text = (name: string): string | null => (typeof card[name] === 'string' ? card[name] : null);
    return {
      fault: looksLikeCard(value)
        ? (shapeFault(card, SHAPE) ?? signingFault(card, String(card.publicKeyHex)))
        : fault('wrong_kind', 'It is not an AgentCard: it needs a publicKeyHex and a signature.'),
      signers,
      facts: {
        participantId: text('participantId'),
        did: signers.map(didOf)[0] ?? null,
        displayName: text('displayName'),
        trustTier: text('trustTier'),
      },
      payload: JSON.parse(cardText(card)),
      unsigned: otherMembers(card, SHAPE),
      record: value,
    };
  },
  shows: 'The signer chose this name and tier.',
  doesNotShow: 'It does not show that either is true.',
  discloses: 'the name, tier and settings on the card',
  summary: ({ displayName, trustTier }) => `${quoted(String(displayName))}, tier ${quoted(String(trustTier))}`,
};
