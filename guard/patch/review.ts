// Looks a patch over for known kinds of accident. Finding none does not show that it is correct.
import { CodedError } from '../../shared/errors.ts';
import { parseJson, tryJson } from '../../shared/json.ts';
import { MIB } from '../../shared/limits.ts';
import { findSecret, redact } from '../../shared/secrets/issuers.ts';
import { assignsSecret } from '../../shared/secrets.ts';
import { quoted } from '../../shared/text.ts';
import { classifyPath } from '../classify.ts';
import { parseJsonc, parseYaml } from '../syntax.ts';
import { type FileDiff, type Line, readDiff } from './diff.ts';
import { PATCH_RULES, type PatchRule, type PatchRuleId, SEVERITIES, type Severity } from './rules.ts';

export type Tolerance = 'strict' | 'balanced' | 'permissive';

export interface PatchFinding {
  rule: PatchRuleId;
  severity: Severity;
  reason: string;
  /** Where the rule first applied. */
  at: string;
  count: number;
  safer?: string;
}

export interface PatchReview {
  recommendation: 'APPROVE' | 'REQUEST_CHANGES' | 'REJECT';
  risk_level: Uppercase<Severity>;
  /** One for each rule that applied, the gravest first. */
  findings: PatchFinding[];
}

/** The least severity that has each outcome. */
const THRESHOLDS: Record<Tolerance, { changes: Severity; reject: Severity }> = {
  strict: { changes: 'low', reject: 'high' },
  balanced: { changes: 'medium', reject: 'critical' },
  permissive: { changes: 'high', reject: 'critical' },
};
const LARGE_DELETION = 200;
const RULES = Object.entries(PATCH_RULES) as [PatchRuleId, PatchRule][];
const LINE_RULES = RULES.filter(([, { code, line }]) => code || line);

const PROSE_FILE = /\.(md|mdx|rst|txt|adoc)$/i;
// Matches `tests/a.ts`, not `src/contest.ts`.
const TEST_FILE = /(^|\/)(tests?|spec|__tests__|fixtures|testdata)\/|(^|\/)test_|[._](test|spec)\.\w+$/i;
const GENERATED_FILE = /[.-]lock(\.json|\.yaml)?$|(^|\/)go\.sum$|\.(snap|map|min\.js)$/i;
// Matches `tsconfig.json`, not `package.json`.
const JSON_WITH_COMMENTS =
  /\.jsonc$|(^|\/)([tj]sconfig[^/]{0,40}|\.eslintrc|devcontainer|deno|\.\w+\/(settings|launch|tasks|extensions|mcp|keybindings))\.json$/i;
