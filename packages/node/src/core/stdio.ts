import { Writable } from 'node:stream';
import { isatty } from 'node:tty';
import { callError } from './errors.ts';
import { writeAll } from './io.ts';

const terminal = (): typeof import('./terminal.ts') => require('./terminal.ts');

export function openInput(): object {
  return Object.assign(
    isatty(0) ? new (terminal().ReadStream)(0) : new (require('../net/socket.ts').Socket)({ fd: 0, writable: false }),
    { fd: 0 },
  );
}

/** Writes block, so nothing is lost at `process.exit`. The stream outlives `end` and `destroy`, as Node's does. */
export function openOutput(fd: number): object {
  const stream: Loose = isatty(fd) ? new (terminal().WriteStream)(fd) : new Writable();
  return Object.assign(stream, {
    fd,
    _isStdio: true,
    _writev: null,
    _write(chunk: Uint8Array | string, encoding: BufferEncoding, done: Callback): void {
      const result = writeAll(fd, typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk);
      done(result < 0 ? callError(result, 'write') : null);
    },
    _final: (done: Callback): unknown => done(),
    _destroy(error: Error | null, done: Callback): void {
      done(error);
      stream._undestroy();
    },
  });
}
