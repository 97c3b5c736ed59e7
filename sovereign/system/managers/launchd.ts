// The jobs as launchd daemons. The keys are those of launchd.plist(5). This has not been run on macOS.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { CodedError } from '../../../shared/errors.ts';
import type { Service } from '../../../shared/host/system.ts';
import { runTool, tryTool } from '../tools.ts';
import { logFileOf, type Manager, PUSH_COMMAND, PUSH_EVERY_SECONDS, serveCommand } from './manager.ts';

type Value = string | number | true | Value[] | { [key: string]: Value };

const EXIT_SECONDS = 10;

function xmlOf(value: Value): string[] {
  const inside = (tag: string, lines: string[]): string[] => [
    `<${tag}>`,
    ...lines.map((line) => `  ${line}`),
    `</${tag}>`,
  ];
  if (value === true) return ['<true/>'];
  if (typeof value === 'number') return [`<integer>${value}</integer>`];
  if (typeof value === 'string') return [`<string>${value.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</string>`];
  if (Array.isArray(value)) return inside('array', value.flatMap(xmlOf));
  return inside(
    'dict',
    Object.entries(value).flatMap(([key, member]) => [`<key>${key}</key>`, ...xmlOf(member)]),
  );
}

const plistOf = (job: Value): string => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
${xmlOf(job).join('\n')}
</plist>
`;

const labelsOf = ({ person: { uid } }: Service): [string, string] => [
  `sovereign-suite.${uid}`,
  `sovereign-suite.${uid}.witness`,
];
const fileOf = (label: string): string => `/Library/LaunchDaemons/${label}.plist`;
const isLoaded = (label: string): boolean => tryTool('launchctl', 'print', `system/${label}`) !== undefined;

/** launchd loads every file in that folder when the machine starts. */
export function jobFiles(service: Service): Record<string, string> {
  const [serve, push] = labelsOf(service);
  return {
    [fileOf(serve)]: plistOf({
      Label: serve,
      ProgramArguments: serveCommand(service.person.uid),
      KeepAlive: true,
      ExitTimeOut: EXIT_SECONDS,
      // An agent waits for each answer, and launchd would otherwise throttle the job.
      ProcessType: 'Interactive',
      StandardErrorPath: logFileOf(service),
    }),
    [fileOf(push)]: plistOf({
      Label: push,
      ProgramArguments: PUSH_COMMAND,
      UserName: service.keyHolder.name,
      GroupName: service.keyHolder.name,
      EnvironmentVariables: { AGENTPRIVACY_HOME: service.home },
      StartInterval: PUSH_EVERY_SECONDS,
    }),
  };
}

export const launchd: Manager = {
  start(service) {
    // launchd would make the log readable by everyone.
    fs.appendFileSync(logFileOf(service), '', { mode: 0o600 });
    for (const label of labelsOf(service)) runTool('launchctl', 'bootstrap', 'system', fileOf(label));
  },
  async stop(service) {
    for (const label of labelsOf(service)) {
      // It may return, and even report a failure, while the job is still ending.
      tryTool('launchctl', 'bootout', `system/${label}`);
      for (const until = Date.now() + 2000 * EXIT_SECONDS; isLoaded(label); await sleep(100)) {
        if (Date.now() > until) throw new CodedError('tool_failed', `launchd did not stop ${label}. Try again.`);
      }
    }
  },
  logOf: logFileOf,
};
