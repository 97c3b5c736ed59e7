// A tool is one declaration. The MCP listing, `--list`, `call` and the tool reference all come from it.
import * as z from 'zod';
import { CodedError } from '../errors.ts';
import { isObject, type JsonObject, valuesIn } from '../json.ts';
import { quoted } from '../text.ts';

export interface Annotations {
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
}

export const READ_ONLY: Annotations = { readOnlyHint: true, openWorldHint: false };

/** Adds to the ledger or to exports, and changes nothing that exists. */
export const APPENDS: Annotations = { readOnlyHint: false, destructiveHint: false, openWorldHint: false };

/** A tool's result that also carries an image, or is marked as an error. */
export class Reply<Body extends object = object> {
  readonly body: Body;
  readonly png?: Uint8Array;
  readonly isError: boolean;

  constructor(body: Body, { png, isError = false }: { png?: Uint8Array; isError?: boolean } = {}) {
    this.body = body;
    this.png = png;
    this.isError = isError;
  }
}

export interface Tool<Context, Input extends z.ZodObject = z.ZodObject> {
  name: string;
  /** Other names that it answers to. They are not listed. */
  aliases?: string[];
  /** The tool can be called but is not listed, so no client offers it to a model. */
  unlisted?: true;
  description: string;
  input: Input;
  annotations: Annotations;
  /** Whether it can ask the gate for an entry, and so may need the owner's consent. */
  signs?: true;
  /** Returns the result's body, or a `Reply`. Throws a `CodedError` for bad input or a refusal. */
  run(input: z.output<Input>, context: Context): object | Promise<object>;
  /** For a format with its own error shape: the reply for any failure, bad arguments included. */
  onError?(error: CodedError, context: Context, given: JsonObject): Reply;
  /** Arguments that it does not list, and refuses with a code of their own. */
  refuses?: Record<string, [code: string, message: string]>;
}

/** What a tool takes and gives, by each of its names. */
export interface Signature<Name extends string = string, Input = unknown, Body = unknown> {
  name: Name;
  input: Input;
  body: Body;
}

/** `signature` is never set. It carries the types that the library's `call` is checked against. */
export type TypedTool<Context, Types extends Signature> = Tool<Context> & { signature?: Types };

type BodyOf<Result> = Result extends Reply<infer Body> ? Body : Result;

/** Ties a handler's argument types to its schema. An `onError` that answers with no `isError` adds its own body. */
export function tool<
  Context,
  Input extends z.ZodObject,
  Name extends string,
  Result extends object,
  Alias extends string = never,
  Fallback extends object = object,
>(
  declaration: Omit<Tool<Context, Input>, 'name' | 'aliases' | 'run' | 'onError'> & {
    name: Name;
    aliases?: Alias[];
    run(input: z.output<Input>, context: Context): Result | Promise<Result>;
    onError?(error: CodedError, context: Context, given: JsonObject): Reply<Fallback>;
  },
): TypedTool<
  Context,
  Signature<Name | NoInfer<Alias>, z.input<Input>, BodyOf<Result> | (object extends Fallback ? never : Fallback)>
> {
  return declaration;
}

export interface Resource<Context> {
  /** A URI, or a URI template that ends in its one variable, such as `…/receipts/{hash}`. */
  uri: string;
  name: string;
  description: string;
  /** The JSON there, or undefined if there is none. */
  read(variable: string, context: Context): unknown;
}

export interface Prompt {
  name: string;
  description: string;
  /** Each argument's description. All are required. */
  arguments: Record<string, string>;
  text(values: Record<string, string>): string;
}

export interface Toolset<Context> {
  name: string;
  purpose: string;
  tools: Tool<Context>[];
  resources?: Resource<Context>[];
  prompts?: Prompt[];
}

/** The named toolsets, or all of them. */
export function chooseToolsets<Context>(all: Toolset<Context>[], names?: string[]): Toolset<Context>[] {
  const unknown = names?.find((name) => !all.some((toolset) => toolset.name === name));
  if (unknown === undefined && names?.length !== 0) return all.filter(({ name }) => names?.includes(name) ?? true);
  const known = all.map(({ name }) => name).join(', ');
  throw new CodedError('bad_usage', `There is no toolset ${quoted(unknown ?? '')}. Choose from: ${known}.`);
}

type JsonType = 'object' | 'array' | 'string' | 'number';

/**
 * An argument that reaches the handler untouched. Content that is hashed needs this, because a zod object is a copy
 * that drops a member named `__proto__`. The types are what clients are told; the handler checks the value.
 * An array is said to hold objects, unless `.meta({items})` says otherwise.
 */
export function verbatim(types: JsonType | JsonType[], description: string): z.ZodType<unknown> {
  return z.custom((value) => value !== undefined).meta({ type: types, description });
}

export interface PropertySchema {
  type?: string;
  anyOf?: PropertySchema[];
  description?: string;
}

/** The JSON types that an argument may have. */
export function typesOf({ type, anyOf = [] }: PropertySchema): string[] {
  return type ? [type] : anyOf.flatMap(typesOf);
}

/**
 * Rewrites a list of types as `anyOf`, and gives each array `items`. Some model providers refuse a schema otherwise.
 */
function spellOutTypes(schema: JsonObject): void {
  const { type, items = { type: 'object' } } = schema;
  if (type === 'array') schema.items = items;
  if (!Array.isArray(type)) return;
  schema.anyOf = type.map((one) => (one === 'array' ? { type: one, items } : { type: one }));
  delete schema.type;
  delete schema.items;
}

export interface InputSchema extends JsonObject {
  type: 'object';
  properties: Record<string, PropertySchema>;
  required?: string[];
}

const inputSchemas = new WeakMap<z.ZodObject, InputSchema>();

/** JSON Schema 2020-12, inlined and without `$schema`: clients have choked on `$ref` and on naming a draft. */
export function inputSchemaOf(input: z.ZodObject): InputSchema {
  let schema = inputSchemas.get(input);
  if (!schema) {
    const { $schema: _, ...generated } = z.toJSONSchema(input, {
      io: 'input',
      unrepresentable: 'any',
      override({ jsonSchema }) {
        // zod spells out the safe-integer range, which costs a model tokens and tells it nothing.
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
        if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      },
    });
    for (const inner of valuesIn(generated)) if (isObject(inner)) spellOutTypes(inner);
    schema = generated as InputSchema;
    inputSchemas.set(input, schema);
  }
  return schema;
}

export interface ToolListing {
  name: string;
  description: string;
  inputSchema: InputSchema;
  annotations: Annotations;
}

export function listingOf<Context>({ name, description, input, annotations }: Tool<Context>): ToolListing {
  return { name, description, inputSchema: inputSchemaOf(input), annotations };
}

export interface ToolsetListing {
  name: string;
  purpose: string;
  tools: (ToolListing & { aliases?: string[] })[];
  resources: Omit<Resource<unknown>, 'read'>[];
  prompts: Omit<Prompt, 'text'>[];
}

export function toolsetListingOf<Context>({
  name,
  purpose,
  tools,
  resources = [],
  prompts = [],
}: Toolset<Context>): ToolsetListing {
  return {
    name,
    purpose,
    tools: tools
      .filter(({ unlisted }) => !unlisted)
      .map((declared) => ({ ...listingOf(declared), aliases: declared.aliases })),
    resources: resources.map(({ read: _, ...resource }) => resource),
    prompts: prompts.map(({ text: _, ...prompt }) => prompt),
  };
}
