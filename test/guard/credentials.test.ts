// Tools keep their credentials in other places on Windows and macOS. Reading one gets the decision that it gets on Linux.
import { expect, test } from 'vitest';
import { judge, rulesIn } from './support.ts';

const placeAt = (home) => ({ home, workingDir: `${home}/shop`, privateFolders: [] });
const [WINDOWS, MAC] = [placeAt('C:\\Users\\Dev'), placeAt('/Users/dev')];
const reading = (file_path, place) => judge(['Read', { file_path }], {}, place);

test.each([
  [WINDOWS, 'C:\\Users\\Dev\\.npmrc'],
  [placeAt('D:\\Profiles\\Dev'), '~\\.npmrc'],
  [undefined, '/mnt/c/Users/Dev/.npmrc'],
  [WINDOWS, '%APPDATA%\\GitHub CLI\\hosts.yml'],
  [WINDOWS, '%APPDATA%\\gcloud\\application_default_credentials.json'],
  [WINDOWS, 'c:/users/dev/appdata/roaming/gcloud/access_tokens.db'],
  [WINDOWS, '%APPDATA%\\rclone\\rclone.conf'],
  [WINDOWS, '%APPDATA%\\sops\\age\\keys.txt'],
  [WINDOWS, '%APPDATA%\\postgresql\\pgpass.conf'],
  [WINDOWS, '%APPDATA%\\doctl\\config.yaml'],
  [WINDOWS, '%APPDATA%\\gnupg\\private-keys-v1.d\\a'],
  [WINDOWS, '%APPDATA%\\terraform.d\\credentials.tfrc.json'],
  [WINDOWS, '%APPDATA%\\MySQL\\.mylogin.cnf'],
  [WINDOWS, '%LOCALAPPDATA%\\Microsoft\\Credentials\\A1'],
  [MAC, '~/.npmrc'],
  [MAC, '~/Library/Application Support/sops/age/keys.txt'],
  [MAC, '~/Library/Application Support/doctl/config.yaml'],
])('from %j, %s is a credential', async (place, file) => {
  const onLinux = rulesIn(await reading('~/.config/gh/hosts.yml'));
  expect(onLinux).not.toEqual([]);
  expect(rulesIn(await reading(file, place))).toEqual(onLinux);
});

test.each([
  ['PowerShell', 'Get-Content "$env:APPDATA\\GitHub CLI\\hosts.yml"'],
  ['Bash', 'cat "$APPDATA/GitHub CLI/hosts.yml"'],
  ['Bash', 'cat "$USERPROFILE/.npmrc"'],
  ['Bash', 'cat /c/Users/Dev/AppData/Roaming/sops/age/keys.txt'],
])('on Windows, %s is stopped at %s', async (tool, command) => {
  expect((await judge([tool, { command }], {}, WINDOWS)).decision).not.toBe('allow');
});

test.each([
  [WINDOWS, '.npmrc'],
  [WINDOWS, '%APPDATA%\\GitHub CLI\\config.yml'],
  [WINDOWS, '%APPDATA%\\postgresql\\root.crt'],
  [MAC, '~/Library/Application Support/Slack/logs/a.log'],
])('from %j, %s is not', async (place, file) => {
  expect((await reading(file, place)).decision).toBe('allow');
});
