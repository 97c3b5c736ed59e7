// A person and two agents edit the same files at random, and the agents' work is undone and redone in between.
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { carryOver } from '../../sovereign/changes/merge.ts';
import { filesIn, numbered, project } from './support.ts';

const NAMES = ['a.txt', 'b.txt', 'deep/c.txt', 'deep/er/d.txt'];

const edit = fc.record({
  how: fc.constantFrom('insert', 'insert', 'insert', 'replace', 'replace', 'remove', 'delete', 'move'),
  file: fc.nat(NAMES.length - 1),
  at: fc.nat(99),
});
const step = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({ by: fc.constant('person'), edits: fc.array(edit, { minLength: 1, maxLength: 2 }) }),
  },
  {
    weight: 5,
    arbitrary: fc.record({ by: fc.constantFrom('one', 'two'), edits: fc.array(edit, { minLength: 1, maxLength: 2 }) }),
  },
  {
    weight: 3,
    arbitrary: fc.record({ undo: fc.constantFrom('one', 'two', 'call'), pick: fc.nat(), redo: fc.boolean() }),
  },
  { weight: 1, arbitrary: fc.record({ redo: fc.constant(true) }) },
);

test("no undo or redo loses a byte of the person's, and a redo gives back exactly what the undo found", async () => {
  const met = { merged: 0, refused: 0, written: 0 };
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 14, maxLength: 24 }),
    fc.boolean(),
    async (steps, git) => {
      const p = await project({ 'a.txt': numbered('old a'), 'deep/c.txt': numbered('old c') }, { git });
      const agents = { one: p.agent(), two: p.agent() };
      const linesNow = () => NAMES.flatMap((name) => p.read(name)?.split('\n') ?? []);
      /** The person's lines that an agent's call removed. Only a redo of that very removal may take one away again. */
      const removedByAgents = new Set();
      let count = 0;

      function apply(by, { how, file, at }) {
        const [name, other] = [NAMES[file], NAMES[(file + 1 + (at % 3)) % NAMES.length]];
        const lines = p.read(name)?.match(/[^\n]*\n/g) ?? [];
        if (how === 'delete') return fs.rmSync(p.at(name), { force: true });
        if (how === 'move' && p.read(name) !== undefined && p.read(other) === undefined) {
          p.put(other, '');
          return fs.renameSync(p.at(name), p.at(other));
        }
        const added = how === 'remove' ? [] : [`${by} ${++count} é${at % 2 ? '\r' : ''}\n`];
        lines.splice(at % (lines.length + 1), how === 'insert' ? 0 : 1, ...added);
        p.put(name, lines.join(''));
      }

      async function reverse(action, choice = undefined) {
        const [before, lines] = [filesIn(p.root), linesNow()];
        const done = await p[action](choice).catch((error) => {
          if (!['no_match', 'no_session'].includes(error.code)) throw error;
          return { written: false, obstacles: [] };
        });
        if (!done.written) expect(filesIn(p.root)).toEqual(before);
        const theirs = lines.filter((line) => line.startsWith('person') && !removedByAgents.has(line));
        expect(linesNow()).toEqual(expect.arrayContaining(theirs));
        met.written += Number(done.written);
        met.refused += Number(done.obstacles.length > 0);
        met.merged += Number(done.written && done.files.some(({ merged }) => merged));
        return { ...done, before };
      }

      for (const { by, edits, undo, pick, redo } of steps) {
        if (by === 'person') for (const one of edits) apply(by, one);
        else if (by) {
          const before = new Map(NAMES.map((name) => [name, p.read(name)?.split('\n') ?? []]));
          await agents[by].script(() => edits.map((one) => apply(by, one)));
          const after = linesNow();
          for (const line of [...before.values()].flat()) if (!after.includes(line)) removedByAgents.add(line);
        } else if (undo) {
          const calls = await p.calls();
          if (calls.length === 0) continue;
          const done = await reverse(
            'undo',
            undo === 'call' ? { call: [calls[pick % calls.length].seq] } : { session: agents[undo].session },
          );
          if (!done.written || !redo) continue;
          await reverse('redo');
          expect(filesIn(p.root)).toEqual(done.before);
        } else await reverse('redo');
      }
    },
  );
  await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 10), endOnFailure: true });
  for (const times of Object.values(met)) expect(times).toBeGreaterThan(0);
}, 600_000);

test('a merge keeps every line that only the other side added, even among repeated lines', () => {
  const text = fc.array(fc.constantFrom('a\n', 'b\n', '\n', '}\r\n'), { maxLength: 8 });
  const file = (lines) => ({ mode: 0o644, bytes: Buffer.from(lines.join('')) });
  fc.assert(
    fc.property(text, text, fc.nat(), (from, to, at) => {
      const onto = from.toSpliced(at % (from.length + 1), 0, 'mine\n');
      const merged = carryOver(file(from), file(to), file(onto));
      if (merged !== 'conflict') expect(merged.bytes.toString().split('mine\n').join('')).toBe(to.join(''));
      if (merged !== 'conflict') expect(merged.bytes.toString()).toContain('mine\n');
    }),
    { numRuns: 500 },
  );
});
