// Permissions and policy files as people write them. Every command here is text to classify. None is run.
import { expect, test } from 'vitest';
import { neverMatching, refuseNeverMatching } from '../../guard/permissions/spelling.ts';
import { parseTeamPolicy } from '../../guard/permissions/team.ts';
import { judge } from './support.ts';

const decisionOn = async (call, permission) => (await judge(call, { permissions: [permission] })).decision;

test.each([
  ['docker compose down -v', 'docker-compose down --volumes', 'docker compose down -v --rmi all'],
  ['docker compose down --volumes', 'docker compose --file=dev.yml down -v', 'docker compose -f prod.yml down -v'],
  ['git push --force origin topic', 'git push origin topic -f', 'git push -f origin main'],
  ['git clean -fd', 'git clean -d --force -q', 'git clean -fdx'],
  ['git branch -D old', 'git branch --delete --force old', 'git branch -D main'],
  ['rm -rf data', 'rm --force -R data', 'rm -rf data src'],
  ['kubectl delete pod a -n dev', 'kubectl delete pod a --namespace=dev', 'kubectl delete pod a -n prod'],
  ['git reset:*', 'git reset --hard HEAD~1', 'git clean -fd'],
])('allowing %s allows %s, and not %s', async (command, same, other) => {
  expect((await judge(same)).decision).toBe('ask');
  expect(await decisionOn(same, { action: 'allow', command })).toBe('allow');
  expect(await decisionOn(other, { action: 'allow', command })).toBe('ask');
});

test.each([
  [{ command: 'git push -u' }, 'git push --set-upstream origin a', 'git push origin a'],
  [{ command: 'npm install --global' }, 'npm install -g a', 'npm install a'],
  [{ command: 'npm run deploy:*' }, 'npm run deploy:eu', 'npm run build'],
  [{ command: 'Bash(git push:*)' }, 'git push', 'git pull'],
  [{ command: '“make ship”' }, 'make ship', 'make test'],
  [{ command: 'make —always-make' }, 'make --always-make', 'make'],
  [{ path: '/reports/2024/' }, 'cat reports/2024/a', 'cat web/reports/2024/a'],
  [{ path: '/reports' }, 'cat /reports/a', 'cat reporting/a'],
  [{ path: '‘exports/*.csv’' }, 'cat exports/a.csv', 'cat exports/a.txt'],
  [{ path: '*.{csv,xlsx}' }, 'cat a/b.xlsx', 'cat a/b.txt'],
  [{ path: 'dump[0-9].txt' }, 'cat dump4.txt', 'cat dump.txt'],
  [{ path: 'Read(./private/**)' }, 'cat private/a/b', 'cat public/a'],
  [{ host: '.example.com' }, 'curl https://a.example.com', 'curl https://example.org'],
  [{ tool: 'mcp__mail' }, ['mcp__mail__list', {}], ['mcp__mailbox__list', {}]],
])('denying %j stops %j, and not %j', async (subject, meant, other) => {
  const permission = { action: 'deny', ...subject };
  expect(neverMatching([permission])).toEqual([]);
  expect([await decisionOn(meant, permission), await decisionOn(other, permission)]).toEqual(['deny', 'allow']);
});

test.each([
  [{ command: '^git push' }, 'git push *'],
  [{ command: 'terraform .*' }, 'regular expression'],
  [{ command: 'make ship # never' }, 'reason'],
  [{ command: '--force' }, "program's name"],
  [{ path: '!keep.txt' }, 'negated'],
  [{ path: '.*\\.pem$' }, '**/*.pem'],
  [{ path: '$PROJECT/data' }, 'data/customers'],
  [{ path: 'https://example.com/a' }, '--host'],
  [{ path: 'a{1..9}' }, '{a,b}'],
  [{ host: 'localhost:99999' }, 'localhost:3000'],
])('%j is refused with advice, unless it is stored already', (subject, advice) => {
  const permissions = [{ action: 'deny', ...subject }];
  expect(() => refuseNeverMatching(permissions)).toThrow(advice);
  expect(() => refuseNeverMatching(permissions, permissions)).not.toThrow();
});

test.each([
  ['{\n/* ours */\n"permissions": []}', /line 2.*comment/],
  ['{\r\n"permissions": []\r\n# ours\r\n}', /line 3.*comment/],
  ['~~~json\n{}\n~~~', /line 1.*fence/],
  ['{}\n```', /line 2.*fence/],
  ['{\n“note”: "a"}', /line 2.*straight/],
  ['{"note": "a",\n}', /line 2.*one too many/],
  ['{"note": "a"\n"permissions": []}', /line 2.*comma is missing/],
  ['{\n"note": "C:\\data"}', /line 2.*backslash/],
  ['{\n<<<<<<< HEAD\n}', /line 2.*merge conflict/],
  ['{"permissions": [\n', /line 2.*ends too early/],
  ['{"note": "a",\n"note": "b"}', /line 2.*"note"/],
  ['{"permissions": [{"action": "deny", "tool": "a", "resaon": "b"}]}', /permission 1.*"resaon"/],
  ['{"run": {"wirte": []}}', /run.*"wirte"/],
])('a fault in %j is placed and explained', (text, message) => {
  expect(() => parseTeamPolicy(text)).toThrow(message);
});

test.each([
  ['files.startup', 'path.startup'],
  ['path.startup', 'files.startup'],
])('a setting for %s holds for %s too', async (rule) => {
  for (const call of ['echo x >> ~/.zshrc', ['Write', { file_path: '~/.zshrc', content: 'x' }]])
    for (const action of ['allow', 'deny']) expect(await decisionOn(call, { action, rule })).toBe(action);
});
