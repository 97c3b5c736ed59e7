// `mage call`: one tool call, with no client.
import { CodedError } from '../../shared/errors.ts';
import { readInput } from '../../shared/host/input.ts';
import { isObject, parseJson } from '../../shared/json.ts';
import { bytesToText } from '../../shared/text.ts';
import { createMage, type MageOptions } from '../index.ts';

export interface CallResult {
  body: object;
  /** True if the tool drew an image but no file was named for it, so that the image was discarded. */
  imageLost: boolean;
  exitCode: 0 | 1 | 2;
}

function exitCodeOf(body: object, isError: boolean): CallResult['exitCode'] {
  if ('code' in body && body.code === 'unknown_tool') return 2;
  return isError || ('ok' in body && body.ok === false) ? 1 : 0;
}

/** `json` holds the tool's arguments, or is `-` for standard input. */
export async function callOnce(name: string, json: string, options: MageOptions): Promise<CallResult> {
  const input = parseJson(json === '-' ? bytesToText(await readInput('-')) : json, 'The argument');
  if (!isObject(input))
    throw new CodedError('bad_usage', "The argument must be a JSON object of the tool's arguments.");
  const { body, png, isError } = await createMage(options).call(name, input);
  return { body, imageLost: png !== undefined && input.out === undefined, exitCode: exitCodeOf(body, isError) };
}
