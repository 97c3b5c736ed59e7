// The commands that only a system install runs.
import type { Command } from 'commander';
import { wholeNumber } from '../../shared/host/command.ts';
import { ownGate } from '../../swordsman/owner/open.ts';

export function registerService(program: Command): void {
  program
    .command('service', { hidden: true })
    .description("serve one person's keystore in a system install")
    .argument('<UID>', "the person's user id", wholeNumber)
    .action(async (uid: number) => (await import('../../swordsman/service/serve.ts')).serveSystem(uid));
  program
    .command('answer', { hidden: true })
    .description("run one of that person's operations, which is read from standard input")
    .action(async () => {
      const { answerOperation } = await import('../../swordsman/service/answer.ts');
      await answerOperation(ownGate(), process.stdin, process.stdout);
      process.exit();
    });
  program
    .command('expire', { hidden: true })
    .description("erase the details that are older than the organisation's policy allows")
    .action(
      async () => void (await (await import('../../swordsman/owner/account/expire.ts')).expireDetails(ownGate())),
    );
}
