// One call or prompt, in full.
import { DECIDED } from '../../../../shared/call.ts';
import type { Whole } from '../../../../shared/formats/account/details.ts';
import { shortName } from '../../../../shared/formats/account/step.ts';
import { clockOf, dayOf, durationOf } from '../../../../shared/formats/account/words.ts';
import { styled } from '../../../../shared/host/terminal.ts';
import { counted, printable } from '../../../../shared/text.ts';
import type { RecordedCall, RecordedPrompt } from '../read.ts';
import { cautionsOn, changeLine, shortPath, stateLine } from './words.ts';

function* fields(rows: Record<string, string | false | undefined>): Generator<string> {
  for (const [label, value] of Object.entries(rows)) if (value) yield `${`${label}:`.padEnd(10)}${printable(value)}`;
}

/**
 * Prints a titled block. Each line starts with a bar, so that an agent's text cannot imitate the command's own output.
 */
function* block(title: string, text: string, whole?: Whole): Generator<string> {
  yield '';
  yield styled('bold', title) +
    (whole ? styled('dim', `  (excerpt of ${counted(whole.bytes, 'byte')}, ${whole.hash})`) : '');
  for (const line of text.replace(/\r?\n$/, '').split(/\r?\n/)) {
    yield `  ${styled('dim', '│')} ${printable(line.replaceAll('\t', '    '))}`;
  }
}

function decisionOf({ decision, unjudged, details, outcome }: RecordedCall): string {
  if (unjudged && decision === 'deny') return 'denied without a verdict. Nothing was signed then: it was entered later';
  if (unjudged)
    return 'none: it was not judged, and the client told of it afterwards, as it does of calls to our own servers';
  if (details?.approved) return 'allowed beforehand by the owner';
  if (details?.wouldHave) return `allowed by audit mode; it would have been ${details.wouldHave}`;
  if (decision === 'deny' && outcome) return 'denied, but the client RAN it';
  return decision === 'ask' && outcome ? 'asked, then ran' : DECIDED[decision];
}

function outcomeOf({ outcome, ended }: RecordedCall): string {
  if (!outcome) return 'none seen';
  const took = ended?.durationMs === undefined ? '' : ` in ${durationOf(ended.durationMs)}`;
  return outcome === 'ran' && !ended?.unfinished
    ? `ran${took}; the client does not say how it went`
    : `${outcome}${took}`;
}

function* changeLines({ seq, ended }: RecordedCall): Generator<string> {
  const { files = [], refs = [] } = ended?.changes ?? {};
  if (files.length + refs.length === 0) return;
  yield* ['', `${styled('bold', 'Changed')}  ${styled('dim', `("sovereign diff --call ${seq}" shows how)`)}`];
  for (const file of files) {
    const isSaved = [file.before, file.after].every((version) => !version || version.content);
    yield `  ${printable(changeLine(file))}${isSaved ? '' : styled('yellow', '  (not saved)')}`;
  }
  for (const { name, before = 'nothing', after = 'nothing' } of refs)
    yield printable(`  ${name} went from ${before} to ${after}`);
}

function* callBody(call: RecordedCall): Generator<string> {
  const { details, ended } = call;
  for (const caution of cautionsOn(call)) yield* ['', `    ${styled('yellow', caution)}`];
  for (const { rule, reason, at, safer, private: more } of details?.findings ?? []) {
    yield '';
    yield `    ${printable(reason)} ${styled('dim', `[${rule}${at ? ` at ${at}` : ''}]`)}`;
    if (more) yield `    ${printable(more)}`;
    if (safer) yield `    Safer: ${printable(safer)}`;
  }
  for (const [name, value] of Object.entries(details?.arguments ?? {})) {
    const whole = details?.cut?.find(({ path }) => path === name || path === '');
    yield* block(`Argument ${name}`, typeof value === 'string' ? value : JSON.stringify(value, null, 2), whole);
  }
  yield* changeLines(call);
  const result = ended?.result;
  if (result)
    yield* block('Result', result.excerpt || '(no output)', result.excerpt.includes(' […] ') ? result : undefined);
}

export function* showLines(step: RecordedCall | RecordedPrompt): Generator<string> {
  const { type, seq, at, sessionName, state, details } = step;
  const call = step.type === 'call' ? step : undefined;
  yield styled('yellow', `${type} #${seq}`) + (call ? `  ${styled('bold', call.tool)}` : '');
  yield* fields({
    Session: `${shortName(sessionName)}${details?.session ? ` (${details.session})` : ''}`,
    Client: call?.client ?? details?.client,
    Subagent: details?.subagent,
    Project: details?.project && shortPath(details.project),
    Folder: call?.details?.workingDir && shortPath(call.details.workingDir),
    Date: `${dayOf(at)}, ${clockOf(at)}`,
    Confined: call?.confined,
    Decision: call && decisionOf(call),
    Rules: call && !details && call.rules.join(', '),
    Outcome: call && outcomeOf(call),
    Files: call?.details?.files?.map((file) => shortPath(file, details?.project)).join(', '),
    Read: call?.ended?.sources?.join(', '),
    'Sent to': call?.details?.sentTo?.join(', '),
    Masked: call?.details?.masked && 'each [secret] below stands for one that was not kept',
  });
  if (state !== 'kept') yield* ['', `    ${stateLine(state)}`];
  if (step.type === 'call') yield* callBody(step);
  else if (step.details)
    yield* block(step.details.by === 'agent' ? "The agent's message" : 'Prompt', step.details.prompt, step.details.cut);
}
