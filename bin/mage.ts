import { startMage } from '../mage/start.ts';
import { createProgram, runProgram } from '../shared/host/command.ts';
import { createLog } from '../shared/host/log.ts';
import { serveOrList, withServeFlags } from '../shared/mcp/serve-command.ts';
import { type MageFlags, OUT_DIR_FLAG } from './mage/flags.ts';

// JevGuard's users have the key in their client's config. Its value is never read here.
if ('TYPESAFE_API_KEY' in process.env) {
  delete process.env.TYPESAFE_API_KEY;
  const next = 'Unset it, and run "sovereign envoy login".';
  createLog('mage', 'warn')('warn', `TYPESAFE_API_KEY was dropped, because the Mage holds no key. ${next}`);
}

const program = createProgram('mage', 'Searches, scores and verifies. With no command, it serves MCP on stdio.');

withServeFlags(program)
  .option(...OUT_DIR_FLAG)
  .action(async (flags: MageFlags) => serveOrList(await startMage(flags), flags));

// The commands load every tool and format, and a client's usual start has no arguments.
if (process.argv.length > 2) (await import('./mage/commands.ts')).register(program);

await runProgram(program);
