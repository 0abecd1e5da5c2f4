import fs from 'node:fs';
import { Readable, Writable } from 'node:stream';
import { CHUNK_BYTES } from '../core/io.ts';
import { type Options, type PathLike, toOptions, toPath } from './arguments.ts';

// These are functions, not classes, because graceful-fs and others inherit from them with `apply`.

function setUp(stream: Loose, base: Loose, path: PathLike, given: Options, flags: string): void {
  const options = toOptions(given);
  stream.fd = options.fd?.fd ?? options.fd ?? null;
  if (stream.fd === null)
    Object.assign(stream, { path: toPath(path), flags: options.flags ?? flags, mode: options.mode });
  stream.pos = stream.start = options.start;
  base.call(stream, {
    highWaterMark: CHUNK_BYTES,
    ...options,
    defaultEncoding: options.encoding ?? undefined,
    autoDestroy: options.autoClose ?? true,
  });
}

const shared = {
  _construct(this: Loose, done: Callback): void {
    if (this.fd !== null) return void done();
    fs.open(this.path, this.flags, this.mode, (error: Error | null, fd: number): unknown => {
      if (error) return done(error);
      this.fd = fd;
      done();
      this.emit('open', fd);
      return this.emit('ready');
    });
  },

  _destroy(this: Loose, error: Error | null, done: Callback): void {
    if (this.fd === null) done(error);
    else fs.close(this.fd, (failure: Error | null): unknown => done(error ?? failure));
    this.fd = null;
  },

  close(this: Loose, callback?: Callback): void {
    if (callback) this.closed ? process.nextTick(callback) : this.once('close', callback);
    if (this.writable) this.end();
    else if (!this.writableEnded) this.destroy();
  },
};

export function ReadStream(this: Loose, path: PathLike, options?: Options): Loose {
  const stream = this instanceof ReadStream ? this : Object.create(ReadStream.prototype);
  setUp(stream, Readable, path, options, 'r');
  return Object.assign(stream, { end: options?.end ?? Number.POSITIVE_INFINITY, bytesRead: 0 });
}

export function WriteStream(this: Loose, path: PathLike, options?: Options): Loose {
  const stream = this instanceof WriteStream ? this : Object.create(WriteStream.prototype);
  setUp(stream, Writable, path, options, 'w');
  return Object.assign(stream, { bytesWritten: 0 });
}

Object.assign(Object.setPrototypeOf(ReadStream.prototype, Readable.prototype), shared, {
  _read(this: Loose, wanted: number): void {
    const buffer = Buffer.alloc(Math.max(0, Math.min(wanted, this.end - (this.pos ?? this.bytesRead) + 1)));
    fs.read(this.fd, buffer, 0, buffer.length, this.pos ?? null, (error: Error | null, count: number): unknown => {
      if (error) return this.destroy(error);
      this.bytesRead += count;
      if (this.pos !== undefined) this.pos += count;
      return this.push(count > 0 ? buffer.subarray(0, count) : null);
    });
  },
});

Object.assign(Object.setPrototypeOf(WriteStream.prototype, Writable.prototype), shared, {
  _write(this: Loose, chunk: Buffer, encoding: string, done: Callback): void {
    fs.write(this.fd, chunk, 0, chunk.length, this.pos, (error: Error | null, count: number): unknown => {
      if (error) return done(error);
      this.bytesWritten += count;
      if (this.pos !== undefined) this.pos += count;
      return count < chunk.length ? this._write(chunk.subarray(count), encoding, done) : done();
    });
  },
});
