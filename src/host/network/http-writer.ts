import { concatBytes, fromByteString, textToByteString } from '../../base/bytes.ts';
import type { HeaderPair } from '../../platform/types.ts';
import type { Wire } from './host-socket.ts';

const HOP_BY_HOP = ['connection', 'keep-alive', 'proxy-connection', 'te', 'trailer', 'transfer-encoding', 'upgrade'];
const LINE_END = fromByteString('\r\n');

/** A copy without the headers that concern only one connection, and without `others`. */
export function endToEnd(headers: Headers, ...others: string[]): Headers {
  const named = headers.get('connection')?.toLowerCase().split(',') ?? [];
  const dropped = [...HOP_BY_HOP, ...others, ...named.map((name) => name.trim())];
  return new Headers([...headers].filter(([name]) => !dropped.includes(name)));
}

/** Headers forgets the case of names, and scripts that read them expect the usual one. */
export const spelled = (headers: Iterable<HeaderPair>): HeaderPair[] =>
  [...headers].map(([name, value]) => [
    name.replace(/^et(?=ag$)|^www\b|\b[a-z]/g, (part) => part.toUpperCase()),
    value,
  ]);

/** Some runtimes give headers as bytes and others as text, which must not be cut down to bytes such as CR. */
const asBytes = (line: string): string => (/[\u0100-\uffff]/.test(line) ? textToByteString(line) : line);

/** `then` says what becomes of the connection after this message. */
export function encodeHead(
  startLine: string,
  headers: readonly HeaderPair[],
  then: 'close' | 'keep-alive' | 'Upgrade' = 'close',
): Uint8Array {
  const lines = headers.map(([name, value]) => `${name}: ${value}`);
  return fromByteString([startLine, ...lines, `Connection: ${then}`, '', ''].map(asBytes).join('\r\n'));
}

const asChunk = (bytes: Uint8Array): Uint8Array =>
  concatBytes([fromByteString(bytes.length.toString(16)), LINE_END, bytes, LINE_END]);

/** Sends a body as fast as the sandbox takes it. `signal` cancels the stream. */
export async function writeBody(
  socket: Pick<Wire, 'write'>,
  body: ReadableStream<Uint8Array>,
  chunked: boolean,
  signal: AbortSignal,
): Promise<void> {
  // Node's pipeTo leaves the stream open if a write fails after the signal.
  const reader = body.getReader();
  const cancel = (): void => void reader.cancel().catch(() => {});
  signal.addEventListener('abort', cancel);
  try {
    for (;;) {
      signal.throwIfAborted();
      const { done, value } = await reader.read();
      signal.throwIfAborted();
      if (done) return await socket.write(fromByteString(chunked ? '0\r\n\r\n' : ''), true);
      if (!(value instanceof Uint8Array)) throw new TypeError('a body must be a stream of Uint8Arrays');
      if (value.length > 0) await socket.write(chunked ? asChunk(value) : value);
    }
  } finally {
    cancel();
  }
}
