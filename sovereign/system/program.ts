// The copy of this package and of Node that only root can change, and the three commands that run it.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { ROOT } from '../../shared/host/as-user.ts';
import { copyFile, copyTree, FOR_EVERYONE, type Place } from '../../shared/host/copy-tree.ts';
import { moveDurably, removeTree } from '../../shared/host/disk.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { packagePath, VERSION } from '../../shared/host/settings.ts';
import { SYSTEM_NODE, SYSTEM_PACKAGE, SYSTEM_PROGRAM, systemScript } from '../../shared/host/system.ts';
import { otherWriterOf } from '../../shared/host/writers.ts';
import type { Step } from './steps.ts';

export const COMMANDS = ['sovereign', 'swordsman', 'mage'];
/** It is on most users' PATH, and on the one that sudo uses. */
export const LINKS = '/usr/local/bin';

const [STAGED, FORMER] = [`${SYSTEM_PROGRAM}.new`, `${SYSTEM_PROGRAM}.old`];

/** Each makes Node load code, or write files, that its caller chose. */
const NODE_VARIABLES =
  'NODE_OPTIONS NODE_PATH NODE_COMPILE_CACHE NODE_V8_COVERAGE NODE_REDIRECT_WARNINGS NODE_ICU_DATA NODE_REPL_EXTERNAL_MODULE ' +
  'OPENSSL_CONF OPENSSL_MODULES OPENSSL_ENGINES LD_PRELOAD LD_LIBRARY_PATH LD_AUDIT DYLD_INSERT_LIBRARIES DYLD_LIBRARY_PATH';

export const wrapperOf = (command: string): string => `${SYSTEM_PROGRAM}/bin/${command}`;
export const isSystemCopy = (): boolean => packagePath() === SYSTEM_PACKAGE && process.execPath === SYSTEM_NODE;

const roots = (file: string): Place => ({ path: file, user: ROOT });
const staged = (file: string): string => path.join(STAGED, path.relative(SYSTEM_PROGRAM, file));

function unfitNode(why: string): CodedError {
  const next = "Run this command with a Node from nodejs.org, or with the one from your system's own packages.";
  return new CodedError('bad_node', `${process.execPath} cannot be used for a system install: ${why}. ${next}`);
}

/** Root will run this Node, so nobody else may be able to change a library that it loads. */
export function checkNode(node: string): void {
  const script = 'process.report.excludeNetwork = true; process.report.getReport().sharedObjects.join("\\n")';
  // With LD_DEBUG, glibc also names each place in which it looked for a library and found none.
  const { status, stdout, stderr } = spawnSync(node, ['-p', script], {
    env: { LD_DEBUG: 'libs' },
    cwd: '/',
    encoding: 'utf8',
  });
  if (status !== 0) throw unfitNode('a copy of it does not run, as when it needs libraries that are beside it');
  const tried = node === process.execPath ? [] : [...stderr.matchAll(/trying file=(.*)/g)].map(([, file = '']) => file);
  for (const library of [...stdout.split('\n'), ...tried]) {
    const fault = library.includes('/') && library !== node && otherWriterOf(path.resolve('/', library));
    if (fault) throw unfitNode(`it loads ${path.basename(library)}, and ${fault}`);
  }
}

/** Copies a dependency and those that it needs. One that is absent, such as another system's binary, is passed over. */
function copyDependency(name: string, neededBy: string): void {
  const copy = staged(path.join(SYSTEM_PACKAGE, 'node_modules', name));
  const found = createRequire(neededBy)
    .resolve.paths(name)
    ?.map((folder) => path.join(folder, name, 'package.json'))
    .find((file) => fs.existsSync(file));
  if (!found || fs.existsSync(copy)) return;
  const manifest = fs.realpathSync(found);
  copyTree(roots(path.dirname(manifest)), roots(copy), FOR_EVERYONE, ['node_modules']);
  const { dependencies, optionalDependencies } = JSON.parse(fs.readFileSync(manifest, 'utf8'));
  for (const needed of Object.keys({ ...dependencies, ...optionalDependencies })) copyDependency(needed, manifest);
}

