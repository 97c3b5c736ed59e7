import { createHash } from 'node:crypto';
import { answerCommits } from '../../swordsman/owner/commands/commits.ts';
import { project } from '../changes/support.ts';
import { gateOf } from '../support/keystore.ts';
import { cli } from '../support/world.ts';

export const WHO = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 't'],
    [`GIT_${role}_EMAIL`, 't@example.invalid'],
  ]),
);

/** A project whose agent is in this process, and whose owner runs the real commands. */
export async function repository(files, options = {}) {
  const made = await project(files, options);
  made.sh('git config user.name t && git config user.email t@example.invalid');
  const sovereign = (args, cwd = made.root) =>
    cli('sovereign', args, { ...made.env, ...WHO, PATH: process.env.PATH }, { cwd });
  async function json(...args) {
    const { exitCode, stdout, stderr } = await sovereign([...args, '--json']);
    if (exitCode !== 0) throw new Error(stdout + stderr);
    return JSON.parse(stdout);
  }
  return {
    ...made,
    sovereign,
    json,
    agentLines: async (file) =>
      (await json('blame', file)).lines.filter(({ by }) => by === 'agent').map(({ line }) => line),
    findings: async (range = 'HEAD') => (await json('attest', range)).commits.map(({ findings }) => findings),
    envelope: (commit = 'HEAD') =>
      JSON.parse(made.sh(`git notes --ref sovereign show ${commit}`).trim().split('\n').at(-1)),
  };
}

export const rangesIn = ({ files }) =>
  files.flatMap(({ path, conversations }) =>
    conversations.flatMap(({ ranges }) => ranges.map((range) => `${path} ${range.start_line}-${range.end_line}`)),
  );

export const gitId = (type, text) => createHash('sha1').update(`${type} ${text.length}\0${text}`).digest('hex');

export const EMPTY_COMMIT = `tree ${gitId('tree', '')}\nauthor t <t> 0 +0000\ncommitter t <t> 0 +0000\n\nstart\n`;

/** Plays `sovereign` for a repository that is nowhere on the disk, and holds one empty commit. */
export async function attestUnseen(store, { given = EMPTY_COMMIT, more = {} } = {}) {
  const id = gitId('commit', EMPTY_COMMIT);
  let signed = [];
  await answerCommits(gateOf(store), async (said) => {
    signed = said?.signed ?? [];
    if (!said) return JSON.stringify({ folders: ['/nowhere'], attest: [id], ...more });
    if (said.objects)
      return JSON.stringify({
        objects: said.objects.map((one) => (one === id ? ['commit', btoa(given)] : ['tree', ''])),
      });
    return JSON.stringify(said.absent ? { absent: [] } : { sign: [id] });
  });
  return signed[0];
}
