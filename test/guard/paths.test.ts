import { expect, test } from 'vitest';
import { classifyPath } from '../../guard/classify.ts';
import { isWithin, normalisePath, reachOf } from '../../guard/paths.ts';

const UNIX = { home: '/home/dev', workingDir: '/srv/shop' };
const WINDOWS = { home: 'C:\\Users\\Dev', workingDir: 'D:\\shop' };

test.each([
  ['a/./b//c/', UNIX, '/srv/shop/a/b/c'],
  ['../../../../etc', UNIX, '/etc'],
  ['~/a', UNIX, '/home/dev/a'],
  ['$HOME/a', UNIX, '/home/dev/a'],
  ['~sam/a', UNIX, '/home/sam/a'],
  ['file:///etc/%70asswd', UNIX, '/etc/passwd'],
  ['/proc/self/root/etc', UNIX, '/etc'],
  ['../a', { home: '/home/dev' }, '../a'],
  ['..\\a', WINDOWS, 'D:/a'],
  ['%userprofile%\\.ssh', WINDOWS, 'C:/Users/Dev/.ssh'],
  ['$env:APPDATA\\a', WINDOWS, 'C:/Users/Dev/AppData/Roaming/a'],
  ['\\\\?\\c:\\keys. \\a::$DATA', WINDOWS, 'C:/keys/a'],
  ['/mnt/c/Users', WINDOWS, 'C:/Users'],
  ['file:///C:/a%20b', WINDOWS, 'C:/a b'],
])('normalises %s', (written, place, path) => {
  expect(normalisePath(written, place)).toBe(path);
});

test.each([
  ['/home/dev/.keys/main', 'inside'],
  ['/HOME/dev/.Keys/main/a', 'inside'],
  ['/home/*/.k*/[lm]ai?/a', 'inside'],
  ['/home/**/identity.json', 'inside'],
  ['/home/dev/.keys', 'parent'],
  ['/', 'above'],
  ['/home/dev/*/main', 'apart'],
  ['/home/dev/.keys/mainly', 'apart'],
])('%s is %s', (path, reach) => {
  expect(reachOf(path, ['/home/dev/.keys/main'])).toBe(reach);
});

test('composed and decomposed accents name one folder', () => {
  expect(isWithin('/home/zoe\u0308/a', '/home/zo\u00eb')).toBe(true);
  expect(isWithin('/home/zoey', '/home/zoe')).toBe(false);
});

test.each([
  [
    { credential: true },
    ['/home/a/.ssh/work', 'C:/Users/A/.aws/credentials', '/etc/shadow'],
    ['/home/a/.ssh/work.pub', '/a/.env'],
  ],
  [{ sensitive: true }, ['/a/.env.local', '/a/tls.key', '/home/a/.netrc'], ['/a/.env.example', '/a/secrets.ts']],
  [{ area: 'system' }, ['/etc/hosts', 'C:/Windows/a'], ['/var/tmp/a', '/etcetera', '/home/a']],
  [{ startup: true }, ['/home/a/.zshrc', '/a/.git/hooks/pre-push', '/a/.cursor/hooks.json'], ['/a/profile.ts']],
  [{ disk: true }, ['/dev/nvme0n1p2', '/dev/rdisk4'], ['/dev/null', '/dev/stdout', '/dev/shm/a']],
])('%j', (kind, yes, no) => {
  for (const path of yes) expect(classifyPath(path), path).toMatchObject(kind);
  for (const path of no) expect(classifyPath(path), path).not.toMatchObject(kind);
});
