// Checks whether a new set of the owner's rules stops every call that the old set stopped. The logic depends on how
// `permits.ts` and `decide.ts` combine rules, so test/policy/stricter.test.ts compares it with the real guard.
import { type Decision, strictest } from '../../shared/call.ts';
import { sameJson } from '../../shared/json.ts';
import { RULES, type RuleId } from '../rules/index.ts';
import type { OwnerRule } from './owner-rules.ts';
import { type Permission, SUBJECTS } from './schema.ts';

const isAsStrict = (action: Decision, other: Decision): boolean => strictest([action, other]) === action;

const samePattern = (a: Permission, b: Permission): boolean => SUBJECTS.every((subject) => a[subject] === b[subject]);
const sameScope = (a: Permission, b: Permission): boolean => samePattern(a, b) && a.project === b.project;

const lacks = (list: Permission[], wanted: Permission): boolean =>
  !list.some((other) => sameScope(other, wanted) && other.action === wanted.action);

/** Returns the general permissions that this project permission replaces within its project. */
const hiddenBy = (permission: Permission, list: Permission[]): Permission[] =>
  list.filter((other) => permission.project && other.project === undefined && samePattern(other, permission));

export function keepsPermissions(before: Permission[] = [], after: Permission[] = []): boolean {
  function canAdd(added: Permission): boolean {
    // A general path is matched in every project that a call touches, and a project's own path only in that project.
    const covers = ({ action, path }: Permission): boolean =>
      action === 'allow' || (path === undefined && isAsStrict(added.action, action));
    return added.action !== 'allow' && hiddenBy(added, before).every(covers);
  }

  function canRemove(removed: Permission): boolean {
    // Removing a project's `allow` uncovers any general `allow` that it replaced, which applies to more calls.
    if (removed.action === 'allow') return hiddenBy(removed, after).every(({ action }) => action !== 'allow');
    return after.some((other) => sameScope(other, removed) && other.action === 'deny');
  }

  return (
    after.filter((permission) => lacks(before, permission)).every(canAdd) &&
    before.filter((permission) => lacks(after, permission)).every(canRemove)
  );
}

export function keepsAddedRules(before: OwnerRule[] = [], after: OwnerRule[] = []): boolean {
  const patternOf = ({ program, words = [], flags = [] }: OwnerRule): unknown => [program, words, flags];
  return before.every((rule) =>
    after.some((other) => sameJson(patternOf(other), patternOf(rule)) && isAsStrict(other.action, rule.action)),
  );
}

type Overrides = Partial<Record<string, Decision>>;

export function keepsOverrides(before: Overrides = {}, after: Overrides = {}): boolean {
  return Object.keys({ ...before, ...after }).every((rule) => {
    const [old = RULES[rule as RuleId].action, now] = [before[rule], after[rule]];
    // Even an override that repeats a rule's default `ask` has an effect: the guard then asks when no file would be
    // lost.
    return now === undefined ? old === 'allow' : isAsStrict(now, old);
  });
}