const COMMENT = /^\s*(\/\/|\/\*|\* |#(?![[!])|-- |<!--)/;
const TEST = /\b(it|test|expect)\(|\bassert|\b(def test_|func Test)|@Test\b|#\[test\]/;
// Matches `check_permission(a)`, not `check_length(a)`.
const CHECK =
  /(verify|check|require|validate|ensure|has)_?(auth|signature|token|password|permission|admin|login|csrf|role)|(login|permission)_required|is_?(authenticated|authorized|admin)|\b(authenticate|authorize)\(|jwt\.verify|timingSafeEqual|compare_digest/i;

type Report = (rule: PatchRuleId, at: number) => void;

function reviewPath(path: string, { at, deleted }: FileDiff, report: Report): void {
  const plain = path.replaceAll('\\', '/');
  for (const [id, rule] of RULES) if (rule.path?.test(plain)) report(id, at);
  const { startup, area, sensitive } = classifyPath(plain);
  if (startup || area === 'system') report('patch.sensitive-path', at);
  if (!deleted && sensitive) report('patch.credential-file', at);
}

function reviewAdded({ path, added }: FileDiff, report: Report): void {
  const [isProse, isTest] = [PROSE_FILE.test(path), TEST_FILE.test(path)];
  for (const [index, { text, at }] of added.entries()) {
    if (text.length < 5 && !/[^ -~]/.test(text)) continue;
    // A private key shows itself only with the line after its header.
    if (findSecret(text.endsWith('-----') ? `${text}\n${added[index + 1]?.text ?? ''}` : text))
      report('patch.secret', at);
    else if (!isTest && !isProse && assignsSecret(text)) report('patch.possible-secret', at);
    if (/^(<{7}|>{7})( |$)/.test(text)) report('patch.conflict-marker', at);
    if (isProse) continue;
    const code = COMMENT.test(text) ? '' : text.replace(/[ \t]+/g, ' ');
    for (const [id, rule] of LINE_RULES) if (rule.line?.test(text) || rule.code?.test(code)) report(id, at);
  }
}

function reviewRemoved({ path, at, added, removed, deleted }: FileDiff, report: Report): void {
  const firstOf = (lines: Line[], kind: RegExp): Line | undefined =>
    lines.find(({ text }) => kind.test(text) && !COMMENT.test(text));
  if (deleted) report('patch.file-deleted', at);
  if (removed.length - added.length >= LARGE_DELETION && !GENERATED_FILE.test(path)) report('patch.large-deletion', at);
  if (PROSE_FILE.test(path)) return;
  const [kind, rule] = TEST_FILE.test(path)
    ? ([TEST, 'patch.test-removed'] as const)
    : ([CHECK, 'patch.check-removed'] as const);
  const lost = firstOf(removed, kind);
  if (lost && !firstOf(added, kind)) report(rule, lost.at);
}

/** Nothing in a diff says that a hunk reaches the end of a file, unless the file was empty or a whole JSON object. */
function wholeText({ path, top }: FileDiff): string | undefined {
  if (!top || top.after.length === 0 || GENERATED_FILE.test(path)) return undefined;
  const textOf = (lines: string[]): string => lines.join('\n').replace(/^\ufeff/, '');
  const isWhole = top.before.length === 0 || (/\.json$/i.test(path) && typeof tryJson(textOf(top.before)) === 'object');
  return isWhole ? textOf(top.after) : undefined;
}

async function syntaxRule(path: string, text: string, allowance: { yaml: number }): Promise<PatchRuleId | undefined> {
  try {
    if (JSON_WITH_COMMENTS.test(path)) await parseJsonc(text, path);
    else if (/\.json$/i.test(path)) parseJson(text, path);
    // A template is not YAML until it is filled in.
    else if (/\.ya?ml$/i.test(path) && !/(?<!\$)\{[{%]/.test(text)) {
      allowance.yaml -= text.length;
      if (allowance.yaml < 0) return 'patch.unread';
      await parseYaml(text, path);
    }
    return undefined;
  } catch (error) {
    return error instanceof CodedError && error.code !== 'too_large' ? 'patch.broken-syntax' : 'patch.unread';
  }
}

export async function reviewPatch(patch: string, target: string, tolerance: Tolerance): Promise<PatchReview> {
  const { files, malformedAt } = readDiff(patch, target);
  const found = new Map<PatchRuleId, PatchFinding>();
  function reporterFor(path: string): Report {
    return (rule, line) => {
      const known = found.get(rule);
      if (known) {
        known.count++;
        return;
      }
      const { severity, reason, safer }: PatchRule = PATCH_RULES[rule];
      const at = `${quoted(redact(path))}, line ${line} of the patch`;
      found.set(rule, { rule, severity, reason, at, count: 1, ...(safer && { safer }) });
    };
  }

  if (malformedAt !== undefined) reporterFor(target)('patch.malformed', malformedAt);
  const allowance = { yaml: MIB };
  for (const file of files) {
    const report = reporterFor(file.path);
    // The caller may apply the patch to its target, whatever the headers say.
    const names = new Set([file.path, file.oldPath, files.length === 1 ? target.replace(/^(\.\.\/)+/, '') : undefined]);
    for (const name of names) if (name) reviewPath(name, file, report);
    if (file.opaque) report('patch.unread', file.at);
    reviewAdded(file, report);
    reviewRemoved(file, report);
    const text = malformedAt === undefined ? wholeText(file) : undefined;
    const broken = text !== undefined && (await syntaxRule(file.path, text, allowance));
    if (broken) report(broken, file.at);
  }

  const rank = (severity: Severity): number => SEVERITIES.indexOf(severity);
  const findings = [...found.values()].sort((a, b) => rank(b.severity) - rank(a.severity));
  const worst = findings[0]?.severity;
  const reaches = (least: Severity): boolean => worst !== undefined && rank(worst) >= rank(least);
  const { changes, reject } = THRESHOLDS[tolerance];
  const short = reaches(changes) ? 'REQUEST_CHANGES' : 'APPROVE';
  return {
    recommendation: reaches(reject) ? 'REJECT' : short,
    risk_level: (worst ?? 'low').toUpperCase() as Uppercase<Severity>,
    findings,
  };
}
