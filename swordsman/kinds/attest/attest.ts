// Builds the attestation of each commit from the ledger, and signs it.
import { randomBytes, randomUUID } from 'node:crypto';
import type { Draft, Signed } from '../../../shared/commits.ts';
import { envelopeOf } from '../../../shared/formats/commits/envelope.ts';
import {
  type CommitStatement,
  PREDICATE_TYPE,
  STATEMENT_TYPE,
  TRACE_VERSION,
} from '../../../shared/formats/commits/statement.ts';
import { VERSION } from '../../../shared/host/settings.ts';
import { msToIso } from '../../../shared/time.ts';
import type { Gate } from '../../gate/gate.ts';
import { carriedKeys } from '../../gate/key-changes.ts';
import type { Transaction } from '../../gate/kind.ts';
import { storedSecrets } from '../../secrets/known.ts';
import { maskTexts } from '../../secrets/sharing.ts';
import { commitKind } from './kind.ts';
import { changesIn, checksOn, sessionFacts } from './records.ts';
import type { Deriver } from './thread.ts';

/** It takes no lock, so no agent waits for it. */
export async function draftCommits(
  gate: Gate,
  deriver: Deriver,
  folders: string[],
  commits: string[],
): Promise<Draft[]> {
  const changes = await gate.peek((view) => changesIn(view, folders));
  const traced = await deriver.run('trace', { changes, commits });
  const { found, sessions } = await gate.peek((view) => {
    const found = traced.map((one) => {
      const checks = checksOn(view, one.tree);
      return {
        ...one,
        checks,
        sessions: [...new Set([...one.sessions, ...checks.map(({ session }) => session)])].sort(),
      };
    });
    const ids = new Set(found.flatMap((one) => one.sessions));
    return { found, sessions: new Map(Array.from(ids, (id) => [id, sessionFacts(view, id)])) };
  });

  // Mask again, since a value may have become known as a secret after the call was recorded.
  const sources = [...sessions.values()].flatMap((session) => session.sources);
  const texts = [...new Set([...sources, ...found.flatMap(({ checks }) => checks.map(({ command }) => command))])];
  const masks = await maskTexts(texts, storedSecrets({ files: gate.keystore.files, dataKey: gate.dataKey }));
  const masked = new Map(texts.map((text, i) => [text, masks[i] ?? '']));
  const publicHosts = new Set(
    await deriver.run(
      'publicHosts',
      sources.filter((name) => masked.get(name) === name),
    ),
  );

  return found.map(({ commit, tree, files, unreadFiles, checks, sessions: ids }) => {
    const behind = ids.flatMap((id) => sessions.get(id) ?? []);
    const read = [...new Set(behind.flatMap((session) => session.sources))].sort();
    const hosts = read.filter((name) => publicHosts.has(name));
    const findings = {
      files,
      unreadFiles,
      sessions: behind.map(({ facts }) => facts),
      hosts,
      otherSources: read.length - hosts.length,
      checks: checks.map((check) => ({ ...check, command: masked.get(check.command) ?? '' })),
    };
    return { commit, tree, findings };
  });
}

export function signDraft(tx: Transaction, { commit, tree, findings }: Draft): Signed['signed'][number] {
  const { files, ...rest } = findings;
  const statement: CommitStatement = {
    _type: STATEMENT_TYPE,
    subject: [{ name: commit, digest: { gitCommit: commit, gitTree: tree } }],
    predicateType: PREDICATE_TYPE,
    predicate: {
      signer: tx.identity.did,
      trace: {
        version: TRACE_VERSION,
        id: randomUUID(),
        timestamp: msToIso(tx.now),
        vcs: { type: 'git', revision: commit },
        tool: { name: 'sovereign-suite', version: VERSION },
        files,
      },
      ...rest,
      checkpoint: tx.checkpoint(),
      salt: randomBytes(32).toString('hex'),
      ...carriedKeys(tx),
    },
  };
  const { record, seq } = tx.sign(commitKind, { body: statement });
  return { commit, seq, envelope: envelopeOf(statement, record) };
}
