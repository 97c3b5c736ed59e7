// Two owners learn what they have in common, sign a relationship, and hand over a key in a sealed carrier.
import fs from 'node:fs';
import { type StampedKey, walkedElements } from '../../shared/formats/city/key.ts';
import type { KeyRecord } from '../../shared/formats/city/record.ts';
import type { Verdict } from '../../shared/formats/verdict.ts';
import { counted } from '../../shared/text.ts';
import { folderFor, keepSigil } from './files.ts';
import { ask, expect, type Narrator, type Owner, refusal, short } from './owner.ts';
import { search } from './walk.ts';

interface Message {
  path: string;
}

interface Met extends Message {
  intersection: string;
  pages: { slug: string; element: string }[];
}

/** A call that needs consent: the agent asks, the owner approves on the command line, and the agent calls. */
async function withConsent<Result>({ swordsman, command }: Owner, tool: string, input: object): Promise<Result> {
  const { id } = await ask<{ id: string }>(swordsman, 'consent_request', { tool, arguments: input });
  await command('approve', id, '--yes');
  return ask<Result>(swordsman, tool, input);
}

async function signWalk({ swordsman }: Owner, walk: object[]): Promise<{ key: StampedKey; vta: KeyRecord }> {
  await ask(swordsman, 'key_sign', { walk });
  return ask(swordsman, 'key_head');
}

async function intersect(a: Owner, b: Owner, tell: Narrator): Promise<{ met: Met; messages: Message[] }> {
  await refusal(a.swordsman, 'psi_blind', { counterpart: b.did }, 'consent_required');
  tell.step(
    'no consent',
    "A's agent may not start alone. From here on, each owner approves each step.",
    'consent_required',
  );
  const offer = await withConsent<Message>(a, 'psi_blind', { counterpart: b.did });
  const reply = await withConsent<Message>(b, 'psi_blind', { offer: offer.path });
  const met = await withConsent<Met>(a, 'psi_unblind', { message: reply.path });
  const confirmed = await withConsent<Met>(b, 'psi_unblind', { message: met.path });
  expect(confirmed.intersection === met.intersection, 'both owners would find the same intersection');
  tell.step('intersect', `After three messages, both know the ${counted(met.pages.length, 'page')} that they share.`);
  await refusal(b.swordsman, 'psi_blind', { offer: offer.path }, 'replayed');
  tell.step('replay', 'B is sent the same offer again, and refuses it.', 'replayed');
  return { met, messages: [offer, reply, met] };
}

async function relate(a: Owner, b: Owner, tell: Narrator, walk: object[]): Promise<Message[]> {
  const offer = await withConsent<Message>(a, 'vrc_issue', { counterpart: b.did, proverb: 'Two paths, one crossing.' });
  const record = await withConsent<Message & { commitment: string }>(b, 'vrc_issue', { record: offer.path });
  await ask(a.swordsman, 'vrc_issue', { record: record.path });
  const { ok } = await ask<Verdict>(a.mage, 'record_verify', { record: record.path, signer: b.did });
  const { vta } = await signWalk(a, walk);
  expect(ok && vta.vrcs.includes(record.commitment), "the relationship would verify, and appear in A's next record");
  tell.step(
    'relate',
    `Both sign a record of the meeting, and A's next signed walk lists it as ${short(record.commitment)}`,
  );
  return [offer, record];
}

/** Returns the path of A's sigil, as B received it. */
export async function meet(a: Owner, b: Owner, tell: Narrator, query: string, out?: string): Promise<string> {
  tell.act('Two owners, A and B, each with a Mage, a Swordsman and a throwaway key.');
  tell.step(
    'start',
    `The four servers are processes ${[a, b].flatMap(({ mage, swordsman }) => [mage.pid, swordsman.pid]).join(', ')}.`,
  );
  const pages = await search(a, query, 6);
  const [walkA, walkB] = [pages.slice(0, 4), pages.slice(-4)];
  const [{ key: keyA }, { key: keyB }] = [await signWalk(a, walkA), await signWalk(b, walkB)];
  tell.step('walk', `Each signs a walk, which is a list of the ${counted(walkA.length, 'page')} that they read.`);

  tell.act('They learn what they have in common, and nothing else.');
  const { met, messages } = await intersect(a, b, tell);
  const plain = await ask<{ intersectionElements: number }>(a.mage, 'compare_plain', { a: keyA, b: keyB });
  const inBoth = met.pages.every(({ element }) => [keyA, keyB].every((key) => walkedElements(key).has(element)));
  expect(inBoth && met.pages.length === plain.intersectionElements, 'the intersection would equal the plain one');
  tell.step('compare', 'Comparing the two walks in the open gives the same answer.');
  messages.push(...(await relate(a, b, tell, walkA)));

  tell.act('A chooses to show B every walk.');
  const address = await ask<Message>(b.swordsman, 'carrier_open');
  const carrier = await withConsent<Message>(a, 'carrier_seal', { to: address.path });
  await refusal(a.swordsman, 'carrier_open', { carrier: carrier.path }, 'wrong_recipient');
  tell.step('seal', 'A encrypts them in a file for B, which even A cannot open.', 'wrong_recipient');
  const opened = await withConsent<Message>(b, 'carrier_open', { carrier: carrier.path });
  const { ok } = await ask<Verdict>(b.mage, 'key_verify', { vta: opened.path, signer: a.did });
  expect(ok, "the opened sigil would be A's");
  tell.step('open', 'B opens the file, and checks that A signed what is in it.');

  const sent = [...messages, address, carrier].map(({ path }) => fs.readFileSync(path, 'utf8')).join('');
  const elements = [keyA, keyB].flatMap((key) => [...walkedElements(key)].map((element) => element.slice(-64)));
  // As a JSON value, since a short slug can turn up in base64 by chance.
  const slugs = pages.map(({ slug }) => `:${JSON.stringify(slug)}`);
  expect(![...elements, ...slugs].some((secret) => sent.includes(secret)), 'no message would name a page');
  await Promise.all([a, b].map(({ command }) => command('verify')));
  tell.step('ledgers', 'Both ledgers verify, and no message showed the name or the hash of a page.');
  return keepSigil(fs.readFileSync(opened.path), folderFor(out));
}
