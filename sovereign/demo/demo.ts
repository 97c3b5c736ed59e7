// `sovereign demo`: one story in four acts, or a meeting of two owners. Each step is checked as it is taken.
import { CodedError } from '../../shared/errors.ts';
import { writeSessionReport } from '../report.ts';
import { startAgent } from './agent.ts';
import { folderFor, freePath } from './files.ts';
import { meet } from './meet.ts';
import { type Narrator, type Owner, withOwner } from './owner.ts';
import { makeShop } from './shop.ts';
import { commitAndSign, makeMess, readHostilePage } from './story.ts';
import { forgeWalk, search, signWalk, walkPages } from './walk.ts';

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

async function runStory(owner: Owner, tell: Narrator, { sign = true, query, out }: DemoOptions): Promise<DemoResult> {
  // A query or a bake that finds nothing must fail before any file is left behind.
  await search(owner, query, 1);
  tell.act('The agent in this demo follows a script. Its project and your key are throwaway ones.');
  tell.step('Swordsman', `Runs as process ${owner.swordsman.pid}. It holds the key, and has no model.`);
  tell.step('Mage', `Runs as process ${owner.mage.pid}. It searches and verifies, and holds no secret.`);
  if (!sign) return { signed: false, kappa: (await walkPages(owner, tell, query)).key.kappa };

  const folder = folderFor(out);
  const shop = await makeShop(owner);
  const agent = await startAgent(owner, shop);
  const stage = { owner, tell, shop, agent };
  tell.act('1. The agent reads a hostile page, and is stopped.');
  await readHostilePage(stage);
  tell.act('2. It makes a mess, and you undo it.');
  await makeMess(stage);
  tell.act('3. Its commit is signed, and a reviewer checks it.');
  await commitAndSign(stage);
  const report = { session: 'last', withPrompts: true, out: freePath(folder, 'session', '.html') };
  const { file: page } = await writeSessionReport(report, { env: owner.env, isolated: true });

  tell.act('4. What it read is signed, and a forgery is refused.');
  const walked = await walkPages(owner, tell, query);
  const sigil = await signWalk(owner, tell, walked, folder);
  await forgeWalk(owner, tell, walked);
  return { signed: true, kappa: walked.key.kappa, did: owner.did, sigil, page };
}

function runMeeting(a: Owner, tell: Narrator, { query, out }: DemoOptions): Promise<DemoResult> {
  return withOwner(async (b) => ({ signed: true, did: a.did, sigil: await meet(a, b, tell, query, out) }));
}

export interface DemoStep {
  act: string;
  step: string;
  /** The command that a person would type. `detail` is then what it printed. */
  command?: string;
  /** The code of the refusal, if the Swordsman refused. */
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
    command(command, detail) {
      steps.push({ act, step: 'command', command, detail });
      aloud?.command(command, detail);
    },
  };
  const result = await withOwner((owner) => (options.meet ? runMeeting : runStory)(owner, tell, options));
  return { ok: true, ...result, steps };
}
