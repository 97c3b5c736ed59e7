// Tells the person, on their desktop, that an agent waits for them. It is loaded only when a call has been stopped.
// A desktop shows notifications on the lock screen and keeps them where `forget` cannot reach, so no argument goes into one.
import { spawn } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';
import { shortened, visible } from '../../shared/text.ts';

export interface Blocked {
  /** The id of the request that waits. */
  request: string;
  client: string;
  tool: string;
  /** The top folder of the project. */
  project: string | undefined;
  /** A finding's wording, which repeats nothing from the call. */
  reason: string;
}

const TITLE = 'An agent is waiting for your approval';

/** The texts are arguments of this fixed script, so none of them is ever read as AppleScript. */
const APPLESCRIPT = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];

function bodyOf({ request, client, tool, project, reason }: Blocked): string {
  const short = (text: string, most = 60): string => visible(shortened(text, most));
  const where = project ? ` in ${short(path.basename(project))}` : '';
  // The command comes first, because a desktop cuts a long text short.
  const command = `Run "sovereign approve ${short(request)}".`;
  return `${command} The guard stopped a ${short(tool)} call by ${short(client)}${where}. ${short(reason, 200)}`;
}

/** notify-send reads backslash escapes in a body, and the desktop then reads markup in it. */
const asPlainText = (body: string): string =>
  body.replaceAll('\\', '\\\\').replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** The program to start and its arguments. Undefined on a system that has no such program. */
export function notifierFor(platform: NodeJS.Platform, blocked: Blocked): [string, string[]] | undefined {
  if (platform === 'win32') return undefined;
  const body = bodyOf(blocked);
  if (platform === 'darwin')
    return ['/usr/bin/osascript', [...APPLESCRIPT.flatMap((line) => ['-e', line]), TITLE, body]];
  return ['notify-send', ['--app-name=sovereign', '--', TITLE, asPlainText(body)]];
}

/** An agent can write in its project, so a program that is found there, as in node_modules/.bin, must not be started. */
function pathOutside(project: string | undefined): string {
  const isInside = (folder: string): boolean =>
    project !== undefined && path.relative(project, folder).split(path.sep)[0] !== '..';
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  return [...folders.filter((folder) => path.isAbsolute(folder) && !isInside(folder)), '/usr/bin'].join(path.delimiter);
}

/** macOS reaches the desktop whatever the environment holds, so there a made-up home, such as a test's, stays silent. */
const isSwitchedOff = (): boolean =>
  process.env.SOVEREIGN_NOTIFY === 'off' || (process.platform === 'darwin' && os.homedir() !== os.userInfo().homedir);

/** Nothing waits for the program, so the caller may exit as soon as this returns. */
export function notifyBlocked(blocked: Blocked): void {
  const notifier = notifierFor(process.platform, blocked);
  if (!notifier || isSwitchedOff()) return;
  const env = { ...process.env, PATH: pathOutside(blocked.project) };
  spawn(...notifier, { env, cwd: '/', detached: true, stdio: 'ignore' })
    // A machine with no desktop has no such program, and the request is listed all the same.
    .on('error', () => {})
    .unref();
}
