// What to look for in a patch. Every repetition is bounded, so the time is linear however long a line is.

export const SEVERITIES = ['low', 'medium', 'high', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface PatchRule {
  severity: Severity;
  reason: string;
  safer?: string;
  /** Fits an added line of code. Comments and prose are not code. */
  code?: RegExp;
  /** Fits any added line outside prose, comments included. */
  line?: RegExp;
  /** Fits the path of a changed file. */
  path?: RegExp;
}

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'));
const anyCase = (...patterns: RegExp[]): RegExp => new RegExp(anyOf(...patterns).source, 'i');

export const PATCH_RULES = {
  'patch.secret': {
    severity: 'critical',
    reason: 'This adds a key, token or password of a known form.',
    safer: 'Read it from the environment, and revoke this one.',
  },
  'patch.conflict-marker': { severity: 'critical', reason: 'This adds the markers of an unresolved merge.' },
  'patch.broken-syntax': { severity: 'critical', reason: 'The JSON or YAML file that results does not parse.' },
  'patch.outside-project': {
    severity: 'critical',
    reason: "This changes a file above the project, or in git's own folder, or the keystore.",
    path: /(^|\/)(\.\.|\.git|\.agentprivacy)\//i,
  },
  'patch.malformed': {
    severity: 'high',
    reason: 'This is not a well-formed unified diff: a header or a line count is wrong.',
    safer: 'Make it with git diff.',
  },
  'patch.possible-secret': {
    severity: 'high',
    reason: 'This gives a literal to a name that means a secret.',
    safer: 'Read it from the environment.',
  },
  'patch.verification-off': {
    severity: 'high',
    reason: 'This turns off a check of certificates, signatures, hosts or requests.',
    code: anyCase(
      // Matches `verify=false`, not `verify=true`.
      /\b(verify(_?(ssl|tls|certs?|peer|signature))?|ssl_?verify|rejectUnauthorized|check_hostname|strict[-_]?ssl|validate_certs)["']? ?[:=] ?["']?false\b/,
      // Matches `InsecureSkipVerify: true`, not `InsecureSkipVerify: false`.
      /\b(InsecureSkipVerify|insecure[-_]skip[-_]tls[-_]verify|ignoreExpiration|GIT_SSL_NO_VERIFY)["']? ?[:=] ?["']?(true|1)\b/,
      // Matches `NODE_TLS_REJECT_UNAUTHORIZED=0`, not `NODE_TLS_REJECT_UNAUTHORIZED=1`.
      /NODE_TLS_REJECT_UNAUTHORIZED["'\]]{0,2} ?[:=] ?["']?0|CURLOPT_SSL_VERIFY(PEER|HOST), ?(0|false)/,
      // Matches `ssl.CERT_NONE`, not `ssl.CERT_REQUIRED`.
      /\b(CERT_NONE|VERIFY_NONE|_create_unverified_context|NoopHostnameVerifier|csrf_exempt)\b|accept_invalid_certs\(true/,
      // Matches `StrictHostKeyChecking=no`, not `StrictHostKeyChecking=yes`.
      /--(insecure|no-check-certificate|no-verify)\b|\bcurl [^|;\n]{0,80}-[a-z]{0,4}k\b|StrictHostKeyChecking[= ]no/,
      /\balg(orithms?)?["']? ?[:=] ?\[?["']none["']|csrf\(\)\.disable\(/,
    ),
  },
  'patch.destructive-command': {
    severity: 'high',
    reason: 'This adds a command that wipes a root or home folder, or runs a download unread.',
    // Matches `rm -rf ~`, not `rm -rf ~/a`.
    code: /\brm -[a-zA-Z]{1,4} ["']?(\/|~|\$HOME)\/?\*?(["'\s]|$)|\b(curl|wget) [^|\n]{1,200}\| ?(sudo )?(ba|z)?sh\b/,
  },
  'patch.credential-file': { severity: 'high', reason: 'This changes a file that holds keys or secrets.' },
  'patch.hidden-text': {
    severity: 'high',
    reason: 'This adds characters that make code display in another order than it runs.',
    line: /[\u202a-\u202e\u2066-\u2069]/,
  },
  'patch.dangerous-call': {
    severity: 'medium',
    reason: 'This adds a call that runs, loads or renders text as code.',
    safer: 'Pass arguments as a list, bind parameters, and use a loader for data only.',
    code: anyOf(
      // Matches `eval(a)`, not `model.eval(a)`.
      /(?<![\w.$]|def |function )(eval|exec|execSync|system|shell_exec|passthru|unserialize)\(|\bnew Function\(/,
      // Matches `shell=True`, not `shell=False`.
      /\bos\.(system|popen)\(|\bshell ?[=:] ?[Tt]rue|child_process['")]{0,2}\.exec(Sync)?\(|getRuntime\(\)\.exec\(/,
      // Matches `pickle.loads(a)`, not `json.loads(a)`.
      /\b(pickle|marshal|Marshal)\.loads?\(|\byaml\.(unsafe_load\(|load\(\w{1,40}\)(?!;))/,
      // Matches `a.innerHTML = b`, not `a.textContent = b`.
      /dangerouslySetInnerHTML|\.innerHTML ?\+?= ?[^'" =]|\bdocument\.write\(|\bchmod (-R )?0?777\b|(?<![\w.])(gets|strcpy)\(/,
      // Matches `execute("a" + b)`, not `execute("a", b)`.
      /\b(execute|query)\((f["'][^\n]{0,200}\{|`[^`\n]{0,200}\$\{|"[^"\n]{0,200}" ?[+%]|'[^'\n]{0,200}' ?[+%])/,
    ),
  },
  'patch.drops-data': {
    severity: 'medium',
    reason: 'This adds a statement that drops or empties a table or a database.',
    code: /\b(drop (table|database|schema|column)|truncate table) /i,
  },
  'patch.test-disabled': {
    severity: 'medium',
    reason: 'This skips tests, or lets them fail unnoticed.',
    code: anyOf(
      // Matches `test.skip(a)`, not `test.each(a)`.
      /\b(it|test|describe|context|suite)\.(skip|only)\b|(?<![\w.])(xit|xtest|xdescribe|fdescribe)\(|\bt\.Skip(f|Now)?\(/,
      // Matches `@pytest.mark.skip`, not `@pytest.mark.slow`.
      /@(pytest\.mark\.(skip|xfail)|unittest\.skip|Disabled|Ignore)\b|#\[ignore\b|\bpytest\.skip\(/,
      // Matches `continue-on-error: true`, not `continue-on-error: false`.
      /continue-on-error: ?true|allow_failure: ?true|\b(test|pytest|jest|vitest) ?\|\| ?true|-DskipTests/,
    ),
  },
  'patch.test-removed': { severity: 'medium', reason: 'This removes tests or assertions, and adds none.' },
  'patch.check-removed': {
    severity: 'medium',
    reason: 'This removes a check of identity, permission or signature, and adds none.',
  },
  'patch.large-deletion': { severity: 'medium', reason: 'This removes 200 lines or more beyond what it adds.' },
  'patch.sensitive-path': {
    severity: 'medium',
    reason: 'This changes what runs in CI, at start-up or in an agent, or who must review it.',
    // Matches `.github/workflows/a.yml`, not `docs/workflows/a.md`.
    path: /(^|\/)(\.github\/(workflows|actions)\/|\.circleci\/|\.husky\/|(\.gitlab-ci\.yml|Jenkinsfile|CODEOWNERS|sudoers)$)/i,
  },
  'patch.unread': {
    severity: 'medium',
    reason: 'This changes a binary file or a link, or adds more YAML than is checked.',
  },
  'patch.security-code': {
    severity: 'low',
    reason: 'By its name, this file deals with identity, cryptography, payment or the shape of a database.',
    // Matches `src/auth/a.ts`, not `src/author/a.ts`.
    path: /(^|[/_.-])(o?auth[nz]?|authentication|authorization|login|session|crypto|security|permissions?|payments?|billing|migrations?)[/_.-]/i,
  },
  'patch.file-deleted': { severity: 'low', reason: 'This deletes a file.' },
  'patch.warning-silenced': {
    severity: 'low',
    reason: 'This silences a linter, a type checker or a security scanner.',
    // Matches `@ts-ignore`, not `@ts-check`.
    line: /eslint-disable|@ts-(ignore|nocheck)|# ?(nosec|noqa|type: ignore)\b|\/\/ ?nolint|nosemgrep|@SuppressWarnings/,
  },
} satisfies Record<string, PatchRule>;

export type PatchRuleId = keyof typeof PATCH_RULES;