function stageProgram(): void {
  removeTree(STAGED);
  fs.mkdirSync(path.dirname(staged(SYSTEM_NODE)), { recursive: true });
  copyFile(roots(process.execPath), roots(staged(SYSTEM_NODE)), 0o755);
  checkNode(staged(SYSTEM_NODE));

  const copyOf = (name: string): Place => roots(staged(path.join(SYSTEM_PACKAGE, name)));
  // The commands are bundled, so the library and its types are not needed, and of the dependencies only the native one.
  copyTree(roots(packagePath('dist')), copyOf('dist'), FOR_EVERYONE, ['lib', 'types']);
  copyTree(roots(packagePath('docs')), copyOf('docs'), FOR_EVERYONE);
  for (const name of ['package.json', 'plugin-manifest.json']) copyFile(roots(packagePath(name)), copyOf(name), 0o644);
  copyDependency('libsql', packagePath('package.json'));

  for (const command of COMMANDS) {
    const text = `#!/bin/sh\nunset ${NODE_VARIABLES}\nexec ${SYSTEM_NODE} ${systemScript(command)} "$@"\n`;
    fs.writeFileSync(staged(wrapperOf(command)), text, { mode: 0o755, flush: true });
  }
}

/** The copy is made beside its place, so that running services are stopped only for a rename. */
export const copyProgram = (): Step => ({
  description: `Copy sovereign-suite ${VERSION} from ${packagePath()}, and Node ${process.version}, to ${STAGED}.`,
  run: stageProgram,
  undo: () => removeTree(STAGED),
});

export function switchProgram(): Step {
  return {
    description: `Put that copy at ${SYSTEM_PROGRAM}, where only root can change it.`,
    run() {
      if (fs.existsSync(SYSTEM_PROGRAM)) {
        removeTree(FORMER);
        moveDurably(SYSTEM_PROGRAM, FORMER);
      }
      moveDurably(STAGED, SYSTEM_PROGRAM);
    },
    undo() {
      if (!fs.existsSync(STAGED)) moveDurably(SYSTEM_PROGRAM, STAGED);
      if (!fs.existsSync(SYSTEM_PROGRAM) && fs.existsSync(FORMER)) moveDurably(FORMER, SYSTEM_PROGRAM);
    },
  };
}

export const removeFormerProgram = (): Step[] =>
  [SYSTEM_PROGRAM, FORMER].some((folder) => fs.existsSync(folder))
    ? [{ description: `Delete the earlier copy, which is then at ${FORMER}.`, run: () => removeTree(FORMER) }]
    : [];

const linkOf = (command: string): string => path.join(LINKS, command);
/** Where the link that npm made is kept until the system install is removed. */
const keptLinkOf = (command: string): string => path.join(LINKS, `.${command}.before-system-install`);

/** Undefined if there is no such file, and empty if it is not a link. */
function targetOf(file: string): string | undefined {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  return stats && (stats.isSymbolicLink() ? fs.readlinkSync(file) : '');
}

function unlinkCommand(command: string): void {
  if (targetOf(linkOf(command)) === wrapperOf(command)) fs.rmSync(linkOf(command));
  if (targetOf(linkOf(command)) === undefined) ifPresent(() => fs.renameSync(keptLinkOf(command), linkOf(command)));
}

/** Another program of the same name is left alone. */
export function linkCommands(notices: string[]): Step[] {
  const commands = COMMANDS.filter((command) => {
    const target = targetOf(linkOf(command));
    if (target === undefined || target.endsWith(`/dist/${command}/main.js`)) return true;
    if (target !== wrapperOf(command))
      notices.push(`${linkOf(command)} is another program, and is left alone. Ours is ${wrapperOf(command)}.`);
    return false;
  });
  function run(): void {
    fs.mkdirSync(LINKS, { recursive: true });
    for (const command of commands) {
      ifPresent(() => fs.renameSync(linkOf(command), keptLinkOf(command)));
      fs.symlinkSync(wrapperOf(command), linkOf(command));
    }
  }
  const description = `Link ${commands.map(linkOf).join(', ')} to that copy.`;
  return commands.length > 0 ? [{ description, run, undo: () => commands.forEach(unlinkCommand) }] : [];
}

export const removeProgram = (): Step => ({
  description: `Delete ${SYSTEM_PROGRAM}, and the links to it in ${LINKS}.`,
  run() {
    COMMANDS.forEach(unlinkCommand);
    [STAGED, FORMER, SYSTEM_PROGRAM].forEach(removeTree);
  },
});
