import { crc32, deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { PNG } from 'pngjs';
import { expect, test } from 'vitest';
import { CodedError } from '../../shared/errors.ts';
import { carryRecord, readCarrier } from '../../shared/formats/city/carrier.ts';
import { DEFAULT_KEY, stamp } from '../../shared/formats/city/key.ts';
import { renderSigil } from '../../shared/formats/city/sigil.ts';

const key = stamp({ ...DEFAULT_KEY, name: '星 κ' });
const blank = PNG.sync.write(new PNG({ width: 1, height: 1 }));

function withChunks(...chunks) {
  const framed = chunks.map(([type, ...parts]) => {
    const body = Buffer.concat([type, ...parts].map((part) => Buffer.from(part)));
    const frame = Buffer.concat([Buffer.alloc(4), body, Buffer.alloc(4)]);
    frame.writeUInt32BE(body.length - 4);
    frame.writeUInt32BE(crc32(body), frame.length - 4);
    return frame;
  });
  return Buffer.concat([blank.subarray(0, -12), ...framed, blank.subarray(-12)]);
}

const text = (value) => ['tEXt', 'cityKey\0', Buffer.from(JSON.stringify(value)).toString('base64')];
const compressed = (bytes) => ['iTXt', 'citykey\0\x01\0en\0\0', bytes];

function codeOf(png) {
  try {
    readCarrier(png);
    return 'read';
  } catch (error) {
    if (error instanceof CodedError) return error.code;
    throw error;
  }
}

test('a sealed sigil is a PNG to another decoder, and sealing again replaces the record', () => {
  const sealed = carryRecord(carryRecord(renderSigil(key, 128), { n: 1 }), { n: 2 });
  expect(PNG.sync.read(Buffer.from(sealed))).toMatchObject({ width: 128, height: 128 });
  expect(readCarrier(sealed)).toEqual({ key, record: { n: 2 } });
});

test('the same key gives the same picture, and another key another', () => {
  const pixels = (of) => PNG.sync.read(Buffer.from(renderSigil(stamp(of), 128))).data;
  expect(pixels(key).equals(pixels(key))).toBe(true);
  expect(pixels(key).equals(pixels({ ...key, name: 'other' }))).toBe(false);
});

test('any palette, lit list or walks can be drawn', () => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.array(fc.jsonValue()), (odd, walks) => {
      const strange = stamp({ ...DEFAULT_KEY, palette: { cool: odd, warm: '#000' }, lit: odd, walks });
      expect(readCarrier(renderSigil(strange, 128)).key.kappa).toBe(strange.kappa);
    }),
    { numRuns: 10 },
  );
});

test('an iTXt key is read, compressed or not', () => {
  const json = JSON.stringify(key);
  expect(readCarrier(withChunks(['iTXt', 'citykey\0\0\0\0\0', json])).key).toEqual(key);
  expect(readCarrier(withChunks(compressed(deflateSync(json)))).key).toEqual(key);
});

test.each([
  ['a decompression bomb', 'too_large', () => withChunks(compressed(deflateSync(Buffer.alloc(64 << 20, 32))))],
  ['a chunk that does not inflate', 'bad_png', () => withChunks(compressed('nonsense'))],
  ['two keys', 'bad_png', () => withChunks(text(key), text({ ...key, name: 'other' }))],
  ['two keys in two forms', 'bad_png', () => withChunks(text(key), compressed(deflateSync('{}')))],
  ['a key that is not base64', 'bad_png', () => withChunks(['tEXt', 'cityKey\0', '{}'])],
  ['a key that is not JSON', 'bad_json', () => withChunks(['tEXt', 'cityKey\0', 'AAAA'])],
])('%s is refused with %s', (_, code, make) => expect(codeOf(make())).toBe(code));

test('any cut or changed byte is a coded error', () => {
  const png = withChunks(text(key));
  for (let at = 0; at < png.length; at++) {
    expect(codeOf(png.subarray(0, at))).toBe('bad_png');
    expect(codeOf(png.with(at, png[at] ^ 0x40))).toBe('bad_png');
  }
});

test('no content of a well-framed text chunk crashes the reader', () => {
  const labels = fc.constantFrom(['iTXt', 'citykey\0'], ['iTXt', 'citykey\0\x01\0\0\0x\x9c'], ['tEXt', 'cityKeySig\0']);
  fc.assert(
    fc.property(labels, fc.uint8Array(), (label, bytes) => {
      expect(['read', 'bad_png', 'bad_json']).toContain(codeOf(withChunks([...label, bytes])));
    }),
    { numRuns: 500 },
  );
});
