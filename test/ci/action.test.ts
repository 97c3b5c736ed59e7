// actionlint reads workflows, and of an action only its inputs. So the action's steps are also put into a workflow.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { tempTree } from '../support/world.ts';

const { ACTIONLINT } = process.env;

test.skipIf(!ACTIONLINT)("actionlint accepts the action, its steps and the manual's workflow", () => {
  const action = fs.readFileSync('action.yml', 'utf8');
  const { inputs, runs } = parse(action);
  const declared = Object.fromEntries(Object.keys(inputs).map((name) => [name, { type: 'string' }]));
  const steps = {
    on: { workflow_call: { inputs: declared } },
    jobs: { steps: { 'runs-on': 'ubuntu-latest', steps: runs.steps } },
  };
  const [, manual] = /```yaml\n(.*?)```/s.exec(fs.readFileSync('docs/reference/commits.md', 'utf8'));
  const cwd = tempTree({
    '.git/HEAD': '',
    'action.yml': action,
    '.github/workflows/steps.yml': stringify(steps),
    '.github/workflows/manual.yml': manual.replace('OWNER/sovereign-suite@COMMIT', './'),
  });
  expect(spawnSync(ACTIONLINT, { cwd, encoding: 'utf8' })).toMatchObject({ status: 0, stdout: '' });
});
