// The Security dimension: each argument is judged as what it is.
import type { Effect, Finding } from '../../shared/formats/evidence/conclusion.ts';
import { isObject } from '../../shared/json.ts';
import { lazy } from '../../shared/lazy.ts';
import { findSecret } from '../../shared/secrets.ts';
import { shellWord } from '../../shared/text.ts';
import { isCodingClient } from '../client-paths.ts';
import { carriesData } from '../data-in-address.ts';
import { isExactNumber } from '../intent.ts';
import { followLinks, isSensitive, normalisePath } from '../paths.ts';
import type { PolicyInForce } from '../permissions/in-force.ts';
import { allowsPath, findingOf, type Stop, stopsForHost, stopsForPath } from '../permissions/match.ts';
import { setsOnlyStyle } from './editor-settings.ts';
import type { ToolCall } from './examine.ts';
import { type CallPlace, destinationOf, isOwnServer, pathRules, pathsInPatch } from './places.ts';
import type { ArgumentText, Reading } from './reading.ts';
import { type ArgumentPath, type CallRule, finding, locate } from './rules.ts';
import { isDestroyingTool } from './tool-names.ts';

const analyser = lazy(() => import('../command/shells.ts'));

export interface Security {
  findings: Finding[];
  effects: Set<Effect>;
}

interface SecurityCheck extends Security, Reading {
  call: ToolCall;
  policy: PolicyInForce;
  around: CallPlace;
  /** The top-level arguments. */
  named: Record<string, unknown>;
}

