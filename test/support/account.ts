// A keystore that records calls, and an agent to make them, inside this process.
import { readSettings } from '../../shared/host/settings.ts';
import { recordNotice } from '../../swordsman/kinds/call/notice.ts';
import { recordCall } from '../../swordsman/kinds/call/record.ts';
import { gateOf, keystore } from './keystore.ts';

export const NOTHING_SEEN = { found: {}, links: {}, projects: [], branches: {} };

/** Records a call as the hook would on a disk where every path is a file. */
export async function recordOnFiles(context, source, seen) {
  const disk = structuredClone(NOTHING_SEEN);
  for (;;) {
    const recorded = await recordCall(context, source, { ...seen, disk });
    if (!recorded.unseen) return recorded;
    for (const file of [...recorded.unseen.paths, ...recorded.unseen.projects]) disk.found[file] = 'file';
    for (const branch of recorded.unseen.branches) disk.branches[branch] = true;
    for (const file of recorded.unseen.contents ?? []) disk.contents = { ...disk.contents, [file]: null };
  }
}

export async function recordingStore(policy = {}) {
  const store = await keystore({ recordCalls: true, ...policy });
  const clock = { now: undefined };
  const context = { settings: readSettings(store.env), log() {}, gate: gateOf(store, () => clock.now ?? Date.now()) };
  let ids = 0;

  function agent(
    session,
    { project = '/work/app', client = 'claude-code', confined = undefined, callIds = true } = {},
  ) {
    const source = { channel: 'hook', client, project: { root: project, repository: project }, confined };
    const tell = async (notice) => (await recordNotice(context, source, { origin: { session }, ...notice })).recorded;
    /** Resolves to a function that tells how the call ended. */
    async function call(tool, given, canAsk = true) {
      const origin = { session, callId: callIds ? `call-${++ids}` : undefined };
      const made = { tool, arguments: given, working_dir: project };
      await recordOnFiles(context, source, { call: made, origin, canAsk });
      return (outcome = 'succeeded', result = 'done') =>
        tell({ type: 'outcome', origin, call: made, outcome, result, durationMs: 12 });
    }
    const run = async (command, outcome = undefined, result = undefined) =>
      (await call('Bash', { command }))(outcome, result);
    return { call, run, tell };
  }

  const calls = async (...flags) => (await store.owner('calls', '--json', ...flags)).json.calls;
  return { ...store, clock, context, agent, calls };
}
