const streams: Loose = require('web-streams-polyfill');

/** How `stream.isReadable` and its kin, which `fetch` relies on, ask a web stream for its state. */
const STATES = {
  readable: (stream: Loose): boolean => stream._state === 'readable',
  errored: (stream: Loose): boolean => stream._state === 'errored',
  disturbed: (stream: Loose): boolean => stream._disturbed,
};
for (const [name, test] of Object.entries(STATES)) {
  Object.defineProperty(streams.ReadableStream.prototype, Symbol.for(`nodejs.stream.${name}`), {
    get(): boolean {
      return test(this);
    },
  });
}

/** `stream.finished` waits on this. The library has no event for a stream's end, so its state is watched. */
const CLOSED = Symbol.for('nodejs.webstream.isClosedPromise');
for (const { prototype } of [streams.ReadableStream, streams.WritableStream]) {
  Object.defineProperty(prototype, CLOSED, {
    get(): object {
      const promise = new Promise((resolve: Callback, reject: Callback): void => {
        let state: string;
        const set = (next: string): void => {
          state = next;
          if (state === 'closed') resolve();
          if (state === 'errored') queueMicrotask((): unknown => reject(this._storedError));
        };
        set(this._state);
        Object.defineProperty(this, '_state', { get: (): string => state, set });
      });
      return Object.defineProperty(this, CLOSED, { value: { promise } })[CLOSED];
    },
  });
}

class TextEncoderStream extends streams.TransformStream {
  readonly encoding = 'utf-8';

  constructor() {
    super({ transform: (text: string, out: Loose): void => out.enqueue(new TextEncoder().encode(text)) });
  }
}

class TextDecoderStream extends streams.TransformStream {
  constructor(label?: string, options?: TextDecoderOptions) {
    const decoder = new TextDecoder(label, options);
    const pass = (text: string, out: Loose): unknown => text && out.enqueue(text);
    super({
      transform: (bytes: Uint8Array, out: Loose): unknown => pass(decoder.decode(bytes, { stream: true }), out),
      flush: (out: Loose): unknown => pass(decoder.decode(), out),
    });
  }
}

export default { ...streams, TextEncoderStream, TextDecoderStream };
