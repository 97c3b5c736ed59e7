// What is signed about a commit: an in-toto Statement v1, whose predicate holds an Agent Trace 0.1.0 record.
import * as z from 'zod';
import { didField, hexField, timeField } from '../shape.ts';
import { isObjectId } from './object-id.ts';

export const STATEMENT_TYPE = 'https://in-toto.io/Statement/v1';
export const PREDICATE_TYPE = 'urn:sovereign-suite:commit:v1';
export const TRACE_VERSION = '0.1.0';

/** Agent Trace names a conversation by a URI. Ours is this, and then the ledger's name for the session. */
export const SESSION_URI = 'urn:sovereign-suite:session:';

const objectId = z.string().refine(isObjectId);
const count = z.int().nonnegative();

const range = z
  .object({ start_line: z.int().positive(), end_line: z.int().positive() })
  .refine(({ start_line, end_line }) => start_line <= end_line);

const tracedFile = z.object({
  path: z.string(),
  conversations: z.array(
    z.object({ url: z.string(), contributor: z.object({ type: z.literal('ai') }), ranges: z.array(range) }),
  ),
});

const session = z.object({
  /** The ledger's name for it, which is a keyed hash of the client's id. */
  id: hexField(12),
  client: z.string(),
  /** Every one of its calls came from inside the sandbox. */
  confined: z.boolean(),
  /** It is `audit` if any call was judged in that mode, and `unknown` if none was judged. */
  mode: z.enum(['block', 'audit', 'unknown']),
  calls: count,
  asked: count,
  denied: count,
  /** Calls that were erased, that the guard never saw, or whose changes are not fully known. */
  notRecorded: count,
  /** Recording was off for a time, so there may be calls that are not counted at all. */
  recordingWasOff: z.boolean(),
  /** How many results contained text that is addressed to an AI agent. */
  addressed: count,
});

const check = z.object({
  command: z.string(),
  /** Where it ran, from the top of the repository. It is empty for the top. */
  folder: z.string(),
  /** The result of its last run on this tree. */
  result: z.enum(['passed', 'failed']),
  failedRuns: count,
  /** The command set variables, which are left out. */
  hadVariables: z.boolean(),
  session: hexField(12),
});

export const statementSchema = z.object({
  _type: z.literal(STATEMENT_TYPE),
  subject: z.tuple([z.object({ name: z.string(), digest: z.object({ gitCommit: objectId, gitTree: objectId }) })]),
  predicateType: z.literal(PREDICATE_TYPE),
  predicate: z.object({
    signer: didField,
    trace: z.object({
      version: z.literal(TRACE_VERSION),
      id: z.uuid(),
      timestamp: timeField,
      vcs: z.object({ type: z.literal('git'), revision: objectId }),
      tool: z.object({ name: z.string(), version: z.string() }),
      files: z.array(tracedFile),
    }),
    /** How many of the commit's files a call had changed, and could not be compared line by line. */
    unreadFiles: count,
    sessions: z.array(session),
    hosts: z.array(z.string()),
    /** How many outside sources are not named, because they are not public hosts. */
    otherSources: count,
    checks: z.array(check),
    checkpoint: z.string(),
    /** It keeps the ledger's commitment from being guessed. */
    salt: hexField(32),
    /** The signer's key history, once they have changed keys. */
    keys: z.unknown().optional(),
  }),
});

export type CommitStatement = z.output<typeof statementSchema>;
export type TracedFile = z.output<typeof tracedFile>;
export type SessionFacts = z.output<typeof session>;
export type CheckFacts = z.output<typeof check>;

/** What a statement says of its commit, without what differs each time that it is signed. */
export type Findings = Pick<
  CommitStatement['predicate'],
  'unreadFiles' | 'sessions' | 'hosts' | 'otherSources' | 'checks'
> & { files: TracedFile[] };

export function findingsIn({ predicate }: CommitStatement): Findings {
  const { trace, unreadFiles, sessions, hosts, otherSources, checks } = predicate;
  return { files: trace.files, unreadFiles, sessions, hosts, otherSources, checks };
}

export const commitOf = ({ subject }: CommitStatement): string => subject[0].digest.gitCommit;
