// A carrier is a sealed sigil, with a signed note of who sent it to whom, encrypted to one recipient in the age format.
import type { Encrypter } from 'age-encryption';
import * as z from 'zod';
import { readDocument } from '../../../shared/arguments/document.ts';
import { SIGIL_SIZE } from '../../../shared/arguments/key.ts';
import { CodedError, Refusal } from '../../../shared/errors.ts';
import { carryNote, carryRecord, readCarrier, readNote } from '../../../shared/formats/city/carrier.ts';
import { stepsOf, walkedElements } from '../../../shared/formats/city/key.ts';
import type { KeyRecord } from '../../../shared/formats/city/record.ts';
import { addressFormat, carrierNoteFormat, looksLikeAgeFile } from '../../../shared/formats/meeting/statement.ts';
import type { StatementOf } from '../../../shared/formats/statement.ts';
import { verifyKeyRecord } from '../../../shared/formats/verifiers.ts';
import { lazy } from '../../../shared/lazy.ts';
import { APPENDS, tool, verbatim } from '../../../shared/mcp/tool.ts';
import type { SwordsmanContext } from '../../context.ts';
import { exportFile, exportJson } from '../../exports.ts';
import { type EntryOf, kind } from '../../gate/kind.ts';
import type { Tag } from '../../ledger/history.ts';
import { headRecord, signedHead } from '../key/head.ts';
import {
  CONSENT_NOTE,
  checkAddressed,
  counterpartFrom,
  envelope,
  fileArgument,
  isListed,
  isOwnKey,
  isUntrusted,
  meetingLane,
  meetingPolicy,
  statementFrom,
} from './counterpart.ts';

type Gate = SwordsmanContext['gate'];
type Note = StatementOf<typeof carrierNoteFormat>;

type Address = StatementOf<typeof addressFormat>;

const loadAge = lazy(() => import('age-encryption'));

/** Our encryption key, signed. It is public and changes only with the signing key, so it needs no consent unless the policy asks. */
export const addressKind = kind({
  name: 'address',
  format: addressFormat,
  ...meetingLane,
  consent: { wording: (recipient: string) => ({ action: 'Sign your carrier address', facts: { recipient } }) },
  tags: { own: (): Tag<EntryOf<Address>> => 'address' },
});

const ACTIONS = {
  seal: 'Show a counterpart your whole City Key, with every walk in it',
  open: "Open a counterpart's City Key, and let your agent read it",
};

type Passage = { step: keyof typeof ACTIONS; counterpart: string; [fact: string]: unknown };

/** The note of a carrier that we sealed, or that we opened. */
export const carrierKind = kind({
  name: 'carrier',
  format: carrierNoteFormat,
  ...meetingLane,
  consent: {
    wording: ({ step, ...facts }: Passage) => ({ action: ACTIONS[step], facts }),
    needed: ({ step, counterpart }, view) =>
      isUntrusted({ counterpart }, view) &&
      !(step === 'seal' && isListed(meetingPolicy.of(view.policy).sealRecipients, counterpart)),
  },
});

async function ownAddress(gate: Gate): Promise<Address> {
  const { identityToRecipient } = await loadAge();
  const [identity] = await gate.transact((tx) => tx.decryptionKeys());
  const recipient = await identityToRecipient(identity);
  const tag = addressKind.tags.own();
  return gate.transact((tx) => {
    const body = { ...envelope(tx, addressFormat), recipient };
    const last = tx.history.newest(tag)?.record;
    if (last?.signer === tx.identity.did) return last;
    if (tx.decryptionKeys()[0] !== identity) throw new Refusal('busy', 'The key changed meanwhile. Try again.');
    return tx.sign(addressKind, { body, subject: recipient, tags: [tag] }).record;
  });
}

