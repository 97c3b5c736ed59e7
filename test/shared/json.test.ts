import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonical, parseJson, without } from '../../shared/json.ts';
import { printable, shellWord, withCommas } from '../../shared/text.ts';
import { isoToMs } from '../../shared/time.ts';
import { jcs } from '../support/keystore.ts';

test('canonical JSON agrees with an independent encoder, and parses back', () => {
  fc.assert(
    fc.property(fc.json({ stringUnit: 'binary' }), (text) => {
      const value = JSON.parse(text);
      expect(canonical(value)).toBe(jcs(value));
      expect(canonical(JSON.parse(canonical(value)))).toBe(canonical(value));
    }),
  );
});

test('members sort by UTF-16 code unit, not as numbers or code points', () => {
  expect(canonical({ 9: 0, 10: 0, '～': 0, '😀': 0, a: 0, B: 0 })).toBe('{"10":0,"9":0,"B":0,"a":0,"😀":0,"～":0}');
});

test('a member named __proto__ survives a copy', () => {
  expect(canonical(without(JSON.parse('{"__proto__":{"x":1},"a":1}'), 'a'))).toBe('{"__proto__":{"x":1}}');
});

test('a parse error gives the line and never the text', () => {
  expect(() => parseJson('{\n"a": 1\n"hunter2": 2}', 'It')).toThrow(/^It is not valid JSON near line 3\./);
  expect(() => parseJson('hunter2', 'It')).not.toThrow(/hunter2/);
});

test('64 levels of nesting pass and 65 do not', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  expect(parseJson(nested(64), 'It')).toBeInstanceOf(Array);
  for (const depth of [65, 200_000]) expect(() => parseJson(nested(depth), 'It')).toThrow(/64 levels/);
});

test("strangers' text cannot drive a terminal or a shell", () => {
  expect(printable('a\x1b[2J\n\u009b\u202eé')).toBe('a\\u001b[2J\\u000a\\u009b\\u202eé');
  expect(shellWord("/home/o'x/$(y)")).toBe("'/home/o'\\''x/$(y)'");
});

test('a time with no zone is UTC, and prose is not a time', () => {
  expect(isoToMs('1970-01-01T00:01')).toBe(60_000);
  expect(isoToMs('1970-01-01T01:00:00+01:00')).toBe(0);
  expect(['May 1', '1', '2026-13-01', 5].map(isoToMs)).toEqual([undefined, undefined, undefined, undefined]);
});

test('a count has the commas that Intl gives it', () => {
  fc.assert(fc.property(fc.maxSafeInteger(), (count) => withCommas(count) === count.toLocaleString('en-US')));
});
