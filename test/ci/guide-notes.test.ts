// Follows the guides to citations, claims and walks from top to bottom. Each `sh` block is typed and each `js` block is
// called on the servers that setup configured. The `text` or `json` block after one must match what came back.
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { cli, serve } from '../support/world.ts';
import { blocksOf, newUser } from './guide-support.ts';

/** A guide shortens what it shows, and "…" stands for any text. */
const patternOf = (shown) => shown.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll('…', '.*');

const resultLike = (shown) =>
  JSON.parse(shown, (_, value) => (typeof value === 'string' ? expect.stringMatching(`^${patternOf(value)}$`) : value));

/** Plays the client: starts both servers with the settings that setup wrote. Resolves to a function that calls a tool. */
async function startAgent({ home, env }) {
  const { mcpServers } = JSON.parse(fs.readFileSync(path.join(home, '.claude.json'), 'utf8'));
  const serverOf = new Map();
  for (const name of ['mage', 'swordsman']) {
    const server = await serve(name, { ...env, ...mcpServers[name].env }, mcpServers[name].args.slice(1));
    for (const tool of (await server.request('tools/list')).result.tools) serverOf.set(tool.name, server);
  }
  env.DID = (await cli('swordsman', ['status', '--json'], env)).json.did;
  return (tool, input) => serverOf.get(tool).call(tool, input);
}

/** Resolves to the names of the tools that were called. `them` is the second person in a meeting. */
async function follow(guide, me, them?) {
  const agents = new Map();
  const called = [];
  if (them) agents.set(them, await startAgent(them));

  /** A comment above the call says whose agent makes it, and whether its owner approves it first. */
  async function callTool(block) {
    const [, comment = '', tool, source] = /^(\/\/.*?\n)?(\w+)\((.*)\)\n$/s.exec(block);
    const person = comment.includes('Their agent') ? them : me;
    if (!agents.has(person)) agents.set(person, await startAgent(person));
    const call = agents.get(person);
    const input = new Function(`return ${source.replace('$FILE', me.env.FILE).replace('$THEIR_DID', them?.env.DID)}`)();
    if (comment.includes('approve')) {
      expect((await call(tool, input)).body.code).toBe('consent_required');
      await call('consent_request', { tool, arguments: input });
      await person.type('sovereign approve');
    }
    const reply = await call(tool, input);
    me.env.FILE = reply.body.path ?? me.env.FILE;
    called.push(tool);
    return reply;
  }

  async function typeCommands(block) {
    const commands = block.replace(/ +# exits with (\d)$/m, ' && exit 1 || test $? = $1');
    return stripVTControlCharacters(await me.type(commands));
  }

  const page = fs.readFileSync(`docs/guides/${guide}.md`, 'utf8');
  const blocks = [...page.matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, text]) => ({ language, text }));
  for (const [i, { language, text }] of blocks.entries()) {
    const shownAs = (wanted) => (blocks[i + 1]?.language === wanted ? blocks[i + 1].text : undefined);
    if (language === 'sh') {
      const printed = await typeCommands(text);
      for (const line of shownAs('text')?.split('\n') ?? [])
        expect(printed).toMatch(new RegExp(patternOf(line.trim())));
    } else if (language === 'js') {
      const { isError, body } = await callTool(text);
      const shown = resultLike(shownAs('json') ?? '{}');
      expect(body, text).toMatchObject(shown);
      expect(isError, text).toBe('code' in shown);
    }
  }
  return called;
}

test('cite my notes', async () => {
  const me = await newUser({ 'notes/Returns.md': blocksOf('cite-my-notes', 'markdown')[0] });
  expect(await follow('cite-my-notes', me)).toContain('citation_sign');
});

test('check a claim', async () => {
  const called = await follow('check-a-claim', await newUser());
  expect(called).toEqual(expect.arrayContaining(['receipt_sign', 'jevguard_evaluate_decision']));
});

test('sign a walk, and meet another agent', async () => {
  const [me, them] = [await newUser(), await newUser()];
  await them.type(blocksOf('sign-a-walk')[0]);
  expect((await follow('sign-a-walk', me, them)).at(-1)).toBe('psi_unblind');
});
