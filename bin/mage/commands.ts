import type { Command } from 'commander';
import { createMage } from '../../mage/index.ts';
import { CodedError } from '../../shared/errors.ts';
import { readInput } from '../../shared/host/input.ts';
import { note, sayJson } from '../../shared/host/terminal.ts';
import { isObject, parseJson } from '../../shared/json.ts';
import { TOOLSETS_FLAG } from '../../shared/mcp/serve-command.ts';
import { bytesToText } from '../../shared/text.ts';
import { type MageFlags, OUT_DIR_FLAG } from './flags.ts';
import { registerVerify } from './verify.ts';

async function call(name: string, json: string, flags: MageFlags): Promise<void> {
  const input = parseJson(json === '-' ? bytesToText(await readInput('-')) : json, 'The argument');
  if (!isObject(input))
    throw new CodedError('bad_usage', "The argument must be a JSON object of the tool's arguments.");
  const { body, png, isError } = await createMage(flags).call(name, input);
  sayJson(body);
  if (png && input.out === undefined) note('To keep the image, add --out-dir DIR and "out": "NAME.png".');
  if (isError || ('ok' in body && body.ok === false)) process.exitCode = 1;
  if ('code' in body && body.code === 'unknown_tool') process.exitCode = 2;
}

export function register(program: Command): void {
  program
    .command('call')
    .description('call one tool and print its result')
    .argument('<TOOL>')
    .argument('[JSON]', 'its arguments, or - to read them from standard input', '{}')
    .option(...TOOLSETS_FLAG)
    .option(...OUT_DIR_FLAG)
    .option('--json', 'print JSON, as it always does')
    .action(call);

  registerVerify(program);
}
