// Judges a shell command without running it. It reads only its arguments.

import { isTemporary, isWithin, type Links, normalisePath } from '../paths.ts';
import type { Permit } from '../permissions/in-force.ts';
import { type Call, programName } from './call.ts';
import type { OwnerRule, OwnerRules } from './owner-rules.ts';
import { matches } from './patterns.ts';
import { allowsWhole, applyPermits } from './permits.ts';
import type { Action, Rule } from './rule.ts';
import { RULES, type RuleId } from './rules/index.ts';
import { run } from './run.ts';
import { type Analysis, type Effects, type Scope, type Shell, SOME_FOLDER, type WindowsShells } from './scope.ts';
import { judgeShown } from './secrets.ts';
import { walkScript } from './shell.ts';

export type CommandPolicy = 'ALLOW_AUTONOMOUS' | 'REQUIRE_HUMAN_APPROVAL' | 'DENY_DESTRUCTIVE';

export interface CommandOptions {
  /** The user's home folder. */
  home: string;
  /** Where the command starts. */
  workingDir?: string | undefined;
  /** The project's top folder. Without it, the working folder is taken for the project. */
  projectDir?: string | undefined;
  links?: Links | undefined;
  /** The whole command runs with an administrator's rights. */
  elevated?: boolean | undefined;
  /** Absolute folders that no command may read or change. `$AGENTPRIVACY_HOME` stands for the parent of the first. */
  privateFolders: readonly string[];
  rules?: OwnerRules | undefined;
  /** The default is bash. */
  shell?: Shell;
  /** Without this, PowerShell and cmd go to a person. `analyseInShells` loads it when a command needs it. */
  windows?: WindowsShells;
  permits?: Permit[] | undefined;
}

export interface CommandFinding {
  rule: string;
  policy: Exclude<CommandPolicy, 'ALLOW_AUTONOMOUS'>;
  /** Fixed wording, with nothing from the command. */
  reason: string;
  /** Where the rule first applied, as `line 1, column 12`. */
  at: string;
  safer?: string;
}

export interface CommandAnalysis {
  policy: CommandPolicy;
  /** One for each rule that applied, denials first. */
  findings: CommandFinding[];
  effects: Effects;
  /** Whether part of the command went unread for want of the `windows` option. */
  needsWindows?: boolean;
}

/** The most characters that are parsed. A longer command goes to a person. */
export const MAX_COMMAND_LENGTH = 256 * 1024;

function locate(command: string, offset: number): string {
  const lines = command.slice(0, offset).split('\n');
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
}

function ownerRuleApplies({ program, words = [], flags = [] }: OwnerRule, call: Call): boolean {
  if (programName(program) !== call.program) return false;
  const spelled = (flag: string): string => (flag.length > 2 ? flag.toLowerCase() : flag);
  return matches(call, {
    words: words.map((word) => [word.toLowerCase()]),
    flags: flags.map((flag) => [spelled(flag)]),
    absent: [],
  });
}

/** An agent that has left its project for a scratch folder still has that project. Anywhere else it has found another. */
function projectOf(start: string, home: string, projectDir: string | undefined): string {
  if (!projectDir) return start;
  const project = normalisePath(projectDir, { home, workingDir: start });
  return !isWithin(home, project) && (isWithin(start, project) || isTemporary(`${start}/x`)) ? project : start;
}

function firstScope(analysis: Analysis, cwd: string): Scope {
  const { home, project, privateFolders } = analysis;
  const variables = new Map([
    ['HOME', home],
    ['USERPROFILE', home],
    ['USER', home.slice(home.lastIndexOf('/') + 1)],
    ['AGENTPRIVACY_HOME', privateFolders[0]?.replace(/\/[^/]*$/, '') ?? `${home}/.agentprivacy`],
    ['XDG_CONFIG_HOME', `${home}/.config`],
    ['XDG_CACHE_HOME', `${home}/.cache`],
    ['TMPDIR', '/tmp'],
    ['RUNNER_TEMP', '/tmp'],
    ['CLAUDE_PROJECT_DIR', project],
    ['SHELL', 'sh'],
    ['IFS', ' '],
    ['$', '1000'],
    ['!', '1000'],
  ]);
  return { analysis, variables, cwd, depth: 0, nested: false, elevated: false };
}

export function conclude(found: CommandFinding[], effects: Effects): CommandAnalysis {
  const denies = ({ policy }: CommandFinding): number => Number(policy === 'DENY_DESTRUCTIVE');
  const findings = found.toSorted((a, b) => denies(b) - denies(a));
  return { policy: findings[0]?.policy ?? 'ALLOW_AUTONOMOUS', findings, effects };
}

/** Never throws: what cannot be read goes to a person. */
export function analyseCommand(command: string, options: CommandOptions): CommandAnalysis {
  // A command saved on Windows must be judged as the same command saved anywhere else.
  const text = command.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
  const home = normalisePath(options.home, { home: options.home });
  const start = normalisePath(options.workingDir || options.projectDir || '.', { home, workingDir: SOME_FOLDER });
  const found = new Map<string, CommandFinding>();
  const { permits = [] } = options;
  const isAllowedWhole = allowsWhole(permits, text, start);

  function record(id: string, { reason, safer }: Pick<OwnerRule, 'reason' | 'safer'>, action: Action): void {
    if (action === 'allow' || found.has(id)) return;
    const policy = action === 'deny' ? 'DENY_DESTRUCTIVE' : 'REQUIRE_HUMAN_APPROVAL';
    found.set(id, { rule: id, policy, reason, at: locate(text, analysis.at), ...(safer && { safer }) });
  }

  let needsWindows = false;
  function unread(): string {
    needsWindows = true;
    analysis.report('shell.unresolved');
    return '';
  }

  const analysis: Analysis = {
    home,
    project: projectOf(start, home, options.projectDir),
    privateFolders: options.privateFolders.map((folder) => normalisePath(folder, { home })),
    effects: { readsSensitive: false, sendsOut: false },
    written: new Map(),
    opened: [],
    made: new Set(),
    links: new Map(options.links),
    functions: new Map(),
    windows: options.windows ?? { powershell: unread, cmd: unread, program: unread },
    budget: 200_000 + 16 * text.length,
    at: 0,
    permits,
    isAllowed: false,
    stop: ({ finding, action }) => record(finding.rule, finding, action),
    report(id: RuleId): void {
      const rule: Rule = RULES[id];
      if ((isAllowedWhole || analysis.isAllowed) && !rule.fixed) return;
      const chosen = options.rules?.override?.[id] ?? rule.action;
      record(id, rule, rule.fixed && chosen !== 'deny' ? rule.action : chosen);
    },
    applyOwnerRules(call: Call): void {
      if (isAllowedWhole || analysis.isAllowed) return;
      for (const rule of options.rules?.add ?? []) {
        if (ownerRuleApplies(rule, call)) record(`owner.${rule.id}`, rule, rule.action);
      }
    },
    script: walkScript,
    run,
  };

  if (permits.length > 0) applyPermits(analysis);
  if (options.elevated) analysis.report('system.elevated');
  const scope = firstScope(analysis, start);
  const { shell = 'bash' } = options;
  const walk = shell === 'bash' ? walkScript : analysis.windows[shell];
  try {
    if (text.length > MAX_COMMAND_LENGTH) analysis.report('shell.too-large');
    else judgeShown(walk(text, scope), scope);
  } catch {
    analysis.report('shell.too-complex');
  }

  return { ...conclude([...found.values()], analysis.effects), needsWindows };
}
