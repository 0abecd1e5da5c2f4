import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CookieJar } from '../../src/preview/cookies.ts';
import { inserting } from '../../src/preview/origin/insert.ts';
import { fuzzSettings } from '../support/fuzz.ts';

test.each([
  '<!DOCTYPE html>@<html>',
  '\ufeff \n<!-- <!doctype a> é --><?xml?><!doctype html>@text',
  '@<h1>no doctype</h1><!doctype html>',
  '@',
])('our script goes at the @, however the bytes arrive: %$', async (expected) => {
  const bytes = Buffer.from(expected.replace('@', ''));
  const holds = fc.asyncProperty(fc.array(fc.nat(bytes.length)), async (cuts) => {
    const ends = [...cuts.sort((a, b) => a - b), bytes.length];
    const pieces = ends.map((end, at) => bytes.subarray(ends[at - 1] ?? 0, end));
    const whole = new Response(ReadableStream.from(pieces).pipeThrough(inserting(Buffer.from('@'))));
    expect(Buffer.from(await whole.arrayBuffer()).toString()).toBe(expected);
  });
  await fc.assert(holds, fuzzSettings(200));
});

// RFC 6265, sections 5.1.4, 5.3 and 5.4.
test.each([
  [['a=1'], '/docs/x', 'a=1'],
  [['a=1'], '/', ''],
  [['a=1; Path=/doc'], '/docs', ''],
  [['a=1; Path=/', 'a=2'], '/docs/', 'a=2; a=1'],
  [['a=1', 'b=2', 'a=3'], '/docs', 'a=3; b=2'],
  [['a=1', 'a=; Expires=Thu, 01 Jan 1970 00:00:00 GMT'], '/docs', ''],
  [['a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT'], '/docs', 'a=1'],
  [['a=1; Max-Age=never; Expires=never'], '/docs', 'a=1'],
  [[' a = %20=b '], '/docs', 'a=%20=b'],
  [['a=1\r\nHost: other', `b=${'x'.repeat(5000)}`, '', ';', '='], '/docs', ''],
])('cookies from /docs/page go where they should: %$', (texts, path, expected) => {
  const jar = new CookieJar();
  for (const text of texts) jar.set(text, '/docs/page', 'server');
  expect(jar.get(path, 'server')).toBe(expected);
});
