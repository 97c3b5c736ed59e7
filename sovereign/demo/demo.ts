import { citeAndSign } from './citation.ts';
import { scoreAndSign } from './claim.ts';
import { folderFor, freePath } from './files.ts';
import { guardCalls } from './guard.ts';
import { meet } from './meet.ts';
import { type Narrator, type Owner, withOwner } from './owner.ts';
import { recordSession } from './session.ts';
import { foolTheMage, search, signAndSeal, walkPages } from './walk.ts';

export interface DemoOptions {
  sign?: boolean;
  meet?: boolean;
  query: string;
  out?: string;
}

export interface DemoResult {
  signed: boolean;
  kappa?: string;
  did?: string;
  /** The path of the sealed PNG. */
  sigil?: string;
  /** The path of the recorded session's page. */
  page?: string;
}

async function runAlone(owner: Owner, tell: Narrator, { sign = true, query, out }: DemoOptions): Promise<DemoResult> {
  tell.act('Two servers start, with a throwaway key.');
  tell.step('start', `Mage: process ${owner.mage.pid}. Swordsman: process ${owner.swordsman.pid}.`);
  if (!sign) return { signed: false, kappa: (await walkPages(owner, tell, query)).key.kappa };
  // A query or a bake that finds nothing must fail before any file is left behind.
  await search(owner, query, 1);
  const folder = folderFor(out);
  const page = await recordSession(owner, tell, freePath(folder, 'session', '.html'));
  await guardCalls(owner, tell);
  await citeAndSign(owner, tell, query);
  const walked = await walkPages(owner, tell, query);
  const sigil = await signAndSeal(owner, tell, walked, folder);
  await foolTheMage(owner, tell, walked);
  await scoreAndSign(owner, tell);
  return { signed: true, kappa: walked.key.kappa, did: owner.did, sigil, page };
}

function runMeeting(a: Owner, tell: Narrator, { query, out }: DemoOptions): Promise<DemoResult> {
  return withOwner(async (b) => ({ signed: true, did: a.did, sigil: await meet(a, b, tell, query, out) }));
}

export function runDemo(options: DemoOptions, tell: Narrator): Promise<DemoResult> {
  return withOwner((owner) => (options.meet ? runMeeting : runAlone)(owner, tell, options));
}
