// Filters calls by the flags that the owner gave.

import path from 'node:path';
import * as z from 'zod';
import { DECIDED } from '../../../shared/call.ts';
import { absolutePath } from '../../../shared/host/home.ts';
import { projectOf } from '../../../shared/host/project.ts';
import { asCaller } from '../../../shared/host/sudo.ts';
import { valuesIn } from '../../../shared/json.ts';
import { isoToMs } from '../../../shared/time.ts';
import type { RecordedCall } from './read.ts';

export const period = z.object({ since: z.number().optional(), until: z.number().optional() });

export type Period = z.output<typeof period>;

/** A stopped call is one that was denied, or that was asked about and is not known to have run. */
export const DECISION_WORDS = [...Object.values(DECIDED), 'stopped'] as const;

const word = z.string().optional();

export const callFilter = period.extend({
  client: word,
  /** The paths or folder names that identify one project. */
  projects: z.array(z.string()).optional(),
  tool: word,
  decision: z.enum(DECISION_WORDS).optional(),
  /** `none` for calls of which no outcome was seen. */
  outcome: word,
  file: word,
  text: word,
});

export type CallFilter = z.output<typeof callFilter>;

/** The filter as the owner typed it. `project` is any folder inside the project, or the name of its top folder. */
export type TypedFilter = Omit<CallFilter, 'projects'> & { project?: string | undefined };

function namesOfProject(wanted: string): string[] {
  if (/^[^/\\.~][^/\\]*$/.test(wanted)) return [wanted];
  const folder = absolutePath(wanted);
  const { root, repository = root } = asCaller(() => projectOf(folder));
  return [folder, root, repository];
}

/** Resolves relative paths. Call it in the person's own process, because the service cannot see their folders. */
export function withPathsResolved<Typed extends TypedFilter>(typed: Typed): Typed & CallFilter {
  const { project, file } = typed;
  return {
    ...typed,
    projects: project === undefined ? undefined : namesOfProject(project),
    file: file !== undefined && /^(\.\.?|~)([/\\]|$)/.test(file) ? absolutePath(file) : file,
  };
}

export function inPeriod(at: string, { since, until }: Period): boolean {
  const time = isoToMs(at) ?? 0;
  return time >= (since ?? time) && time <= (until ?? time);
}

export const folded = (text: string): string => text.normalize().toLowerCase();
const foldedPath = (file: string): string => folded(file).replaceAll('\\', '/').replace(/\/$/, '');

/** A server's tool is found with or without the server's name. */
export const isTool = (tool: string, wanted: string): boolean => `__${folded(tool)}`.endsWith(`__${folded(wanted)}`);

export function projectTest(names: string[]): (project: string | undefined) => boolean {
  const known = names.map(foldedPath);
  return (project) =>
    project !== undefined && [project, path.basename(project)].some((name) => known.includes(foldedPath(name)));
}

const textsIn = (value: unknown): string[] => [...valuesIn(value)].filter((item) => typeof item === 'string');

/** The files that a call changes, and those that its arguments name as paths. */
function pathsIn({ details, ended }: RecordedCall): string[] {
  if (!details) return [];
  const { files = [], arguments: given, workingDir, project } = details;
  const { root = '', files: changed = [] } = ended?.changes ?? {};
  const named = Object.entries(given).flatMap(([name, value]) =>
    /path|file(name)?s?$/i.test(name) ? textsIn(value) : [],
  );
  return [
    ...files,
    ...changed.map((file) => path.join(root, file.path)),
    ...named.map((file) => (path.isAbsolute(file) ? file : path.join(workingDir ?? project ?? '', file))),
  ];
}

/** Matches a file by its full path, by the end of its path, or by any folder above it. */
function fileTest(wanted: string): (call: RecordedCall) => boolean {
  const part = foldedPath(wanted).replace(/^\//, '');
  return (call) => pathsIn(call).some((file) => `/${foldedPath(file)}/`.includes(`/${part}/`));
}

function textTest(wanted: string): (call: RecordedCall) => boolean {
  const part = folded(wanted);
  return ({ tool, details, ended }) =>
    textsIn([tool, details?.arguments, details?.findings, ended?.result?.excerpt]).some((text) =>
      folded(text).includes(part),
    );
}

const wasStopped = ({ decision, outcome }: RecordedCall): boolean =>
  decision === 'deny' || (decision === 'ask' && outcome === null);

/** Builds a test for every filter but the period. Returns undefined if there is none, so no call need be decrypted. */
export function callTest(filter: CallFilter): ((call: RecordedCall) => boolean) | undefined {
  const { client, projects, tool, decision, outcome, file, text } = filter;
  const tests: ((call: RecordedCall) => boolean)[] = [];
  if (client !== undefined) tests.push((call) => folded(call.client) === folded(client));
  if (tool !== undefined) tests.push((call) => isTool(call.tool, tool));
  if (decision === 'stopped') tests.push(wasStopped);
  else if (decision !== undefined) tests.push((call) => DECIDED[call.decision] === decision);
  if (outcome !== undefined) tests.push((call) => (call.outcome ?? 'none') === outcome);
  if (projects !== undefined) {
    const isProject = projectTest(projects);
    tests.push(({ details }) => isProject(details?.project));
  }
  if (file !== undefined) tests.push(fileTest(file));
  if (text !== undefined) tests.push(textTest(text));
  return tests.length > 0 ? (call) => tests.every((test) => test(call)) : undefined;
}
