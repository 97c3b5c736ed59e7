// A carrier is a sealed sigil, with a signed note of who sent it to whom, encrypted to one recipient in the age format.
import { armor, Decrypter, Encrypter, identityToRecipient } from 'age-encryption';
import { SIGIL_SIZE } from '../../../shared/arguments/key.ts';
import { CodedError, Refusal } from '../../../shared/errors.ts';
import { carryNote, carryRecord, readCarrier, readNote } from '../../../shared/formats/city/carrier.ts';
import { stepsOf, walkedElements } from '../../../shared/formats/city/key.ts';
import { type KeyRecord, verifyKeyRecord } from '../../../shared/formats/city/record.ts';
import { renderSigil } from '../../../shared/formats/city/sigil.ts';
import {
  ADDRESS,
  CARRIER,
  looksLikeAgeFile,
  openStatement,
  type Statement,
} from '../../../shared/formats/meeting/statement.ts';
import type { SwordsmanContext } from '../../context.ts';
import { headRecord } from '../key/head.ts';
import { signedHead } from '../key/sign.ts';
import { checkAddressed, counterpartFrom, statementFrom, stating, TRUST, termsWith } from './terms.ts';

type Gate = SwordsmanContext['gate'];
type Note = Statement<typeof CARRIER>;

const ADDRESS_KIND = 'address';

/** The bearer's carrier key, signed by its identity. It is public and never changes, so it needs no consent. */
export async function ownAddress(gate: Gate): Promise<Statement<typeof ADDRESS>> {
  const recipient = await identityToRecipient(await gate.enter((desk) => desk.carrierIdentity()));
  return gate.enter((desk) => {
    const stored = desk.history.newest(ADDRESS_KIND);
    if (stored) return stored.record as Statement<typeof ADDRESS>;
    return desk.sign({
      kind: ADDRESS_KIND,
      lane: TRUST,
      by: 'agent',
      perMinute: desk.policy.maxTrustPerMinute,
      operation: () => ({ action: 'Sign your carrier address', facts: { recipient } }),
      tags: [ADDRESS_KIND],
      ...stating(desk, ADDRESS, { recipient }),
    });
  });
}

/** A key that age cannot encrypt to must be refused before an approval is spent on it. */
async function encrypterFor(recipient: string): Promise<Encrypter> {
  const age = new Encrypter();
  try {
    age.addRecipient(recipient);
    await age.encrypt('');
    return age;
  } catch {
    throw new Refusal(
      'bad_message',
      'to does not hold a usable X25519 key. Ask the recipient for their address again.',
    );
  }
}

/** Returns the armored file, which carries the head key. */
export async function sealCarrier(gate: Gate, to: unknown): Promise<{ note: Note; armored: string }> {
  const address = statementFrom(ADDRESS, to, 'to');
  const age = await encrypterFor(address.recipient);
  const { key, record, note } = await gate.enter((desk) => {
    const [counterpart, key, record] = [counterpartFrom(address.signer, desk), signedHead(desk), headRecord(desk)];
    const facts = { counterpart, walks: stepsOf(key).length, pages: walkedElements(key).size, 'your key': key.kappa };
    const operation = { action: 'Show a counterpart your whole City Key, with every walk in it', facts };
    const terms = termsWith(desk, 'carrier', counterpart, operation, desk.policy.sealRecipients);
    return {
      key,
      record,
      note: desk.sign({ ...terms, ...stating(desk, CARRIER, { to: counterpart, kappa: key.kappa }) }),
    };
  });
  const png = carryNote(carryRecord(renderSigil(key, SIGIL_SIZE), record), note);
  return { note, armored: armor.encode(await age.encrypt(png)) };
}

async function decrypt(armored: unknown, identity: string): Promise<Uint8Array> {
  if (!looksLikeAgeFile(armored)) {
    throw new CodedError('bad_input', 'carrier is not an armored age file. Give the file that carrier_seal wrote.');
  }
  const age = new Decrypter();
  age.addIdentity(identity);
  try {
    return await age.decrypt(armor.decode(armored));
  } catch {
    throw new Refusal('wrong_recipient', 'The carrier is sealed to someone else, or was changed. Ask for a new one.');
  }
}

/** Every fault gets the same answer, so that this tells nothing of any other file that was encrypted to the key. */
function unpack(png: Uint8Array): { note: Note; record: KeyRecord } {
  try {
    const { statement: note } = openStatement(CARRIER, readNote(png));
    const { key, record } = readCarrier(png);
    const { ok, kappa } = verifyKeyRecord(record, { keys: [key], signer: note?.signer });
    if (note && ok && kappa === note.kappa) return { note, record: record as KeyRecord };
  } catch (error) {
    if (!(error instanceof CodedError)) throw error;
  }
  throw new Refusal('not_a_carrier', "The file is not a carrier of its sender's own sealed sigil, so it is not shown.");
}

export async function openCarrier(
  gate: Gate,
  armored: unknown,
): Promise<{ note: Note; record: KeyRecord; png: Uint8Array }> {
  const png = await decrypt(armored, await gate.enter((desk) => desk.carrierIdentity()));
  const { note, record } = unpack(png);
  await gate.enter((desk) => {
    // A recipient could encrypt the same sigil onward. The note says whom its sender meant it for.
    checkAddressed(note, desk);
    const facts = { counterpart: note.signer, 'their key': note.kappa };
    const operation = { action: "Open a counterpart's City Key, and let your agent read it", facts };
    desk.sign({ ...termsWith(desk, 'carrier', note.signer, operation), record: () => note });
  });
  return { note, record, png };
}
