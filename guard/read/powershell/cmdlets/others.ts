// Judges a cmdlet that has no entry in the tables by its name, which is a verb from a fixed list, a dash and a noun.

import type { RuleId } from '../../../rules/index.ts';
import { setOf } from '../../../rules/rule.ts';
import { callOf } from '../../programs/call.ts';
import { mentionAll } from '../../windows/files.ts';
import { windowsRules } from '../../windows/rules.ts';
import type { Bound } from '../binding.ts';
import { isKind, itemsOf, madeFrom, textsOf, type Value } from '../values.ts';
import { runBlocks } from './objects.ts';

const DESTROYING_VERBS = setOf('remove clear reset uninstall unregister unpublish revoke');
const OTHER_VERBS = setOf(`
  add approve assert backup block checkpoint close compare complete compress confirm connect convert convertfrom
  convertto copy debug deny disable disconnect dismount edit enable enter exit expand export find format get grant group
  hide import initialize install invoke join limit lock measure merge mount move new open optimize out ping pop protect
  publish push read receive register rename repair request resize resolve restart restore resume save search select send
  set show split start step stop submit suspend switch sync test trace unblock undo unlock unprotect update use wait
  watch write`);
/** Nouns for things that are harmless to remove, because they end with the process or one command restores them. */
const PASSING = setOf(
  'variable module job event alias psdrive pssession cimsession psbreakpoint typedata host history dnsclientcache psreadlinekeyhandler',
);

export function isCmdletName(name: string): boolean {
  const [, verb = ''] = /^([a-z]+)-[a-z\d]+$/.exec(name) ?? [];
  return DESTROYING_VERBS.has(verb) || OTHER_VERBS.has(verb);
}

function verbRules(name: string): RuleId[] {
  const [verb = '', noun = ''] = name.split('-');
  if (!DESTROYING_VERBS.has(verb) || PASSING.has(noun)) return [];
  return [/^(az|ec2|s3|rds|iam|gc[es]|mg)/.test(noun) ? 'cloud.delete' : 'unknown.destructive'];
}

export function runOtherCmdlet(call: Bound, words: string[]): Value {
  const { name, scope, input = [] } = call;
  const ruled = windowsRules(callOf([name, ...words], ''));
  for (const rule of ruled.length > 0 ? ruled : verbRules(name)) scope.reading.danger(rule);
  const args = [...call.values.values()].flat();
  mentionAll(scope, textsOf(args));
  if (!/^(group|compare)-object$/.test(name)) mentionAll(scope, textsOf(itemsOf(input).filter(isKind('file'))));
  return madeFrom(input, args, runBlocks(call));
}
