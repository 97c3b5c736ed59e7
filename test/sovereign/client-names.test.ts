import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { CLIENTS, MANUAL_CLIENTS } from '../../shared/clients/index.ts';

const SOURCE = ['bake', 'bin', 'guard', 'mage', 'page', 'scripts', 'shared', 'sovereign', 'swordsman'];

/** Each client's name, title and command, and the maker's word that a name such as `claude-code` starts with. */
const NAMES = [...CLIENTS, ...MANUAL_CLIENTS].flatMap(({ name, title, program }) =>
  [name, name.split('-')[0], title, program ?? name].map((word) => word.toLowerCase()),
);

/** `cursor` is also an ordinary word, so it counts only as a quoted name, a flag's value, a folder or a variable. */
const CURSOR = /['"`]cursor['"`]|--client cursor|\.cursor\/|cursor-agent|\bCURSOR_/;

/** The client's title counts too, except in the PowerShell parser, which has a type of that name. */
const namesCursor = (file, line) => CURSOR.test(line) || (/\bCursor\b/.test(line) && !file.includes('/powershell/'));

/** In the guard's lists of cloud programs, `copilot` is AWS's tool. */
const withoutAwsCopilot = (file, line) =>
  file.startsWith('guard/') && /\b(aws|amplify|eb)\b/.test(line) ? line.replace(/\bcopilot\b/, '') : line;

function namesAClient(file, line) {
  const text = withoutAwsCopilot(file, line).toLowerCase();
  return namesCursor(file, line) || NAMES.some((name) => name !== 'cursor' && text.includes(name));
}

test("no client's name appears in the source outside shared/clients/", () => {
  const files = SOURCE.flatMap((folder) =>
    fs.readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name).replaceAll(path.sep, '/')),
  ).filter((file) => /\.(ts|mjs|html)$/.test(file) && !file.startsWith('shared/clients/'));
  const found = files.flatMap((file) =>
    [file, ...fs.readFileSync(file, 'utf8').split('\n')].flatMap((line, number) =>
      namesAClient(file, line) ? `${file}:${number}: ${line.trim()}` : [],
    ),
  );
  expect(found).toEqual([]);
});
