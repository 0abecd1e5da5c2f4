import { toBytes } from './encoding.ts';

export class Blob {
  readonly #bytes: Uint8Array<ArrayBuffer>;
  readonly #type: string;

  constructor(parts: Iterable<unknown> = [], { type = '' }: BlobPropertyBag = {}) {
    const bytesOf = (part: unknown): Uint8Array =>
      part instanceof Blob
        ? part.#bytes
        : toBytes(ArrayBuffer.isView(part) || part instanceof ArrayBuffer ? part : `${part}`);
    this.#bytes = new Uint8Array(Buffer.concat([...parts].map(bytesOf)));
    this.#type = type.toLowerCase();
  }

  get size(): number {
    return this.#bytes.length;
  }

  get type(): string {
    return this.#type;
  }

  get [Symbol.toStringTag](): string {
    return this instanceof File ? 'File' : 'Blob';
  }

  slice(start?: number, end?: number, type?: string): Blob {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  stream(): ReadableStream {
    return (ReadableStream as Loose).from(this.size > 0 ? [this.#bytes.slice()] : []);
  }

  async bytes(): Promise<Uint8Array> {
    return this.#bytes.slice();
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return this.#bytes.slice().buffer;
  }

  async text(): Promise<string> {
    return native.decodeUtf8(this.#bytes);
  }
}

export class File extends Blob {
  readonly lastModified: number;

  constructor(
    parts: Iterable<unknown>,
    readonly name: string,
    options: FilePropertyBag = {},
  ) {
    super(parts, options);
    this.lastModified = options.lastModified ?? Date.now();
  }
}
