import type { Command } from 'commander';
import { callOnce } from '../../mage/commands/call.ts';
import { note, sayJson } from '../../shared/host/terminal.ts';
import { TOOLSETS_FLAG } from '../../shared/mcp/serve-command.ts';
import { type MageFlags, OUT_DIR_FLAG } from './flags.ts';

async function call(name: string, json: string, flags: MageFlags): Promise<void> {
  const { body, imageLost, exitCode } = await callOnce(name, json, flags);
  sayJson(body);
  if (imageLost) note('To keep the image, add --out-dir DIR and "out": "NAME.png".');
  process.exitCode = exitCode;
}

export function registerCall(program: Command): void {
  program
    .command('call')
    .description('call one tool and print its result')
    .argument('<TOOL>')
    .argument('[JSON]', 'its arguments, or - to read them from standard input', '{}')
    .option(...TOOLSETS_FLAG)
    .option(...OUT_DIR_FLAG)
    .option('--json', 'print JSON, as it always does')
    .action(call);
}
