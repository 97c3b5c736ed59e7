import { CodedError } from '../../shared/errors.ts';
import { citeAndSign } from './citation.ts';
import { scoreAndSign } from './claim.ts';
import { folderFor, freePath } from './files.ts';
import { guardCalls } from './guard.ts';
import { stopInjection } from './injection.ts';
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
  await stopInjection(owner, tell);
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

export interface DemoStep {
  act: string;
  step: string;
  /** For an act of the fooled Mage, the code of the refusal. */
  refused?: string;
  detail: string;
}

/** `aloud` is told of each step as it is taken. */
export async function runDemo(
  options: DemoOptions,
  aloud: Narrator | undefined,
): Promise<DemoResult & { ok: true; steps: DemoStep[] }> {
  if (options.meet && options.sign === false)
    throw new CodedError('bad_usage', 'A meeting signs. Leave out --no-sign.');
  // Exiting, unlike dying, destroys the throwaway key.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
  const steps: DemoStep[] = [];
  let act = '';
  const tell: Narrator = {
    act(title) {
      act = title;
      aloud?.act(title);
    },
    step(step, detail, refused) {
      steps.push({ act, step, refused, detail });
      aloud?.step(step, detail, refused);
    },
  };
  const result = await withOwner((owner) => (options.meet ? runMeeting : runAlone)(owner, tell, options));
  return { ok: true, ...result, steps };
}
