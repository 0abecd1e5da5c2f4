const Stream: Loose = require('readable-stream/lib/stream.js');
const { Readable, Writable } = Stream;

// The library leaves out the bridges to web streams.
Readable.fromWeb = (source: ReadableStream, options?: object): unknown =>
  Readable.from(source, { objectMode: false, ...options });
Readable.toWeb = (source: AsyncIterable<unknown>): unknown => (ReadableStream as Loose).from(source);
Writable.fromWeb = (sink: WritableStream, options?: object): unknown => {
  const writer = sink.getWriter();
  const settle = (step: Promise<void>, done: Callback): unknown => step.then((): unknown => done(), done);
  return new Writable({
    ...options,
    write: (chunk: unknown, _: string, done: Callback): unknown => settle(writer.write(chunk), done),
    final: (done: Callback): unknown => settle(writer.close(), done),
  });
};
Writable.toWeb = (sink: Loose): unknown => {
  const step = (start: (done: Callback) => void): Promise<void> =>
    new Promise((resolve: Callback, reject: Callback): void =>
      start((error?: Error): unknown => (error ? reject(error) : resolve())),
    );
  return new WritableStream({
    write: (chunk: unknown): Promise<void> => step((done: Callback): void => sink.write(chunk, done)),
    close: (): Promise<void> => step((done: Callback): void => sink.end(done)),
    abort: (reason: unknown): void => sink.destroy(reason),
  });
};

export default Stream;
