// Finds the result of a session's last test run. A signer can sign any text, so each detail's type is checked.
import { listIn, objectIn, textIn } from '../../json.ts';

/** What the guard read in a call that runs tests. */
export interface TestRun {
  /** The call's exit code is that of the tests. That is not so in `npm test | tail`. */
  ownExit: boolean;
  /** Nothing that may write comes after the tests. */
  isLast: boolean;
}

export type TestResult = 'passed' | 'failed' | 'unknown';

export interface LastTest {
  command: string;
  result: TestResult;
  /** Whether the session's later calls changed a file, or found one changed. Null if that is not known. */
  changedSince: boolean | null;
}

/** The details of a call and of its outcome. Either is undefined if it is withheld, erased or was never recorded. */
export interface CallAndOutcome {
  details?: object | undefined;
  ended?: object | undefined;
}

/** Undefined for a call that runs no tests. */
export function testResult({ details, ended }: CallAndOutcome): TestResult | undefined {
  const { test, decision } = objectIn(details);
  if (!test || (decision === 'denied' && !ended)) return undefined;
  const { outcome, unfinished } = objectIn(ended);
  if (objectIn(test).ownExit !== true || unfinished) return 'unknown';
  return outcome === 'succeeded' ? 'passed' : outcome === 'failed' ? 'failed' : 'unknown';
}

function commandOf({ details }: CallAndOutcome): string {
  const given = objectIn(objectIn(details).arguments);
  const command = given.command ?? given.cmd ?? given.script;
  return Array.isArray(command) ? command.map(textIn).join(' ') : textIn(command) || JSON.stringify(given);
}

/** Finds the last test among a session's calls, which `add` is given newest first. It keeps none of them. */
export function lastTestFinder(): { add(call: CallAndOutcome): void; found(): LastTest | null } {
  let found: LastTest | null = null;
  let [changed, inDoubt] = [false, false];
  /** For each watched folder, the mark of the newest look at it. */
  const newest = new Map<unknown, unknown>();

  function add(call: CallAndOutcome): void {
    if (found) return;
    const { test, mayWrite, decision } = objectIn(call.details);
    const { changes, unfinished } = objectIn(call.ended);
    const { root, files, gap, marks } = objectIn(changes);
    const [result, mark] = [testResult(call), listIn(marks)[1]];
    if (!result || objectIn(test).isLast !== true) changed ||= listIn(files).length > 0;
    if (result) {
      changed ||= mark !== undefined && (newest.get(root) ?? mark) !== mark;
      found = { command: commandOf(call), result, changedSince: changed || (inDoubt ? null : false) };
    } else {
      const isUnseen = mayWrite && (call.ended || decision === 'allowed') && (!changes || unfinished === 'background');
      inDoubt ||= Boolean(!call.details || gap || isUnseen);
      if (mark !== undefined && !newest.has(root)) newest.set(root, mark);
    }
  }
  return { add, found: () => found };
}

/** `calls` are oldest first. */
export function lastTestOf(calls: CallAndOutcome[]): LastTest | null {
  const finder = lastTestFinder();
  for (const call of calls.toReversed()) finder.add(call);
  return finder.found();
}

/** Such as `passed, but files have changed since`. */
export function lastTestWords({ result, changedSince }: LastTest): string {
  const said = result === 'unknown' ? 'its result is not known' : result;
  if (changedSince === false) return said;
  return `${said}, ${result === 'passed' ? 'but' : 'and'} files ${changedSince ? 'have' : 'may have'} changed since`;
}
