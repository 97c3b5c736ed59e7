import { createMage } from '../../mage/index.ts';
import { CodedError } from '../../shared/errors.ts';
import { createProgram, runProgram } from '../../shared/host/command.ts';
import { readInput } from '../../shared/host/input.ts';
import { note, sayJson } from '../../shared/host/terminal.ts';
import { isObject, parseJson } from '../../shared/json.ts';
import { type ServeFlags, serveOrList, TOOLSETS_FLAG, withServeFlags } from '../../shared/mcp/serve-command.ts';
import { bytesToText } from '../../shared/text.ts';
import { registerVerify } from './verify.ts';

type MageFlags = ServeFlags & { outDir?: string };

const OUT_DIR_FLAG = ['--out-dir <DIR>', 'let sigil_render write new files into this folder'] as const;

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

const program = createProgram('mage', 'Searches, scores and verifies. With no command, it serves MCP on stdio.');

withServeFlags(program)
  .option(...OUT_DIR_FLAG)
  .action((flags: MageFlags) => serveOrList(createMage(flags), flags));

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

await runProgram(program);
