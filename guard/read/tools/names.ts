// A server's tool is read by what its name says it does, and to what: `delete_repository`, but not `remove_label`.
import { wordsOf } from '../../../shared/secrets.ts';
import { setOf } from '../../rules/rule.ts';

/** Before a destroying word, one of these makes that word a topic: `list_deleted_objects`, `get_delete_status`. */
const LOOKS = setOf(`get list search find read describe show view check preview plan validate count query explain is can
  simulate estimate inspect lookup fetch undo cancel drag browser generate suggest`);
const JOINS = setOf('and then or');
/** These verbs count as destructive unless their object is in `SLIGHT`. */
const DESTROYS = setOf(`delete del destroy drop purge wipe erase nuke terminate truncate teardown obliterate expunge
  shred flushall flushdb deprovision decommission deregister unpublish yank revoke undeploy rmdir rmi`);
/** These verbs count as destructive only if their object is something important. */
const MAY_DESTROY = setOf(`remove rm reset clear flush prune empty rollback restore uninstall unregister discard
  overwrite drain deactivate suspend disable shutdown transfer`);
/** Nouns for things that are quickly restored, or that are only a view of other data. */
const SLIGHT = setOf(`label labels tag tags reaction reactions emoji assignee assignees reviewer reviewers watcher star
  pin bookmark breakpoint breakpoints cookie cookies tab highlight selection filter cache caches draft pending console
  dependency dependencies dep deps link alias line lines text cell node shape layer element todo reminder timer down
  temp tmp unused import imports mock route viewport history`);
const WEIGHTY = setOf(`all data db database databases schema table tables collection collections index indices rows
  records documents bucket buckets object objects volume volumes disk storage backup backups snapshot snapshots repo
  repository repositories branch project projects workspace org organization account accounts user users member members
  collaborator team cluster instance instances server vm droplet stack deployment release service namespace environment
  queue topic secret secrets key keys domain zone dns migration migrations trash mailbox changes app site function
  resource resources production prod factory`);
/** Phrases that are destructive although none of their words is by itself. */
// Matches `force push branch`, not `push files`.
const PHRASES = /\b(force push|hard reset|reset hard|git clean|(helm|chart) uninstall|uninstall (helm|chart))\b/;

/** Whether words such as `drop database` say that something is destroyed. */
function saysDestroy(words: string[]): boolean {
  const looks = words.findIndex((word) => LOOKS.has(word));
  const joined = words.findLastIndex((word) => JOINS.has(word));
  const drags = words.includes('drag');
  const verb = words.findIndex((word) => (DESTROYS.has(word) || MAY_DESTROY.has(word)) && !(drags && word === 'drop'));
  if (looks >= 0 && (verb < 0 || (looks < verb && joined < looks))) return false;
  if (PHRASES.test(words.join(' '))) return true;
  if (verb < 0 || /^(preview|plan|status|dry|protection)$/.test(words[verb + 1] ?? '')) return false;
  // In `remove_label_from_repository` only the label goes.
  const end = words.findIndex((word, index) => index > verb && /^(from|on|in|of|for|by)$/.test(word));
  const said = end < 0 ? words : words.slice(0, end);
  const object = said.length > verb + 1 ? said.slice(verb + 1) : said;
  const last = object.findLast((word) => SLIGHT.has(word) || WEIGHTY.has(word));
  if (last && SLIGHT.has(last)) return false;
  return DESTROYS.has(words[verb] ?? '') || last !== undefined;
}

/** Whether text holds a GraphQL mutation that destroys, such as `mutation { volumeDelete(id: 3) }`. */
export function mutationDestroys(text: string): boolean {
  const start = text.search(/\bmutation\b[^{}]{0,500}\{/);
  if (start < 0) return false;
  const fields = text
    .slice(start)
    .replaceAll('\\n', ' ')
    .matchAll(/[{}:]\s{0,80}(\w{1,80}) ?[({]/g);
  return [...fields].some(([, name = '']) => saysDestroy(wordsOf(name)));
}

/** Arguments with which one tool chooses among several acts. */
const CHOOSERS = ['action', 'operation', 'op', 'method', 'verb'];

/** `mutates` says that an argument holds a mutation that destroys. */
export function isDestroyingTool(tool: string, named: Record<string, unknown>, mutates: boolean): boolean {
  if (['dry_run', 'dryRun'].some((name) => named[name] === true)) return false;
  const own = wordsOf(tool.startsWith('mcp__') ? tool.slice(tool.lastIndexOf('__')) : tool);
  const chosen = CHOOSERS.map((name) => named[name]).filter((value) => /^[\w.:-]{2,60}$/.test(String(value ?? '')));
  const acts = chosen.map((value) => [...wordsOf(String(value)), ...own.filter((word) => !LOOKS.has(word))]);
  const forces = named.force === true && own.includes('push');
  const resets = own.includes('reset') && (named.mode === 'hard' || named.hard === true);
  return forces || resets || mutates || [own, ...acts].some(saysDestroy);
}
