// A heartbeat: the Swordsman's signed word on how a machine stands. It verifies alone, or in its row of `sovereign events`.
import * as z from 'zod';
import type { JsonObject } from '../json.ts';
import { didOf } from '../signer.ts';
import { countedEntries } from '../text.ts';
import { isoToMs } from '../time.ts';
import { isResultWith } from './document.ts';
import { type Format, fault, type Reading, withinResult } from './format.ts';
import { firstKey } from './keys/keys.ts';
import { openCheckpoint } from './ledger/checkpoint.ts';
import { digestField } from './shape.ts';
import { type StatementOf, statementFormat } from './statement.ts';
import type { Pins } from './trust.ts';

const name = z.string().max(255);

export const heartbeatStatement = statementFormat({
  kind: 'heartbeat',
  id: 'sovereign-suite.heartbeat/1',
  members: {
    user: name,
    host: name,
    version: name,
    systemInstall: z.boolean(),
    /** Of the ledger just before the heartbeat's own entry. */
    checkpoint: z.string().max(1000),
    policyHash: digestField,
    organisationPolicyHash: digestField.nullable(),
    /** By the client's name. */
    hooks: z.record(name, z.enum(['on', 'off', 'unenforced', 'unknown'])),
  },
  shows: "By the signer's own account, its ledger, version, policy and hooks stood like this at that time.",
  doesNotShow: 'It does not show that every call passed through a hook, or that this is the newest heartbeat.',
  discloses:
    "your user and host names, the ledger's size, the version, hashes of your policies, and which hooks are on",
  summary: ({ user, host, version }) => `${user} on ${host}, version ${version}`,
});

export type Heartbeat = StatementOf<typeof heartbeatStatement>;

const isRow = (value: unknown): value is JsonObject =>
  isResultWith('heartbeat', value) && heartbeatStatement.fits({ value: value.heartbeat });

type Facts = { size?: number };

function read(value: unknown, pins: Pins): { reading: Reading<Facts>; copies?: JsonObject } {
  const { statement, publicKeyHex, fault: found } = heartbeatStatement.open(value);
  const signers = publicKeyHex ? [publicKeyHex] : [];
  if (!statement) return { reading: { fault: found, signers, facts: {} } };
  const opened = openCheckpoint(statement.checkpoint, pins.keysOf);
  if (!opened.checkpoint) return { reading: { fault: fault(opened.code, opened.fault), signers, facts: {} } };
  if (opened.publicKeyHex !== publicKeyHex)
    return { reading: { fault: fault('malformed', "Its checkpoint is another key's."), signers, facts: {} } };
  const { sig: _, ...payload } = statement;
  const { size } = opened.checkpoint;
  const hooks = Object.entries(statement.hooks).map(([client, state]) => `${client} ${state}`);
  const says = [`The ledger had ${countedEntries(size)}.`, `Hooks: ${hooks.join(', ') || 'none'}.`];
  return {
    // It gives no `tree`, since a key that has ended could put an old checkpoint into a new heartbeat.
    reading: { signers, facts: {}, goodFacts: { size }, payload, says, record: statement },
    copies: {
      type: 'heartbeat',
      time: isoToMs(statement.at),
      did: didOf(firstKey(pins.keysOf(publicKeyHex))),
      actor: { user: { name: statement.user } },
      device: { hostname: statement.host },
    },
  };
}

const { kind, shows, doesNotShow, discloses, summary } = heartbeatStatement;

export const heartbeatFormat: Format<Facts, object, 'heartbeat'> = {
  ...{ kind, shows, doesNotShow, discloses, summary },
  fits: ({ value }) => heartbeatStatement.fits({ value }) || isRow(value),
  carriedKeys: ({ value }) => (isRow(value) ? value.keyHistory : undefined),
  check({ value }, { pins }) {
    if (!isRow(value)) return read(value, pins).reading;
    const { reading, copies = {} } = read(value.heartbeat, pins);
    return withinResult(value, 'heartbeat', reading, copies);
  },
};
