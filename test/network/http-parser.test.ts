import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HttpParser } from '../../src/base/http-parser.ts';
import { fuzzSettings } from '../support/fuzz.ts';

/** The bodies and trailers of the messages in `text`, fed in pieces of `step` bytes, and then any error's code. */
function parse(text: string, step: number, kind: 'REQUEST' | 'RESPONSE' = 'REQUEST') {
  const seen = [];
  let body = '';
  const listener = {
    head: () => {
      body = '';
    },
    body: (piece) => (body += piece.toString('latin1')),
    end: (trailers) => seen.push([body, ...trailers]),
  };
  const parser = new HttpParser(kind, listener, 1000);
  for (let at = 0; at < text.length; at += step) {
    const outcome = parser.feed(Buffer.from(text.slice(at, at + step), 'latin1'));
    if (outcome instanceof Error) return [...seen, outcome.code];
  }
  parser.finish();
  return seen;
}

const CHUNKED = 'POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n';

test('messages are the same however they are framed and cut', () => {
  const piece = fc.string({ unit: fc.constantFrom(...'a0 \r\n\xff'), minLength: 1, maxLength: 40 });
  const message = fc.record({ pieces: fc.array(piece), chunked: fc.boolean() });
  const property = fc.property(
    fc.array(message, { maxLength: 4 }),
    fc.integer({ min: 1, max: 99 }),
    (messages, step) => {
      const text = messages.map(({ pieces, chunked }) =>
        chunked
          ? `${CHUNKED}${pieces.map((one) => `${one.length.toString(16)};x\r\n${one}\r\n`).join('')}0\r\nSum: 1\r\n\r\n`
          : `PUT / HTTP/1.1\r\nContent-Length: ${pieces.join('').length}\r\n\r\n${pieces.join('')}`,
      );
      expect(parse(text.join(''), step)).toEqual(
        messages.map(({ pieces, chunked }) => [pieces.join(''), ...(chunked ? ['Sum', '1'] : [])]),
      );
    },
  );
  fc.assert(property, fuzzSettings(300));
});

test('a response with no length ends with the connection, and an interim one has no body', () => {
  expect(parse('HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n\r\nall', 5, 'RESPONSE')).toEqual([[''], ['all']]);
});

test.each([
  [`${CHUNKED}-1\r\nx`, 'HPE_INVALID_CHUNK_SIZE'],
  [`${CHUNKED}oops\r\n\r\n`, 'HPE_INVALID_CHUNK_SIZE'],
  [`${CHUNKED}1\r\nxy\r\n`, 'HPE_STRICT'],
  [`${CHUNKED}${'0'.repeat(1001)}`, 'HPE_HEADER_OVERFLOW'],
  ['PUT / HTTP/1.1\r\nContent-Length: -1\r\n\r\nx', 'HPE_INVALID_CONTENT_LENGTH'],
  ['PUT / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nx', 'HPE_UNEXPECTED_CONTENT_LENGTH'],
  ['PUT / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n', 'HPE_INVALID_TRANSFER_ENCODING'],
  ['GET / HTTP/1.1\r\nA: 1\r\n 2\r\n\r\n', 'HPE_INVALID_HEADER_TOKEN'],
])('refuses %j', (text, code) => {
  for (const step of [1, 2000]) expect(parse(text, step)).toEqual([code]);
});
