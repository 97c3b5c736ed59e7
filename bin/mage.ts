import { dropApiKey } from '../mage/api-key.ts';
import { createMage } from '../mage/index.ts';
import { createProgram, runProgram } from '../shared/host/command.ts';
import { serveOrList, withServeFlags } from '../shared/mcp/serve-command.ts';
import { registerCall } from './mage/call.ts';
import { type MageFlags, OUT_DIR_FLAG } from './mage/flags.ts';
import { registerVerify } from './mage/verify.ts';

dropApiKey();

const program = createProgram('mage', 'Searches, scores and verifies. With no command, it serves MCP on stdio.');

withServeFlags(program)
  .option(...OUT_DIR_FLAG)
  .action((flags: MageFlags) => serveOrList(createMage(flags), flags));
registerCall(program);
registerVerify(program);

await runProgram(program);
