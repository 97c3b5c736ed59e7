// Cmdlets that work on files, and on PowerShell's other drives: the registry, certificates and variables.

import { changeMode, holdsScratch, makeFolder, readFile, writeTo } from '../../files.ts';
import { UNKNOWN } from '../../marks.ts';
import { seeksSecret } from '../../programs/printing.ts';
import { resolve } from '../../scope.ts';
import { environmentVariable } from '../../windows/environment.ts';
import { copyFiles, moveFiles, pathOf, readFiles, removeFiles, runOnFiles, writeFile } from '../../windows/files.ts';
import { type Bound, type Cmdlet, given, isOn } from '../binding.ts';
import { lookUp, runBlock, setVariable } from '../frame.ts';
import { joinPaths, leafOf, parentOf } from '../members.ts';
import { fileAt, isKind, itemsOf, linesOf, madeFrom, NOT_KNOWN, textsOf, type Value } from '../values.ts';

const PATH = 'literalpath=path lp=path pspath=path';
const SELECTING = `${PATH} filter include exclude credential`;
/** Matches `HKLM:\Software` and `Cert:\CurrentUser`, and not `C:\Users`. */
const SETTINGS_DRIVE = /^(hk[a-z]{1,2}:|hkey_|(microsoft\.powershell\.core\\)?registry::|cert:|wsman:)/i;
const SESSION_DRIVE = /^(env|variable|function|alias):/i;
// Matches `a.ts`, not `a.log`.
const SOURCE_FILE = /\.([cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|php|c|h|cpp|cs|fs|vb|psm?1|vue|svelte|razor|sql)$/i;
const isFile = (path: string): boolean => !SETTINGS_DRIVE.test(path) && !SESSION_DRIVE.test(path);

/** Evaluates a parameter that may be a script block, which PowerShell runs on each piped item to get the value. */
function delayed(call: Bound, name: string): string[] {
  const value = itemsOf(call.values.get(name) ?? []);
  return textsOf(
    value.flatMap((item) => (isKind('block')(item) ? runBlock(item, call.frame, { input: call.input ?? [] }) : [item])),
  );
}

const pathsOf = (call: Bound): string[] =>
  call.values.has('path') ? delayed(call, 'path') : textsOf(call.input ?? NOT_KNOWN);
const filesOf = (call: Bound): string[] => pathsOf(call).filter(isFile);

/** The files that the call changes. A change to the registry or the certificates is reported here. */
function changedFiles(call: Bound): string[] {
  const paths = pathsOf(call);
  if (paths.some((path) => SETTINGS_DRIVE.test(path))) call.scope.reading.danger('system.settings');
  return paths.filter(isFile);
}

/** What `-Filter`, `-Include` and `-Recurse` select in these folders, as wildcards. */
function selected(call: Bound, folders: string[]): string[] {
  const deep = isOn(call, 'recurse') || call.values.has('depth');
  const names = [...given(call, 'filter'), ...given(call, 'include')].filter((name) => !/^\*(\.\*)?$/.test(name));
  return folders.flatMap((path) => {
    const leaf = leafOf(path);
    const isPattern = /[*?]/.test(leaf);
    const folder = isPattern ? parentOf(path) : path;
    const wanted = names.length > 0 ? names : isPattern && leaf !== '*' ? [leaf] : [];
    if (wanted.length > 0) return wanted.map((name) => `${folder}/${deep ? '**/' : ''}${name}`);
    return !deep && /[^.]\.\w{1,5}$/.test(leaf) ? [path] : [`${folder}/${deep ? '**' : '*'}`];
  });
}

const narrowed = (call: Bound, paths: string[]): string[] =>
  call.values.has('filter') || call.values.has('include') ? selected(call, paths) : paths;

function variablesIn({ frame, scope }: Bound, paths: string[]): Value {
  return paths
    .filter((path) => !isFile(path))
    .flatMap((path) => {
      const name = /^env:[\\/]?(.*)/i.exec(path)?.[1];
      if (name === undefined) return NOT_KNOWN;
      if (/^\*?$/.test(name) || (name.includes('*') && seeksSecret(name)))
        return [scope.reading.run(['env'], scope, '')];
      return lookUp(frame, `env:${name.toLowerCase()}`);
    });
}

function list(call: Bound): Value {
  const paths = call.values.has('path') || call.input ? pathsOf(call) : ['.'];
  const folders = paths.filter(isFile).map((path) => pathOf(call.scope, path));
  runOnFiles(call.scope, ['ls'], folders);
  const found = call.name === 'get-childitem' ? selected(call, folders) : folders;
  return [...variablesIn(call, paths), ...found.map((path) => fileAt(resolve(call.scope, path)))];
}

function read(call: Bound): Value {
  const files = narrowed(call, filesOf(call));
  return [...variablesIn(call, pathsOf(call)), ...(files.length > 0 ? [readFiles(call.scope, files)] : [])];
}

function search(call: Bound): Value {
  const piped = itemsOf(call.input ?? []);
  const files = narrowed(call, [...given(call, 'path'), ...textsOf(piped.filter(isKind('file')))]);
  const options = ['grep', ...(isOn(call, 'quiet') ? ['-q'] : []), '-e', given(call, 'pattern').join('|')];
  const lines = linesOf([...piped.filter((item) => !isKind('file')(item)), ...(call.values.get('inputobject') ?? [])]);
  return madeFrom([runOnFiles(call.scope, options, files, lines)]);
}

function write(call: Bound): Value {
  const { name, values, input, scope } = call;
  const value = values.get('value') ?? input;
  const content = /^export-|transcript/.test(name) || !value ? linesOf(madeFrom(value ?? [])) : linesOf(value);
  const append = name === 'add-content' || isOn(call, 'append');
  const paths = values.has('path') || values.has('value') ? changedFiles(call) : [];
  for (const path of paths) writeFile(scope, path, name === 'clear-content' ? '' : content, append);
  for (const variable of given(call, 'variable')) setVariable(call.frame, variable.toLowerCase(), value ?? []);
  return name === 'tee-object' ? (value ?? []) : [];
}

function create(call: Bound): Value {
  const { scope, values } = call;
  const folders = values.has('path') || call.input ? changedFiles(call) : ['.'];
  const paths = values.has('name') ? joinPaths([folders, given(call, 'name')]) : folders;
  const type = call.name === 'mkdir' ? 'directory' : (given(call, 'itemtype')[0] ?? 'file');
  const value = linesOf(values.get('value') ?? []);
  if (/^d/i.test(type)) runOnFiles(scope, ['mkdir'], paths);
  else if (/^[sjh]/i.test(type)) {
    for (const path of paths) runOnFiles(scope, ['ln', '-s'], [resolve(scope, pathOf(scope, value)), path]);
  }
  // Without `-Force` it fails where there is a file already. With it, and no value, it empties that file.
  else
    for (const path of paths)
      writeFile(scope, path, value || (SOURCE_FILE.test(path) ? '' : UNKNOWN), !isOn(call, 'force'));
  return paths.map(fileAt);
}

function rename(call: Bound): void {
  const [names, paths] = [delayed(call, 'newname'), changedFiles(call)];
  for (const path of paths)
    moveFiles(
      call.scope,
      [path],
      names.map((name) => (/[/\\]/.test(name) ? name : `${parentOf(path)}/${name}`)),
    );
}

function changeFolder(call: Bound): void {
  const program = call.name === 'pop-location' ? 'popd' : 'cd';
  const paths = call.values.has('path') || call.input ? filesOf(call) : [];
  if (paths.length === 0 && call.name === 'push-location') return;
  const start = call.scope.cwd;
  for (const path of paths.length > 0 ? paths : ['~']) {
    call.scope.cwd = start;
    call.scope.reading.run([program, pathOf(call.scope, path)], call.scope, '');
  }
  // A loop variable may hold several folders, and only one can be followed. Pick one that is not a scratch folder, to
  // be safe.
  const kept = paths
    .map((path) => resolve({ ...call.scope, cwd: start }, path))
    .find((path) => !holdsScratch(call.scope, path));
  if (paths.length > 1 && kept) call.scope.cwd = kept;
}

function setItem(call: Bound): void {
  for (const path of pathsOf(call).filter((one) => /^env:/i.test(one)))
    setVariable(call.frame, path.toLowerCase().replace(/[\\/]/, ''), call.values.get('value') ?? []);
  for (const path of changedFiles(call)) writeTo(call.scope, pathOf(call.scope, path), 'edit');
}

function archive(call: Bound): void {
  const [target = UNKNOWN] = given(call, 'destinationpath');
  runOnFiles(call.scope, ['zip', '-r'], [target, ...filesOf(call)], '', true);
}

function extract(call: Bound): void {
  for (const path of filesOf(call)) readFile(call.scope, pathOf(call.scope, path), 'load');
  for (const path of given(call, 'destinationpath')) {
    writeTo(call.scope, pathOf(call.scope, path), 'edit');
    makeFolder(call.scope, pathOf(call.scope, path));
  }
}

export const FILE_CMDLETS: Record<string, Cmdlet> = {
  'remove-item': {
    positional: 'path...',
    switches: 'recurse force',
    valued: `${SELECTING} stream`,
    changes: true,
    run: (call) => removeFiles(call.scope, narrowed(call, changedFiles(call)), isOn(call, 'recurse')),
  },
  'copy-item': {
    positional: 'path destination',
    switches: 'recurse force container passthru',
    valued: `${SELECTING} tosession fromsession`,
    changes: true,
    run: (call) =>
      copyFiles(
        call.scope,
        narrowed(call, filesOf(call)),
        delayed(call, 'destination'),
        isOn(call, 'recurse'),
        isOn(call, 'force'),
      ),
  },
  'move-item': {
    positional: 'path destination',
    switches: 'force passthru',
    valued: SELECTING,
    changes: true,
    run: (call) => moveFiles(call.scope, narrowed(call, changedFiles(call)), delayed(call, 'destination')),
  },
  'rename-item': { positional: 'path newname', switches: 'force passthru', valued: PATH, changes: true, run: rename },
  'new-item mkdir': {
    positional: 'path...',
    switches: 'force',
    valued: 'name itemtype type=itemtype value target=value',
    changes: true,
    run: create,
  },
  'set-content add-content out-file tee-object export-csv export-clixml start-transcript': {
    positional: 'path value...',
    switches: 'append force nonewline noclobber passthru notypeinformation asbytestream',
    valued: `${SELECTING} filepath=path inputobject=value encoding width delimiter depth stream variable`,
    changes: true,
    run: write,
  },
  'clear-content': {
    positional: 'path...',
    switches: 'force',
    valued: SELECTING,
    changes: true,
    run: (call) => {
      for (const path of changedFiles(call)) writeFile(call.scope, path, '', false);
    },
  },
  'set-item clear-item set-itemproperty new-itemproperty remove-itemproperty clear-itemproperty rename-itemproperty': {
    positional: 'path value',
    switches: 'force',
    valued: `${SELECTING} name type propertytype`,
    changes: true,
    run: setItem,
  },
  'set-acl': {
    positional: 'path aclobject',
    valued: SELECTING,
    changes: true,
    run: (call) => {
      for (const path of given(call, 'path')) changeMode(call.scope, pathOf(call.scope, path), true, true);
      if (!call.values.has('path')) call.scope.reading.danger('files.permissions');
    },
  },
  'get-childitem get-item resolve-path convert-path': {
    positional: 'path filter',
    switches: 'recurse s=recurse force file directory hidden name readonly system relative followsymlink',
    valued: `${SELECTING} depth attributes`,
    run: list,
  },
  'test-path get-filehash get-acl get-itemproperty get-itempropertyvalue get-authenticodesignature unblock-file': {
    positional: 'path',
    valued: `${SELECTING} filepath=path pathtype algorithm name`,
    run: (call) => {
      runOnFiles(call.scope, ['ls'], filesOf(call));
      return NOT_KNOWN;
    },
  },
  'get-content import-csv import-clixml import-powershelldatafile': {
    positional: 'path...',
    switches: 'raw force wait asbytestream',
    valued: `${SELECTING} totalcount first=totalcount head=totalcount tail last=tail readcount encoding delimiter header stream`,
    run: read,
  },
  'format-hex': {
    positional: 'path',
    valued: `${PATH} count offset encoding`,
    run: (call) => [
      readFiles(call.scope, [...given(call, 'path'), ...textsOf(itemsOf(call.input ?? []).filter(isKind('file')))]),
      ...madeFrom(call.input ?? []),
    ],
  },
  'select-string': {
    positional: 'pattern path...',
    switches: 'simplematch casesensitive quiet list notmatch allmatches raw noemphasis',
    valued: `${SELECTING} inputobject context encoding culture`,
    run: search,
  },
  'compress-archive': {
    positional: 'path destinationpath',
    valued: `${PATH} compressionlevel`,
    changes: true,
    run: archive,
  },
  'expand-archive': { positional: 'path destinationpath', valued: PATH, changes: true, run: extract },
  'set-location push-location pop-location': { positional: 'path', valued: `${PATH} stackname`, run: changeFolder },
  'get-location': { run: ({ scope }) => [fileAt(scope.cwd)] },
  'new-temporaryfile': { run: ({ scope }) => [fileAt(`${environmentVariable(scope, 'TEMP')}/made.tmp`)] },
  'new-psdrive': {
    positional: 'name psprovider root',
    // Treat all of the root as touched, because later paths that use the drive's name cannot be traced back to it.
    run: (call) => void runOnFiles(call.scope, ['ls'], given(call, 'root'), '', true),
  },
  'join-path': {
    positional: 'path childpath additionalchildpath...',
    run: (call) =>
      joinPaths([pathsOf(call), given(call, 'childpath'), ...given(call, 'additionalchildpath').map((name) => [name])]),
  },
  'split-path': {
    positional: 'path',
    switches: 'parent leaf leafbase extension qualifier noqualifier resolve',
    valued: PATH,
    run: (call) => {
      if (['leafbase', 'extension', 'qualifier'].some((name) => isOn(call, name))) return NOT_KNOWN;
      return pathsOf(call).map(isOn(call, 'leaf') ? leafOf : parentOf);
    },
  },
};
