// A command that only `sovereign system` runs.
import { Argument, type Command } from 'commander';
import { JSON_FLAG, wholeNumber } from '../../shared/host/command.ts';
import { sayJson } from '../../shared/host/terminal.ts';
import { moveForSystem, WAYS, type Way } from '../../swordsman/service/move.ts';

export function registerMove(program: Command): void {
  program
    .command('move', { hidden: true })
    .description("move a person's keystore into a system install or out of it")
    .argument('<UID>', "the person's user id", wholeNumber)
    .addArgument(new Argument('<WAY>').choices(WAYS))
    .option(...JSON_FLAG)
    .action(async (uid: number, way: Way) => sayJson({ ok: true, ...(await moveForSystem(uid, way)) }));
}
