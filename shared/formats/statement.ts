// A statement is a record in a format of our own. Its signature covers its `kind`, a newline, and its canonical JSON
// without `sig`. The first line is not JSON, so the signature cannot be reused for any other format that the key signs.
import { hex } from '@scure/base';
import * as z from 'zod';
import { hexSignatureHolds } from '../crypto.ts';
import { canonical, type JsonObject, without } from '../json.ts';
import { publicKeyFrom } from '../signer.ts';
import { BAD_SIGNATURE, type Fault, type Format, fault, hasKind, type Signable } from './format.ts';
import { didField, hexField, shapeFault, shapeOf, timeField } from './shape.ts';

const ENVELOPE = { kind: z.string(), signer: didField, at: timeField, sig: hexField(64) };

export type Envelope = { kind: string; signer: string; at: string; sig: string };

export type OpenedStatement<Body> =
  | { statement: Envelope & Body; publicKeyHex: string; fault?: undefined }
  | { statement?: undefined; publicKeyHex?: string; fault: Fault };

export interface StatementFormat<Body, Kind extends string = string>
  extends Format<object, object, Kind>,
    Signable<Omit<Envelope, 'sig'> & Body, Envelope & Body> {
  /** The value of its `kind` member, which names its version too. */
  id: string;
  /** Checks the exact kind, the exact shape and the signature. */
  open(value: unknown): OpenedStatement<Body>;
}

/** The record that a format signs. */
export type StatementOf<Of extends Signable<never, unknown>> = ReturnType<Of['withSignature']>;

interface StatementDeclaration<Members extends z.ZodRawShape, Kind extends string>
  extends Pick<Format<object, object, Kind>, 'kind' | 'shows' | 'doesNotShow' | 'discloses' | 'summary'> {
  id: string;
  /** Its members beside `kind`, `signer`, `at` and `sig`. Each must be bounded, and no other is tolerated. */
  members: Members;
}

const statementText = (statement: JsonObject): string => `${statement.kind}\n${canonical(without(statement, 'sig'))}`;

/** Makes the whole format of a statement from its members and its words. */
export function statementFormat<Members extends z.ZodRawShape, const Kind extends string>({
  members,
  ...declared
}: StatementDeclaration<Members, Kind>): StatementFormat<z.output<z.ZodObject<Members>>, Kind> {
  type Body = z.output<z.ZodObject<Members>>;
  const { id } = declared;
  const shape = shapeOf({ ...ENVELOPE, ...members });

  function open(value: unknown): OpenedStatement<Body> {
    if (!hasKind(value, id)) return { fault: fault('wrong_kind', `It is not a ${id}.`) };
    const malformed = shapeFault(value, shape);
    if (malformed) return { fault: malformed };
    const publicKeyHex = publicKeyFrom(String(value.signer)) as string;
    const holds = hexSignatureHolds(publicKeyHex, statementText(value), value.sig);
    return holds ? { statement: value as Envelope & Body, publicKeyHex } : { publicKeyHex, fault: BAD_SIGNATURE };
  }

  return {
    ...declared,
    open,
    fits: ({ value }) => hasKind(value, id),
    check({ value }) {
      const { statement, publicKeyHex, fault } = open(value);
      const signers = publicKeyHex ? [publicKeyHex] : [];
      if (!statement) return { fault, signers, facts: {} };
      // Lists are left out of the facts because they can be long. They are still in the payload.
      const short = Object.entries(without(statement, 'kind', 'signer', 'sig')).filter(
        ([, fact]) => !Array.isArray(fact),
      );
      return { signers, facts: Object.fromEntries(short), payload: without(statement, 'sig'), record: statement };
    },
    signedText: (body) => statementText(body),
    withSignature: (body, signature) => ({ ...body, sig: hex.encode(signature) }) as Envelope & Body,
  };
}
