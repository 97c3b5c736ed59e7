// Cmdlets that run code, and that start, find or end processes.

import { SOME_FOLDER } from '../../../situation.ts';
import { UNKNOWN } from '../../marks.ts';
import { readInline } from '../../programs/inline.ts';
import { readQuery } from '../../query.ts';
import { childOf, resolve } from '../../scope.ts';
import { mentionAll, pathOf, readFiles, writeFile } from '../../windows/files.ts';
import { endProcess } from '../../windows/processes.ts';
import { runProgram, splitCommandLine } from '../../windows/programs.ts';
import { type Bound, type Cmdlet, given } from '../binding.ts';
import { type Frame, runBlock } from '../frame.ts';
import { type Item, isKind, itemsOf, linesOf, NOT_KNOWN, textsOf, type Value } from '../values.ts';

function invokeExpression({ values, input, frame, scope }: Bound): Value {
  const inner: Frame = { ...frame, scope: childOf(scope, { nested: true, variables: scope.variables }) };
  const output = textsOf(values.get('command') ?? input ?? []).flatMap((code) => frame.session.script(code, inner));
  scope.cwd = inner.scope.cwd;
  return output;
}

function invokeBlock(call: Bound): Value {
  const { values, scope } = call;
  const isRemote = values.has('computername') || values.has('session');
  const frame = isRemote ? { ...call.frame, scope: childOf(scope, { cwd: SOME_FOLDER, remote: true }) } : call.frame;
  const positional = itemsOf(values.get('argumentlist') ?? []).map((item) => [item]);
  const blocks = itemsOf([...values.values()].flat()).filter(isKind('block'));
  if (blocks.length === 0 && values.has('scriptblock')) scope.reading.danger('shell.unresolved');
  for (const file of given(call, 'filepath')) runProgram([file], scope, '');
  return blocks.flatMap((block) => runBlock(block, frame, { positional, ...(call.input && { input: call.input }) }));
}

function startProcess(call: Bound): Value {
  const { scope } = call;
  const [folder = '.'] = given(call, 'workingdirectory');
  const inner = childOf(scope, { cwd: resolve(scope, pathOf(scope, folder)) });
  if (/^runas/i.test(given(call, 'verb').join())) scope.reading.danger('system.elevated');
  // PowerShell joins the list with spaces, and the program then splits it again, so do the same here.
  const args = splitCommandLine(given(call, 'argumentlist').join(' '));
  const input = readFiles(scope, given(call, 'redirectstandardinput'));
  for (const program of given(call, 'filepath')) {
    // An address or a document is opened, and not run.
    if (/^https?:|\.(html?|pdf|png|jpe?g|svg|md|txt|docx|xlsx)$/i.test(program)) mentionAll(scope, [program]);
    else runProgram([program, ...args], inner, input);
  }
  for (const path of given(call, 'redirect')) writeFile(scope, path, UNKNOWN, false);
  return NOT_KNOWN;
}

const processes = (names: string[]): Item[] => names.map((name) => ({ kind: 'process', name }));

function findProcesses(call: Bound): Value {
  if (call.values.has('id') || call.input) return NOT_KNOWN;
  return processes(call.values.has('name') ? given(call, 'name') : ['*']);
}

function findInstances(call: Bound): Value {
  const query = linesOf([...call.values.values()].flat());
  if (!/\bwin32_process\b/i.test(query) || /processid|commandline|executablepath/i.test(query)) return NOT_KNOWN;
  return processes([/\bname ?(?:=|like) ?['"]([^'"]{1,100})/i.exec(query)?.[1]?.replaceAll('%', '*') ?? '*']);
}

function stopProcesses({ values, input = [], scope }: Bound): void {
  const found = itemsOf([...input, ...[...values.values()].flat()]).filter(isKind('process'));
  for (const name of [
    ...found.map((one) => one.name),
    ...textsOf((values.get('name') ?? []).filter((item) => !isKind('process')(item))),
  ])
    endProcess(scope, name);
}

function changeInstances(call: Bound): void {
  const { name, scope, values, input = [] } = call;
  const method = name.startsWith('remove') ? 'delete' : given(call, 'methodname').join().toLowerCase();
  if (method === 'create') {
    const args = itemsOf(values.get('arguments') ?? []);
    const lines = args.flatMap((item) => (isKind('table')(item) ? (item.entries.get('commandline') ?? []) : [item]));
    for (const line of textsOf(lines)) runProgram(splitCommandLine(line), scope, '');
  } else if (method === 'terminate') {
    for (const found of itemsOf(input).filter(isKind('process'))) endProcess(scope, found.name);
  } else if (/^(delete|uninstall|format|reboot|(win32)?shutdown)/.test(method))
    scope.reading.danger('unknown.destructive');
}

export const RUNNING_CMDLETS: Record<string, Cmdlet> = {
  'invoke-expression': { positional: 'command', run: invokeExpression },
  'invoke-command start-job start-threadjob measure-command': {
    positional: 'scriptblock',
    valued:
      'expression=scriptblock argumentlist args=argumentlist computername cn=computername session credential name filepath workingdirectory',
    run: invokeBlock,
  },
  'start-process': {
    positional: 'filepath argumentlist...',
    switches: 'wait nonewwindow passthru',
    valued: `path=filepath args=argumentlist workingdirectory verb windowstyle credential environment redirectstandardinput
      redirectstandardoutput=redirect redirectstandarderror=redirect`,
    changes: true,
    run: startProcess,
  },
  'get-process': { positional: 'name...', valued: 'processname=name id pid=id', run: findProcesses },
  'get-ciminstance get-wmiobject': { run: findInstances },
  'stop-process': {
    positional: 'id...',
    switches: 'force passthru',
    valued: 'name processname=name inputobject',
    changes: true,
    run: stopProcesses,
  },
  'invoke-cimmethod invoke-wmimethod remove-ciminstance remove-wmiobject': {
    valued: 'classname methodname name=methodname arguments argumentlist=arguments inputobject',
    changes: true,
    run: changeInstances,
  },
  'add-type': {
    positional: 'typedefinition',
    valued: 'memberdefinition=typedefinition assemblyname path name namespace language referencedassemblies',
    run: (call) => {
      for (const code of given(call, 'typedefinition')) readInline(code, 'node', call.scope);
    },
  },
  'invoke-sqlcmd invoke-dbaquery invoke-sqlitequery': {
    positional: 'query',
    valued: 'serverinstance sqlinstance database datasource connectionstring inputfile username password',
    run: (call) => {
      for (const query of given(call, 'query')) readQuery(query, call.scope, 'guessed');
      return NOT_KNOWN;
    },
  },
};