/** Tries the recipient's key at once, so that an unusable one is refused before it uses up an approval. */
async function encrypterFor(recipient: string): Promise<Encrypter> {
  const age = new (await loadAge()).Encrypter();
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
async function sealCarrier(gate: Gate, to: unknown): Promise<{ note: Note; armored: string }> {
  const address = statementFrom(addressFormat, to, 'to');
  const age = await encrypterFor(address.recipient);
  const { key, record, note } = await gate.transact((tx) => {
    const [counterpart, key, record] = [counterpartFrom(address.signer, tx), signedHead(tx), headRecord(tx)];
    const facts = { counterpart, walks: stepsOf(key).length, pages: walkedElements(key).size, 'your key': key.kappa };
    const body = { ...envelope(tx, carrierNoteFormat), to: counterpart, kappa: key.kappa };
    return { key, record, note: tx.sign(carrierKind, { body, subject: { step: 'seal', ...facts } }).record };
  });
  const [{ armor }, { renderSigil }] = await Promise.all([loadAge(), import('../../../shared/formats/city/sigil.ts')]);
  const png = carryNote(carryRecord(renderSigil(key, SIGIL_SIZE), record), note);
  return { note, armored: armor.encode(await age.encrypt(png)) };
}

async function decrypt(armored: unknown, identities: string[]): Promise<Uint8Array> {
  if (!looksLikeAgeFile(armored)) {
    throw new CodedError('bad_input', 'carrier is not an armored age file. Give the file that carrier_seal wrote.');
  }
  const { armor, Decrypter } = await loadAge();
  const age = new Decrypter();
  for (const identity of identities) age.addIdentity(identity);
  try {
    return await age.decrypt(armor.decode(armored));
  } catch {
    throw new Refusal('wrong_recipient', 'The carrier is sealed to someone else, or was changed. Ask for a new one.');
  }
}

/**
 * Every fault gets the same error, so that the tool reveals nothing about other files that were encrypted to this key.
 */
function unpack(png: Uint8Array): { note: Note; record: KeyRecord } {
  try {
    const { statement: note } = carrierNoteFormat.open(readNote(png));
    const { key, record } = readCarrier(png);
    const { ok, kappa } = verifyKeyRecord(record, { keys: [key], signer: note?.signer });
    if (note && ok && kappa === note.kappa) return { note, record: record as KeyRecord };
  } catch (error) {
    if (!(error instanceof CodedError)) throw error;
  }
  throw new Refusal('not_a_carrier', "The file is not a carrier of its sender's own sealed sigil, so it is not shown.");
}

async function openCarrier(gate: Gate, armored: unknown): Promise<{ note: Note; record: KeyRecord; png: Uint8Array }> {
  const png = await decrypt(armored, await gate.transact((tx) => tx.decryptionKeys()));
  const { note, record } = unpack(png);
  await gate.transact((tx) => {
    // A recipient could encrypt the same sigil to someone else, so check whom the signed note names. A carrier that was
    // sealed before a rotation names our earlier key.
    checkAddressed(isOwnKey(note.to, tx) ? { ...note, to: tx.identity.did } : note, tx);
    tx.append(carrierKind, {
      record: note,
      subject: { step: 'open', counterpart: note.signer, 'their key': note.kappa },
    });
  });
  return { note, record, png };
}

export const carrierSeal = tool({
  name: 'carrier_seal',
  description: `Encrypt the sealed sigil to one recipient, who can then read every walk in it. ${CONSENT_NOTE}`,
  input: z.object({ to: fileArgument("The recipient's signed address, from their carrier_open") }),
  annotations: APPENDS,
  signs: true,
  async run({ to }, { gate, settings }: SwordsmanContext) {
    gate.checkReady();
    const { note, armored } = await sealCarrier(gate, readDocument(to, 'to', settings).value);
    const path = exportFile(settings, 'carrier', '.age', armored);
    return {
      counterpart: note.to,
      kappa: note.kappa,
      path,
      next: 'Send the file to the counterpart, for carrier_open.',
    };
  },
});

export const carrierOpen = tool({
  name: 'carrier_open',
  description:
    "Open a carrier that was sealed to you, check its sender's record, and save the sigil. With no carrier, gives " +
    `your signed address, which a sender needs. ${CONSENT_NOTE}`,
  input: z.object({ carrier: verbatim('string', 'The carrier: a file path or its text').optional() }),
  annotations: APPENDS,
  signs: true,
  async run({ carrier }, { gate, settings }: SwordsmanContext) {
    gate.checkReady();
    if (carrier === undefined) {
      const address = await ownAddress(gate);
      return {
        address,
        path: exportJson(settings, 'address', address),
        next: 'Send the file to whoever will seal to you.',
      };
    }
    const { note, record, png } = await openCarrier(gate, readDocument(carrier, 'carrier', settings).value);
    return {
      counterpart: note.signer,
      kappa: note.kappa,
      walks: record.walks,
      path: exportFile(settings, 'sigil', '.png', png),
    };
  },
});
