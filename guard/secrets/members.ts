// Masks a JSON value. This needs its own code, because in JSON a secret and its name are separate strings.
import { isObject, type JsonObject } from '../../shared/json.ts';
import { MASK } from '../../shared/secrets.ts';
import type { Mask } from './mask.ts';
import { gradeOf, isSecretValue } from './names.ts';
import { secretArguments, secretsAfterFlags } from './programs.ts';

/** In `{name: "DB_PASSWORD", value: X}` and a browser's `{element: "Password field", text: X}`, a sibling names X. */
function nameOf(key: string, object: JsonObject): string {
  if (!/^(value|text|default)$/i.test(key)) return key;
  const labels = ['name', 'Name', 'key', 'Key', 'element', 'selector', 'label', 'field'].map((label) => object[label]);
  const names = labels.filter((label): label is string => typeof label === 'string' && label.length <= 100);
  return names.map((label) => /password|passphrase/i.exec(label)?.[0] ?? label).find(gradeOf) ?? key;
}

function maskText(text: string, name: string, mask: Mask): string {
  const safe = mask(text);
  const grade = /^(set-)?cookie$/i.test(name) ? 'password' : gradeOf(name);
  // Keep an existing mask, because one that was made from a known value says more than a plain one.
  if (!grade || /^\[secret[^\]]*\]$/.test(safe) || !isSecretValue(name, grade, text)) return safe;
  return MASK;
}

function maskList(items: unknown[], name: string, mask: Mask): unknown[] {
  const isCommand = items.length <= 200 && items.every((item) => typeof item === 'string');
  const secrets = isCommand ? [...secretArguments(items), ...secretsAfterFlags(items)] : [];
  return items.map((item) => {
    const secret = secrets.find((value) => String(item).endsWith(value));
    return secret ? mask(String(item).slice(0, -secret.length)) + MASK : maskMembers(item, mask, name);
  });
}

/** Returns a copy of a JSON value with its secrets masked. `name` is the name of the nearest enclosing member. */
export function maskMembers(value: unknown, mask: Mask, name = ''): unknown {
  if (typeof value === 'string') return maskText(value, name, mask);
  if (typeof value === 'number') return value >= 1000 && /^(password|passcode|pin)$/i.test(name) ? MASK : value;
  if (Array.isArray(value)) return maskList(value, name, mask);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [mask(key), maskMembers(member, mask, nameOf(key, value))]),
  );
}
