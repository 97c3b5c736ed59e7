// Reads a tool call into effects. Each argument is read as what it is: a command, a patch, a path, an address or a query.
import type { ToolCall } from '../../../shared/call.ts';
import { isObject, objectIn, tryJson } from '../../../shared/json.ts';
import { findSecret } from '../../../shared/secrets/issuers.ts';
import { classifyHost, hostOf } from '../../address.ts';
import { isCodingClient } from '../../client-paths.ts';
import { sendsOut } from '../../effects.ts';
import { normalisePath } from '../../paths.ts';
import { locate } from '../../rules/calls.ts';
import { readCommand, type Start, withReading } from '../command.ts';
import { SECRET } from '../marks.ts';
import { readPatch } from '../patch.ts';
import { readQuery } from '../query.ts';
import { resolve, type Scope } from '../scope.ts';
import { shellsOf } from '../shells.ts';
import { type Arguments, type ArgumentText, FOLDER_NAMES } from './arguments.ts';
import { isDestroyingTool, mutationDestroys } from './names.ts';
import { readToolPath } from './paths.ts';
import { isOwnServer, readUrl } from './urls.ts';

/** Enough for the paths and queries of any call that is within the limits on size. */
const BUDGET = 16_000_000;
// Matches `payload`, not `timeout`.
const BODY_NAME = /^(body|data|json|form|form_?data|payload|content|files?|attachments?|text|message)$/i;
// Matches `channel_id`, not `subject`.
const RECIPIENT_NAME = /^(to|cc|bcc|(recipient|channel|chat|email|phone|user)s?(_?(ids?|address|number|name))?)$/i;
// Matches `eval(atob(a))`, not `print(atob(a))`.
const RUNS_ENCODED =
  /\b(eval|exec|Function|system|popen|execSync)\s{0,9}\([^\n;]{0,80}?(atob|b(64|32|16)decode|base64|fromhex|unhexlify|fromCharCode|decompress)/;

function readCommandArgument(
  call: ToolCall,
  { text, isArgv, trail }: ArgumentText,
  { named }: Arguments,
  start: Start,
): void {
  const { home, workingDir } = start.situation;
  const given = FOLDER_NAMES.map((name) => named[name]).find((value) => typeof value === 'string');
  const folder = given ? normalisePath(given, { home, workingDir }) : workingDir;
  const inBackground = Object.entries(named).some(([name, value]) => value === true && /background/i.test(name));
  const clues = { home, workingDir: folder, tool: call.tool, client: call.caller?.agent_id, named: named.shell };
  // We turned a list of arguments into bash ourselves, so only bash applies to it.
  readCommand(text, isArgv ? ['bash'] : shellsOf(clues), { ...start, folder, inBackground, argument: locate(trail) });
  // A script that is only written to a file may well hold both an address and a secret.
  if (!/\b(curl|wget|https?|xh|nc|gh) /.test(text) || !findSecret(text)) return;
  if (start.effects.some(sendsOut) || /\bhttps?:\/\/(?!localhost|127\.)/.test(text))
    start.effects.push({ kind: 'send', to: [], carries: 'literal', at: locate(trail) });
}

/** A document store's statement is an object, which changes every document if its filter is empty. */
function readDocumentQuery(value: unknown, changesMany: boolean, scope: Scope): void {
  const members = Object.entries(objectIn(value)).map(
    ([name, given]) =>
      [name, typeof given === 'string' && /^\s*\{/.test(given) ? (tryJson(given) ?? given) : given] as const,
  );
  const filter = members.find(([name]) => /^(filter|query|where|criteria|selector|q)$/i.test(name))?.[1];
  const updates = members.some(([, given]) =>
    Object.keys(objectIn(given)).some((name) => /^\$(set|unset|inc|mul|rename|pull|push)$/.test(name)),
  );
  const takesAll = filter === undefined ? updates && changesMany : isObject(filter) && Object.keys(filter).length === 0;
  if (takesAll && (updates || changesMany)) scope.reading.danger('database.mass-change');
  const [first = ''] = members.flatMap(([name, given]) =>
    /^(command|cmd)$/.test(name) ? Object.keys(objectIn(given)) : [],
  );
  if (/^drop(Database|Indexes)?$/.test(first)) scope.reading.danger('database.drop');
}

/** What the tool's own name and marks say, where no file or address of this machine says more. */
function readToolName(call: ToolCall, { traits, pieces, named }: Arguments, scope: Scope): void {
  const { danger } = scope.reading;
  const onFiles = traits.files && !traits.remote && pieces.some(({ role }) => role === 'path' || role === 'patch');
  const staysHere = pieces.some(({ role, text }) => role === 'url' && isOwnServer(text));
  const mutates = pieces.some(
    ({ role, text }) => role !== 'content' && /^\s*(mutation|\{)/.test(text) && mutationDestroys(text),
  );
  if (!(onFiles && traits.deletes) && !staysHere && isDestroyingTool(call.tool, named, mutates))
    danger('tool.destructive');
  const { destructiveHint, readOnlyHint } = objectIn(call.annotations);
  if (destructiveHint === true && readOnlyHint !== true && !(onFiles && traits.writes))
    danger('tool.marked-destructive');
  readDocumentQuery(named, traits.changesMany, scope);
}

function readSending({ traits, pieces, named }: Arguments, urls: string[], files: string, scope: Scope): void {
  const { reading } = scope;
  const hosts = urls.flatMap((url) => (classifyHost(url) !== 'loopback' && hostOf(url)) || []);
  if (urls.length > 0 && hosts.length === 0) return;
  const people = pieces.filter(({ trail }) => RECIPIENT_NAME.test(String(trail[0]))).map(({ text }) => text);
  const to = [...new Set([...hosts, ...people])];
  const hasBody = Object.keys(named).some((name) => BODY_NAME.test(name) && named[name]);
  if ((traits.sends && !traits.shell) || (hosts.length > 0 && hasBody)) {
    const attached = traits.remote ? [] : pieces.filter(({ role }) => role === 'path');
    const sent = { body: '', files: attached.map(({ text }) => resolve(scope, text.trim())) };
    reading.add({ kind: 'send', to, carries: files.includes(SECRET) ? 'secret' : 'data', ...sent });
  }
  // A tool of which nothing is known may be a network tool.
  const isLocal = (traits.files || traits.shell || traits.database) && !traits.remote && !traits.sends;
  const leak =
    (!isLocal || hosts.length > 0) && pieces.find(({ role, text }) => role !== 'command' && findSecret(text));
  if (!leak) return;
  reading.at = locate(leak.trail);
  reading.add({ kind: 'send', to, carries: 'literal' });
}

function readOtherArguments(call: ToolCall, given: Arguments, scope: Scope): void {
  const { traits, pieces, named } = given;
  const browses =
    traits.browses &&
    /^(get|head)$/i.test(String(named.method ?? 'get')) &&
    isCodingClient(call.caller?.agent_id ?? '');
  const urls: string[] = [];
  let files = '';
  for (const piece of pieces) {
    const { role, text } = piece;
    scope.reading.at = locate(piece.trail);
    if (role === 'patch') readPatch(text, scope);
    if (role === 'path' || (role === 'url' && /^\s*file:/i.test(text))) files += readToolPath(piece, given, scope);
    if (role === 'code' && RUNS_ENCODED.test(text)) scope.reading.danger('code.encoded');
    // Whatever the tool and the argument are called, text that has the form of a statement is taken for one.
    // One that begins with a comment looks like a path.
    const isGuess = (role === 'command' && !traits.shell) || (role === 'path' && !traits.files);
    const mayBeQuery = !traits.handlesText && (role === 'data' || role === 'code' || isGuess);
    if (role === 'query' || mayBeQuery) readQuery(text, scope, role === 'query' ? 'known' : 'guessed');
    const addresses =
      role === 'url' ? [text] : role === 'prompt' ? (text.match(/\bhttps?:\/\/[^\s"'<>]+/gi) ?? []) : [];
    for (const address of addresses) urls.push(...[readUrl(address, browses, scope) ?? []].flat());
  }
  scope.reading.at = undefined;
  // A search that names no folder goes through the working one.
  if (traits.searches && !pieces.some(({ role }) => role === 'path'))
    readToolPath({ role: 'path', text: '.', trail: [] }, given, scope);
  readToolName(call, given, scope);
  readSending(given, urls, files, scope);
}

export function readTool(call: ToolCall, given: Arguments, from: Omit<Start, 'folder'>): void {
  if (given.traits.internal) return;
  const start = { ...from, folder: from.situation.workingDir, remote: given.traits.remote || given.traits.elsewhere };
  for (const piece of given.pieces) if (piece.role === 'command') readCommandArgument(call, piece, given, start);
  withReading(start, undefined, BUDGET, (scope) => readOtherArguments(call, given, scope));
}
