// Claude Code's time to its first request, inside `sovereign run` and outside it. It needs root, as the real clients' tests do.
import { machineWith } from '../ci/real/machine.ts';
import { compare, inTurns } from './measure.ts';

if (process.getuid?.() === 0) {
  const endings = [];
  const { client, ours, play, setUp } = await machineWith('claude-code', {}, (end) => endings.push(end));
  await setUp();
  async function toFirstRequest(wrapper) {
    const start = performance.now();
    let waited = 0;
    const firstStep = () => {
      waited = performance.now() - start;
      return client.shell('true');
    };
    await play([firstStep], wrapper);
    return waited;
  }
  const rivals = [ours('sovereign', 'run', '--'), []].map((wrapper) => () => toFirstRequest(wrapper));
  compare('To the first request, confined and not', ...(await inTurns(21, rivals)));
  for (const end of endings) await end();
} else {
  console.log('Skipped: it needs root.');
}
