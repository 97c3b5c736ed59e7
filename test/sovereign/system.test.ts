// The parts of a system install that need no root. test/ci/system.test.ts runs the commands.
import { expect, test } from 'vitest';
import { CodedError } from '../../shared/errors.ts';
import { ENROLMENT_FORMAT, serviceOf } from '../../shared/host/system.ts';
import { jobFiles } from '../../sovereign/system/managers/launchd.ts';
import { carryOut, type Step } from '../../sovereign/system/steps.ts';

/** Carries out steps a, b and c, and then the last step z. Those named in `failing` throw. */
async function traceOf(...failing: string[]) {
  const trace: string[] = [];
  const act = (name: string) => () => {
    trace.push(name);
    if (failing.includes(name)) throw new CodedError('io_error', `${name} failed.`);
  };
  const step = (name: string): Step => ({ description: name, run: act(name), undo: act(`undo ${name}`) });
  const plan = { steps: ['a', 'b', 'c'].map(step), lastSteps: [step('z')], notices: [] };
  const message = await carryOut(plan, () => {}).catch((error) => error.message);
  return { trace: trace.join(), message };
}

test('a failed step is undone with those before it, but never past one that cannot be undone', async () => {
  expect(await traceOf()).toEqual({ trace: 'a,b,c,z', message: undefined });
  expect(await traceOf('b')).toEqual({ trace: 'a,b,undo b,undo a', message: expect.stringContaining('rolled back') });
  expect(await traceOf('c', 'undo b')).toEqual({
    trace: 'a,b,c,undo c,undo b',
    message: expect.stringContaining('again'),
  });
  expect(await traceOf('z')).toEqual({ trace: 'a,b,c,z', message: expect.stringContaining('again') });
});

test('each launchd job is in a file named after its label, and only the push runs as the key holder', () => {
  const files = jobFiles(
    serviceOf({
      format: ENROLMENT_FORMAT,
      person: { name: 'USER', uid: 501, gid: 20, home: '/Users/USER' },
      keyHolder: { name: '_sovereign-501', uid: 499, gid: 499 },
      personalHome: '/Users/USER/.agentprivacy',
      clients: [],
    }),
  );
  const stringOf = (text: string, key: string) =>
    new RegExp(`<key>${key}</key>\\s*<string>(.*)</string>`).exec(text)?.[1];
  expect(
    Object.entries(files).map(([file, text]) => [file, stringOf(text, 'Label'), stringOf(text, 'UserName')]),
  ).toEqual([
    ['/Library/LaunchDaemons/sovereign-suite.501.plist', 'sovereign-suite.501', undefined],
    ['/Library/LaunchDaemons/sovereign-suite.501.witness.plist', 'sovereign-suite.501.witness', '_sovereign-501'],
  ]);
});
