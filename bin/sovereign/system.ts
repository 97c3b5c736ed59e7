import { type Command, Option } from 'commander';
import { CLIENTS } from '../../shared/clients/index.ts';
import { CodedError } from '../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { canAsk, confirm } from '../../shared/host/confirm.ts';
import { allServices, isRoot, type Service, serviceFor } from '../../shared/host/system.ts';
import { say, sayCaution, sayOutcome } from '../../shared/host/terminal.ts';
import { checkInstall } from '../../sovereign/system/check.ts';
import { type InstallOptions, planInstall } from '../../sovereign/system/install.ts';
import { startService, stopService } from '../../sovereign/system/service.ts';
import { alone, carryOut, type Plan } from '../../sovereign/system/steps.ts';
import { planUninstall, serviceNamed, type UninstallOptions } from '../../sovereign/system/uninstall.ts';

type UserFlag = JsonFlag & { user?: string };
type ChangeFlags = JsonFlag & { yes?: boolean; dryRun?: boolean };

const NOT_INSTALLED = 'There is no system install here. "sudo sovereign system install" makes one.';

function checkCanRun(command: Command): void {
  if (!['linux', 'darwin'].includes(process.platform))
    throw new CodedError(
      'unsupported',
      'A system install is done only for Linux and macOS, and not for Windows. Use "sovereign setup".',
    );
  if (!isRoot() && command.name() !== 'status')
    throw new CodedError('needs_sudo', `Only root can do this. Run "sudo sovereign system ${command.name()}".`);
  for (const [name, value] of Object.entries(command.opts())) {
    if (value === '') throw new CodedError('bad_usage', `--${name} must not be empty.`);
  }
}

async function showAndCarryOut(plan: Plan, flags: ChangeFlags, done: string): Promise<void> {
  const changes = [...plan.steps, ...plan.lastSteps].map(({ description }) => description);
  const { notices } = plan;
  const mustAsk = !flags.yes && !flags.dryRun;
  if (mustAsk && (flags.json || !canAsk()))
    throw new CodedError(
      'bad_usage',
      'Nothing was changed, since there is no way to ask. Add --yes, or --dry-run to see the changes.',
    );
  if (!flags.json) {
    if (mustAsk || flags.dryRun) for (const [index, change] of changes.entries()) say(`${index + 1}. ${change}`);
    notices.forEach(sayCaution);
  }
  const said = notices.length;
  if (flags.dryRun)
    return report(flags, { ok: true, dryRun: true, changes, notices }, () => say('Nothing was changed.'));
  if (mustAsk && !(await confirm('Make these changes?')))
    return report(flags, { ok: false }, () => say('Nothing was changed.'));
  await carryOut(plan, (description) => flags.json || say(`- ${description}`));
  report(flags, { ok: true, dryRun: false, changes, notices }, () => {
    notices.slice(said).forEach(sayCaution);
    sayOutcome(true, done);
  });
}

const install = (flags: ChangeFlags & InstallOptions): Promise<void> =>
  alone(async () => {
    const plan = await planInstall(flags);
    await showAndCarryOut(plan, flags, `Installed for ${plan.service.person.name}. Restart their clients.`);
  });

const uninstall = (flags: ChangeFlags & UninstallOptions): Promise<void> =>
  alone(async () =>
    showAndCarryOut(await planUninstall(flags), flags, 'Uninstalled. Restart the clients that used it.'),
  );

/** Root acts on everyone's service, and anyone else on their own. */
function chosen({ user = process.env.SOVEREIGN_USER }: UserFlag): Service[] {
  const own = isRoot() ? undefined : serviceFor(process.getuid?.());
  if (user === undefined) return isRoot() ? allServices() : own ? [own] : [];
  if (isRoot() || own?.person.name === user) return [serviceNamed(user)];
  throw new CodedError('needs_sudo', "Only root can check another user's service. Run this command with sudo.");
}

function forEachService(flags: UserFlag, act: (service: Service) => Promise<string>): Promise<void> {
  return alone(async () => {
    const services = chosen(flags);
    if (services.length === 0) throw new CodedError('no_user', NOT_INSTALLED);
    // One that fails must not keep the others from being tried.
    const outcomes = await Promise.allSettled(
      services.map(async (service) => ({ user: service.person.name, state: await act(service) })),
    );
    const done = outcomes.map((outcome) => {
      if (outcome.status === 'rejected') throw outcome.reason;
      return outcome.value;
    });
    report(flags, { ok: true, services: done }, () => {
      for (const { user, state } of done) sayOutcome(true, `The service of ${user} is ${state}.`);
    });
  });
}

async function status(flags: UserFlag): Promise<void> {
  const services = await Promise.all(
    chosen(flags).map(async (service) => {
      const { person, keyHolder, clients, home } = service;
      return { user: person.name, keyHolder: keyHolder.name, clients, home, checks: await checkInstall(service) };
    }),
  );
  const ok = services.length > 0 && services.every(({ checks }) => checks.every((check) => check.status !== 'problem'));
  report(flags, { ok, services }, () => {
    if (services.length === 0) say(NOT_INSTALLED);
    for (const { user, clients, checks } of services) {
      say(`${user} (${clients.join(', ') || 'no client'})`);
      for (const { status: result, detail, fix } of checks) {
        const line = fix ? `${detail} ${fix}` : detail;
        if (result === 'warning') sayCaution(line);
        else sayOutcome(result === 'ok', line);
      }
    }
  });
}

export function register(program: Command): void {
  const system = program
    .command('system')
    .description('put the key and the rules out of reach of your own scripts (needs sudo)')
    .hook('preAction', (_, command) => checkCanRun(command));
  const changing = (name: string, description: string): Command =>
    system
      .command(name)
      .description(description)
      .option('--user <NAME>', 'the person whose key it is (default: whoever ran sudo)')
      .option('--home <DIR>', "that person's AGENTPRIVACY_HOME, if it is not the usual one")
      .option('--yes', 'do not ask first')
      .option('--dry-run', 'show every change, and make none')
      .option(...JSON_FLAG);
  const forServices = (name: string, description: string): Command =>
    system
      .command(name)
      .description(description)
      .option('--user <NAME>', "only this person's service")
      .option(...JSON_FLAG);

  const clients = CLIENTS.filter(({ hook }) => hook).map(({ name }) => name);
  changing('install', 'move the key to a system user, start its service and enforce the hook; run it again to upgrade')
    .addOption(
      new Option('--client <NAME...>', 'the clients to guard (default: those that are found)').choices(clients),
    )
    .option('--policy <FILE>', "the organisation's policy, which holds for everyone on this machine")
    .option('--bake <DIR>', "the notes that the person's agents cite (default: those that their clients name)")
    .action(install);
  changing('uninstall', 'hand the keystore back, and remove the service').action(uninstall);
  forServices('start', 'start the services, and return when they answer').action((flags: UserFlag) =>
    forEachService(flags, async (service) => ((await startService(service)) ? 'running' : 'already running')),
  );
  forServices('stop', "stop the services, after which the agents' calls are denied").action((flags: UserFlag) =>
    forEachService(flags, (service) => stopService(service).then(() => 'stopped')),
  );
  forServices('status', 'check who can write each part, and whether the services answer').action(status);
}
