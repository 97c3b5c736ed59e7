// Checks who can write each part of a system install, and whether its service answers.
import fs from 'node:fs';
import path from 'node:path';
import { CLIENTS } from '../../shared/clients/index.ts';
import { errnoOf } from '../../shared/errors.ts';
import { socketState } from '../../shared/host/socket.ts';
import { type Service, SYSTEM_NODE, SYSTEM_PROGRAM, SYSTEM_SETTINGS, systemScript } from '../../shared/host/system.ts';
import { otherWriterIn, otherWriterOf } from '../../shared/host/writers.ts';
import { shellWord } from '../../shared/text.ts';
import { attempt, type Check, fine, problem, warning } from '../doctor/check.ts';
import { SHARED_FOLDERS } from './folders.ts';
import { LINKS, wrapperOf } from './program.ts';
import { managerFiles } from './service.ts';

const SUBJECT = 'system install';

const reinstall = ({ person }: Service): string =>
  `run "sudo sovereign system install --user ${shellWord(person.name)}"`;

function checkRootsParts(service: Service): Check[] {
  const needed = [SYSTEM_NODE, systemScript('swordsman'), systemScript('sovereign'), service.home];
  const missing = needed.find((file) => !fs.existsSync(file));
  if (missing)
    return [problem(SUBJECT, `${missing} is missing.`, `From a fresh copy of the package, ${reinstall(service)}.`)];
  const sockets = [service.toolSocket, service.ownerSocket].map((file) => path.dirname(file));
  const enforced = CLIENTS.filter(({ name }) => service.clients.includes(name));
  const hookFiles = enforced.flatMap(({ hook }) => hook?.managed?.file(process.platform) ?? []);
  const faults = new Set([
    ...[SYSTEM_PROGRAM, SYSTEM_SETTINGS].map(otherWriterIn),
    ...[...sockets, ...hookFiles, ...Object.keys(managerFiles(service))].map(otherWriterOf),
  ]);
  faults.delete(undefined);
  const fix = `Let only root write it. It may have been changed, so then ${reinstall(service)} from a fresh copy of the package.`;
  if (faults.size > 0)
    return [...faults].map((fault) =>
      problem(SUBJECT, `Only root should be able to change the install, but ${fault}.`, fix),
    );
  return [fine(SUBJECT, 'Only root can change the program, its settings and the service.')];
}

function checkLinks(): Check[] {
  const fault = otherWriterOf(path.join(LINKS, 'sovereign'));
  if (!fault || otherWriterOf(wrapperOf('sovereign'))) return [];
  const detail = `A script could replace the "sovereign" that you run with sudo, because ${fault}.`;
  return [warning(SUBJECT, detail, `Let only root write it, or type "sudo ${wrapperOf('sovereign')}".`)];
}

function checkKeyHoldersParts(service: Service): Check[] {
  const { home, bake, keyHolder, person } = service;
  // For each folder, the bits of its mode that must be clear.
  const closed: [string, number][] = [
    [home, 0o027],
    [path.join(home, 'swordsman'), 0o077],
    ...SHARED_FOLDERS.map((name): [string, number] => [path.join(home, name), 0o027]),
    ...(fs.existsSync(bake) ? [[bake, 0o027] as [string, number]] : []),
  ];
  try {
    const faults = closed.flatMap(([folder, bits]) => {
      const stats = fs.lstatSync(folder);
      const isSound = stats.isDirectory() && stats.uid === keyHolder.uid && (stats.mode & bits) === 0;
      const mode = (0o777 & ~bits).toString(8);
      const fix = `Run "sudo chown ${keyHolder.name} ${folder}" and "sudo chmod ${mode} ${folder}".`;
      return isSound ? [] : [problem(SUBJECT, `${folder} is open to more users than it should be.`, fix)];
    });
    return faults.length > 0
      ? faults
      : [fine(SUBJECT, `Only ${keyHolder.name} and root can read the key of ${person.name}.`)];
  } catch (error) {
    if (errnoOf(error) !== 'EACCES') throw error;
    const detail = `This login cannot read the exports in ${home}, because it is not in their group.`;
    return [warning(SUBJECT, detail, `Log out and in again. If that does not help, ${reinstall(service)}.`)];
  }
}

async function checkService({ toolSocket, person }: Service): Promise<Check> {
  const state = await socketState(toolSocket);
  if (state === 'answers') return fine(SUBJECT, `The service of ${person.name} answers.`);
  const detail = `The service of ${person.name} ${state === 'silent' ? 'hangs' : 'is not running'}, so the hook denies every call.`;
  return problem(SUBJECT, detail, 'Run "sudo sovereign system start".');
}

/** Root or the person can run this. It reads owners and modes, and no access control list. */
export async function checkInstall(service: Service): Promise<Check[]> {
  const parts = [checkRootsParts, checkLinks, checkKeyHoldersParts].map((check) =>
    attempt(SUBJECT, async () => check(service), `To repair it, ${reinstall(service)}.`),
  );
  return [...(await Promise.all(parts)).flat(), await checkService(service)];
}
