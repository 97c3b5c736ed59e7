// An AgentCard is signed by the key that it names, so a new key needs a new one.
import { cardText } from '../../shared/formats/city/card.ts';
import type { JsonObject } from '../../shared/json.ts';
import { publicIdentity } from '../../shared/signer.ts';
import type { SigningKey } from './signing-key.ts';

export function cardFor(card: JsonObject, { publicKeyHex, sign }: SigningKey): JsonObject {
  const named = { ...card, publicKeyHex, participantId: publicIdentity(publicKeyHex).participantId };
  return { ...named, signature: sign(cardText(named)).toString('hex') };
}
