// The record of a City Key.
import * as z from 'zod';
import { type StampedKey, stepsOf } from '../../../shared/formats/city/key.ts';
import { keyRecordFormat } from '../../../shared/formats/city/record.ts';
import { isEarlier } from '../../../shared/formats/ledger/chain.ts';
import { isObject } from '../../../shared/json.ts';
import { type Operation, someOf } from '../../gate/consent.ts';
import { kind, sealedPart } from '../../gate/kind.ts';
import { perMinute, policySection } from '../../keystore/policy.ts';
import { changeTo, KEY, type KeyChange, provenHead } from './head.ts';

export const keyPolicy = policySection({
  signOnlyOwnBearer: z.boolean().default(true),
  signOnlyChainedEvolutions: z.boolean().default(true),
  refuseUnbakedSteps: z.boolean().default(true),
  allowKeyEdits: z.boolean().default(false),
  allowGenesisWithPrior: z.boolean().default(true),
  maxSignaturesPerMinute: perMinute(6),
});

export type KeyPolicy = ReturnType<typeof keyPolicy.of>;

function wording({ key, change, vrcs }: { key: StampedKey; change: KeyChange; vrcs: string[] }): Operation {
  const { keep, walks, shell } = change;
  const pages = stepsOf(key).slice(keep).flat();
  const facts = {
    'walks kept': keep,
    'walks added': walks.length,
    'their names': someOf(walks.filter(isObject).flatMap(({ name }) => (typeof name === 'string' ? name : []))),
    'their pages': someOf(pages.map(({ slug }) => String(slug))),
    'members set afresh': shell && someOf(Object.keys(shell).sort()),
    relationships: vrcs.length,
    'new key': key.kappa,
  };
  return { action: 'Sign your City Key', facts };
}

export const keyKind = kind({
  name: KEY,
  format: keyRecordFormat,
  lane: KEY,
  policy: keyPolicy,
  perMinute: (policy) => keyPolicy.of(policy).maxSignaturesPerMinute,
  consent: { wording },
  sealed: sealedPart<KeyChange>(),
  // A repair may lose the head key's entry, or one that it builds on. Restore it from the cache, since continuing from
  // an earlier key would fork the chain.
  recover(derived, last, publicKeyHex) {
    const head = provenHead(derived, publicKeyHex);
    if (!head || isEarlier(head.record, last?.record as { at: string } | undefined)) return undefined;
    return { record: head.record, secret: changeTo(head.key) };
  },
});