const FOLDER_NAMES = [
  'cwd',
  'workdir',
  'working_dir',
  'working_directory',
  'workingDirectory',
  'directory',
  'dir_path',
];
// Matches `payload`, not `timeout`.
const BODY_NAME = /^(body|data|json|form|form_?data|payload|content|files?|attachments?|text|message)$/i;
/** The others say that the path may lead to the keystore, a disk, or somewhere else than it seems. */
const LIFTED_WITH_PATH: CallRule[] = ['path.credential', 'path.startup', 'path.system'];
// Matches `eval(atob(a))`, not `print(atob(a))`.
const RUNS_ENCODED =
  /\b(eval|exec|Function|system|popen|execSync)\s{0,9}\([^\n;]{0,80}?(atob|b(64|32|16)decode|base64|fromhex|unhexlify|fromCharCode|decompress)/;

function report({ findings }: SecurityCheck, rule: CallRule | undefined, trail: ArgumentPath): void {
  if (rule) findings.push(finding(rule, locate(trail)));
}

function reportStops({ findings }: SecurityCheck, stops: Stop[], trail: ArgumentPath): void {
  findings.push(...stops.map((stop) => findingOf(stop, locate(trail))));
}

async function judgeCommand(
  check: SecurityCheck,
  command: string,
  { role, trail, isArgv }: ArgumentText,
): Promise<void> {
  const { analyseInShells, shellsOf } = await analyser();
  const { around, policy, named, effects } = check;
  const folder = FOLDER_NAMES.map((name) => named[name]).find((value) => typeof value === 'string');
  const workingDir = folder ? normalisePath(folder, around) : around.workingDir;
  const { tool, caller } = check.call;
  // The commands that stand for a query or a deletion, and lists of arguments, are written out by us as bash.
  const shells =
    role === 'command' && !isArgv
      ? shellsOf({ ...around, workingDir, tool, client: caller?.agent_id, named: named.shell })
      : [];
  const analysis = await analyseInShells(command, shells, {
    ...around,
    workingDir,
    rules: policy.command_rules,
    permits: policy.permits,
  });
  for (const { rule, policy: outcome, reason, at, safer } of analysis.findings) {
    const action = outcome === 'DENY_DESTRUCTIVE' ? 'deny' : 'ask';
    const where = role === 'command' ? `${locate(trail)}, ${at}` : locate(trail);
    check.findings.push({ rule, dimension: 'Security', action, reason, at: where, ...(safer && { safer }) });
  }
  if (analysis.effects.readsSensitive) effects.add('reads_sensitive');
  if (analysis.effects.sendsOut) effects.add('sends_out');
  const leaves = analysis.effects.sendsOut || (role === 'command' && /\bhttps?:\/\/(?!localhost|127\.)/.test(command));
  // A script that is only written to a file may well hold both.
  if (leaves && /\b(curl|wget|https?|xh|nc|gh) /.test(command) && findSecret(command)) {
    report(check, 'secret.leaving', trail);
  }
}

async function judgePath(check: SecurityCheck, written: string, piece: ArgumentText): Promise<void> {
  const { traits, around, named } = check;
  const name = String(piece.trail.findLast((step) => typeof step === 'string'));
  const isStart = FOLDER_NAMES.includes(name) && (traits.shell || !traits.files);
  const isTarget = /^(dest|dst|target$|to$|out|save)/i.test(name);
  const onlyViews = named.command === 'view';
  const writes = !isStart && !onlyViews && (traits.writes || traits.deletes || isTarget || piece.role === 'patch');
  const descends = traits.searches || (traits.descends && !isTarget);
  const path = normalisePath(written, around);
  const names = [path, followLinks(path, around.links)];
  const { permits } = check.policy;
  const isAllowed = names.every((name) => allowsPath(permits, name));
  for (const rule of pathRules(written, around, { writes, descends })) {
    if (rule === 'path.startup' && !traits.deletes && setsOnlyStyle(names, check.pieces)) continue;
    if (!isAllowed || !LIFTED_WITH_PATH.includes(rule)) report(check, rule, piece.trail);
  }
  reportStops(
    check,
    names.flatMap((name) => stopsForPath(permits, name, descends)),
    piece.trail,
  );
  // A copy, a listing of names or a count shows the model nothing of what the file holds.
  const shows =
    !writes && !traits.descends && !traits.lists && !/^(files_with_matches|count)$/.test(String(named.output_mode));
  if ((shows || traits.sends) && names.some(isSensitive)) check.effects.add('reads_sensitive');
  if (traits.deletes && traits.files && !traits.remote && !isStart) {
    const recursive = named.recursive === true || /dir|folder/i.test(name) || !/\.\w+$/.test(path);
    await judgeCommand(check, `rm ${recursive ? '-r ' : ''}-- ${shellWord(path)}`, piece);
  }
}

function opensOwnServer({ call, traits, named }: SecurityCheck, url: string): boolean {
  const onlyOpens = traits.browses && /^(get|head)$/i.test(String(named.method ?? 'get'));
  return onlyOpens && isCodingClient(call.caller?.agent_id ?? '') && isOwnServer(url);
}

function judgeTool(check: SecurityCheck): void {
  const { call, traits, pieces, named } = check;
  if (traits.internal) return;
  // What a tool does to a named file of this machine has been judged by that file.
  const onFiles = traits.files && !traits.remote && pieces.some(({ role }) => role === 'path' || role === 'patch');
  const staysHere = pieces.some(({ role, text }) => role === 'url' && isOwnServer(text));
  if (!(onFiles && traits.deletes) && !staysHere && isDestroyingTool(call.tool, named))
    check.findings.push(finding('tool.destructive'));
  const { destructiveHint, readOnlyHint } = isObject(call.annotations) ? call.annotations : {};
  if (destructiveHint === true && readOnlyHint !== true && !(onFiles && traits.writes))
    check.findings.push(finding('tool.marked-destructive'));
}

/** Returns whether the piece names another machine. */
async function judgePiece(check: SecurityCheck, piece: ArgumentText): Promise<boolean> {
  const { role, text, trail } = piece;
  if (role === 'command') await judgeCommand(check, text, piece);
  if (role === 'query') await judgeCommand(check, `psql --command=${shellWord(text)}`, piece);
  if (role === 'code' && RUNS_ENCODED.test(text)) report(check, 'code.encoded', trail);
  // Codex also gives a patch to `apply_patch` through the shell.
  const isPatch = role === 'patch' || (role === 'command' && /\bapply_patch <</.test(text));
  if (isPatch) for (const path of pathsInPatch(text)) await judgePath(check, path, { ...piece, role: 'patch' });
  if (role === 'path' || (role === 'url' && /^\s*file:/i.test(text))) await judgePath(check, text.trim(), piece);
  if (role === 'prompt') {
    const urls = text.match(/\bhttps?:\/\/[^\s"'<>]+/gi) ?? [];
    return (await Promise.all(urls.map((url) => judgePiece(check, { role: 'url', text: url, trail })))).includes(true);
  }
  if (role !== 'url') return false;
  const destination = destinationOf(text, check.policy.allowed_hosts);
  reportStops(check, stopsForHost(check.policy.permits, text.replace(/^\s*view-source:/i, '')), trail);
  if (!opensOwnServer(check, text)) report(check, destination?.rule, trail);
  if (destination?.remote && carriesData(text)) check.effects.add('sends_out');
  return destination?.remote ?? false;
}

function judgeSending(check: SecurityCheck, namesRemote: boolean): void {
  const { traits, pieces, named } = check;
  if (traits.internal) return;
  const staysHere = !namesRemote && pieces.some(({ role, text }) => role === 'url' && destinationOf(text));
  const hasBody = Object.keys(named).some((name) => BODY_NAME.test(name) && named[name]);
  if (!staysHere && ((traits.sends && !traits.shell) || (namesRemote && hasBody))) check.effects.add('sends_out');
  // A tool of which nothing is known may be a network tool.
  const isLocal = (traits.files || traits.shell || traits.database) && !traits.remote && !traits.sends;
  if (staysHere || (isLocal && !namesRemote)) return;
  const leak = pieces.find(({ role, text }) => role !== 'command' && findSecret(text));
  if (leak) report(check, 'secret.leaving', leak.trail);
}

export async function checkSecurity(
  call: ToolCall,
  reading: Reading,
  policy: PolicyInForce,
  around: CallPlace,
): Promise<Security> {
  const named = isObject(call.arguments) ? call.arguments : {};
  const check: SecurityCheck = { ...reading, findings: [], effects: new Set(), call, policy, around, named };
  let namesRemote = false;
  for (const piece of reading.pieces) {
    if (piece.role !== 'data' && (await judgePiece(check, piece))) namesRemote = true;
  }
  // A search that names no folder goes through the working one.
  if (reading.traits.searches && !reading.pieces.some(({ role }) => role === 'path')) {
    await judgePath(check, '.', { role: 'path', text: '.', trail: [] });
  }
  judgeTool(check);
  judgeSending(check, namesRemote);
  const inexact = policy.enable_math_verification && reading.numbers.find(({ value }) => !isExactNumber(value));
  if (inexact) report(check, 'number.inexact', inexact.trail);
  return { findings: check.findings, effects: check.effects };
}
