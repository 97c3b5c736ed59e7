// The JSON Schemas that the Mage offers as resources.
import { DEFAULT_ROUNDS, MAX_ROUNDS } from './engine.ts';

const $schema = 'https://json-schema.org/draft/2020-12/schema';
const text = { type: 'string', minLength: 1 };
const string = { type: 'string' };
const number = { type: 'number' };
const boolean = { type: 'boolean' };

const arrayOf = (items: object): object => ({ type: 'array', items });
const objectOf = (required: object, optional: object = {}): object => ({
  type: 'object',
  required: Object.keys(required),
  properties: { ...required, ...optional },
});

const dataSpec = objectOf(
  { id: text, label: text, metrics: arrayOf(objectOf({ key: text, value: number }, { unit: string, ts: string })) },
  { sourceKind: { enum: ['report', 'metric', 'chart', 'meta'] }, originDocIds: arrayOf(string) },
);

export const BUNDLE_SCHEMA = {
  $schema,
  title: 'Bundle',
  ...objectOf(
    {
      bundleId: text,
      claim: text,
      dataSpecs: { ...arrayOf(dataSpec), minItems: 2 },
      thresholdPct: { ...number, exclusiveMinimum: 0, maximum: 1, description: 'A fraction: 0.05 is 5%' },
    },
    { maxRounds: { type: 'integer', minimum: 1, maximum: MAX_ROUNDS, default: DEFAULT_ROUNDS } },
  ),
};

const round = objectOf({
  round: { type: 'integer', minimum: 1 },
  deltasByMetric: { type: 'object', additionalProperties: number },
  withinThreshold: boolean,
  witnessRequired: boolean,
});

export const RECEIPT_SCHEMA = {
  $schema,
  title: 'Delta receipt',
  ...objectOf(
    {
      bundleId: text,
      deltaFinal: { ...number, minimum: 0 },
      sources: arrayOf(text),
      rounds: arrayOf(round),
      suggestedFixes: { type: 'array', maxItems: 0 },
      outcome: { enum: ['consensus', 'indeterminate'] },
      hash: { ...string, pattern: '^[0-9a-f]{64}$' },
    },
    { ts: { description: 'options.timestamp, as it was given' } },
  ),
};
