import { Transform } from 'node:stream';
import * as constants from 'unenv/node/internal/zlib/constants';
import { nodeError, requireFunction, unsupported } from '../core/errors.ts';
import { callBackLater } from '../core/loop.ts';
import { toBuffer, toBytes } from '../web/encoding.ts';

// zlib's own interface, which the library keeps.
const ZStream: Loose = require('pako/lib/zlib/zstream.js');
const deflate: Loose = require('pako/lib/zlib/deflate.js');
const inflate: Loose = require('pako/lib/zlib/inflate.js');

const { Z_NO_FLUSH, Z_FULL_FLUSH, Z_FINISH, Z_OK, Z_STREAM_END, Z_NEED_DICT, Z_BUF_ERROR } = constants;
const Z_DEFLATED = 8;

/** Node's name for each coder, and how zlib is told its format through the window's size. */
const CODERS: Readonly<Record<string, (bits: number) => number>> = {
  Gzip: (bits: number): number => bits + 16,
  Gunzip: (bits: number): number => bits + 16,
  Deflate: (bits: number): number => bits,
  Inflate: (bits: number): number => bits,
  DeflateRaw: (bits: number): number => -bits,
  InflateRaw: (bits: number): number => -bits,
  Unzip: (bits: number): number => bits + 32,
};
const ERROR_NAMES: Readonly<Record<number, string>> = {
  2: 'Z_NEED_DICT',
  [-2]: 'Z_STREAM_ERROR',
  [-3]: 'Z_DATA_ERROR',
  [-5]: 'Z_BUF_ERROR',
};
const GZIP_MAGIC = 0x1f;
const CHUNK_BYTES = 16384;
const NOTHING = new Uint8Array();

function zlibError(errno: number, message: string): Error {
  return Object.assign(nodeError(ERROR_NAMES[errno], message), { errno });
}

class Coder {
  readonly #stream = new ZStream();
  readonly #packs: boolean;
  readonly #dictionary: Uint8Array | undefined;
  /** A gzip file may hold several members. */
  #isGzip: boolean | undefined;
  #status: number = Z_OK;

  constructor(
    name: string,
    options: Loose,
    readonly emit: (chunk: Buffer) => unknown,
  ) {
    const { level = -1, windowBits, memLevel = 8, strategy = 0, dictionary, info } = options ?? {};
    if (info) throw unsupported("zlib's option info");
    const bits = CODERS[name](windowBits || 15);
    this.#packs = /^(Gzip|Deflate)/.test(name);
    this.#isGzip = name === 'Unzip' ? undefined : name === 'Gunzip';
    this.#dictionary = dictionary && toBytes(dictionary, undefined, 'options.dictionary');
    const status = this.#packs
      ? deflate.deflateInit2(this.#stream, level, Z_DEFLATED, bits, memLevel, strategy)
      : inflate.inflateInit2(this.#stream, bits);
    if (status !== Z_OK) throw nodeError('ERR_OUT_OF_RANGE', 'An option of zlib is out of range', RangeError);
    if (this.#dictionary && this.#packs) deflate.deflateSetDictionary(this.#stream, this.#dictionary);
    else if (this.#dictionary && bits < 0) inflate.inflateSetDictionary(this.#stream, this.#dictionary);
  }

  push(bytes: Uint8Array, flush: number): void {
    const stream = Object.assign(this.#stream, { input: bytes, next_in: 0, avail_in: bytes.length });
    if (bytes.length > 0) this.#isGzip ??= bytes[0] === GZIP_MAGIC;
    do {
      if (this.#status === Z_STREAM_END) {
        if (!this.#isGzip || !bytes[stream.next_in]) return;
        inflate.inflateReset(stream);
      }
      Object.assign(stream, { output: new Uint8Array(CHUNK_BYTES), next_out: 0, avail_out: CHUNK_BYTES });
      this.#status = this.#packs ? deflate.deflate(stream, flush) : this.#inflate();
      if (stream.next_out > 0) this.emit(toBuffer(stream.output.subarray(0, stream.next_out)));
      if (this.#status !== Z_BUF_ERROR && this.#status in ERROR_NAMES)
        throw zlibError(this.#status, stream.msg || (this.#dictionary ? 'Bad dictionary' : 'Missing dictionary'));
    } while (stream.avail_out === 0 || this.#status === Z_STREAM_END);
    if (flush === Z_FINISH) throw zlibError(Z_BUF_ERROR, 'unexpected end of file');
  }

  #inflate(): number {
    const stream = this.#stream;
    const status = inflate.inflate(stream, Z_NO_FLUSH);
    const retry = status === Z_NEED_DICT && this.#dictionary && !inflate.inflateSetDictionary(stream, this.#dictionary);
    return retry ? inflate.inflate(stream, Z_NO_FLUSH) : status;
  }
}

function streamClass(name: string): Loose {
  return class extends Transform {
    bytesWritten = 0;
    readonly #coder: Coder;
    readonly #options: Loose;
    /** Each empty chunk that stands for a call of `flush`, with its kind. */
    readonly #flushes = new WeakMap<Buffer, number>();

    constructor(options?: object) {
      super();
      this.#options = options ?? {};
      this.#coder = new Coder(name, options, (chunk: Buffer): boolean => this.push(chunk));
    }

    override _transform(chunk: Buffer, _: string, done: Callback): void {
      this.bytesWritten += chunk.length;
      done(this.#failureOf(chunk, this.#flushes.get(chunk) ?? this.#options.flush ?? Z_NO_FLUSH));
    }

    override _flush(done: Callback): void {
      done(this.#failureOf(NOTHING, this.#options.finishFlush ?? Z_FINISH));
    }

    flush(kind?: Loose, callback: Loose = kind): void {
      const marker = Buffer.alloc(0);
      this.#flushes.set(marker, typeof kind === 'number' ? kind : Z_FULL_FLUSH);
      this.write(marker, typeof callback === 'function' ? callback : undefined);
    }

    close(callback?: Callback): void {
      if (callback) this.once('close', callback);
      this.destroy();
    }

    #failureOf(bytes: Uint8Array, flush: number): unknown {
      try {
        return this.#coder.push(bytes, flush);
      } catch (error) {
        return error;
      }
    }
  };
}

const zlib: Loose = { ...constants, constants: { ...constants } };
for (const name of Object.keys(CODERS)) {
  const verb = name[0].toLowerCase() + name.slice(1);
  const convert = (data: unknown, options?: Loose): Buffer => {
    const chunks: Buffer[] = [];
    const most = options?.maxOutputLength ?? Infinity;
    let size = 0;
    new Coder(name, options, (chunk: Buffer): void => {
      size += chunk.length;
      if (size > most)
        throw nodeError('ERR_BUFFER_TOO_LARGE', `Cannot create a Buffer larger than ${most} bytes`, RangeError);
      chunks.push(chunk);
    }).push(toBytes(data, undefined, 'buffer'), options?.finishFlush ?? Z_FINISH);
    return Buffer.concat(chunks);
  };
  zlib[name] = streamClass(name);
  zlib[`create${name}`] = (options?: object): unknown => new zlib[name](options);
  zlib[`${verb}Sync`] = convert;
  zlib[verb] = (data: unknown, ...rest: Loose[]): void =>
    callBackLater(requireFunction(rest.pop()), (): Buffer => convert(data, rest[0]));
}

export default zlib;
