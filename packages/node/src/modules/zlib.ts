import { Transform } from 'node:stream';
import { Decompress, Deflate, Gunzip, Gzip, Inflate, Unzlib, Zlib } from 'fflate/browser';
import * as constants from 'unenv/node/internal/zlib/constants';
import { nodeError, requireFunction } from '../core/errors.ts';
import { callBackLater } from '../core/loop.ts';
import { toBuffer, toBytes } from '../web/encoding.ts';

/** Node's name for each of the library's coders. */
const CODERS: Readonly<Record<string, Loose>> = {
  Gzip,
  Gunzip,
  Deflate: Zlib,
  Inflate: Unzlib,
  DeflateRaw: Deflate,
  InflateRaw: Inflate,
  Unzip: Decompress,
};
const NOTHING = new Uint8Array();

interface Coder {
  push(bytes: Uint8Array, last: boolean): void;
  flush(): void;
}

function startCoder(name: string, options: { level?: number } | undefined, emit: (chunk: Buffer) => void): Coder {
  const level = options?.level === undefined || options.level < 0 ? 6 : options.level;
  const coder = /^(Gzip|Deflate)/.test(name) ? new CODERS[name]({ level, mtime: 0 }) : new CODERS[name]();
  coder.ondata = (bytes: Uint8Array): unknown => bytes.length > 0 && emit(toBuffer(bytes));
  return {
    flush: (): void => coder.flush?.(true),
    push(bytes: Uint8Array, last: boolean): void {
      try {
        coder.push(bytes, last);
      } catch (error) {
        if (typeof (error as Loose).code !== 'number') throw error;
        throw Object.assign(nodeError('Z_DATA_ERROR', (error as Error).message), { errno: constants.Z_DATA_ERROR });
      }
    },
  };
}

function streamClass(name: string): Loose {
  return class extends Transform {
    bytesWritten = 0;
    readonly #coder: Coder;

    constructor(options?: { level?: number }) {
      super();
      this.#coder = startCoder(name, options, (chunk: Buffer): boolean => this.push(chunk));
    }

    override _transform(chunk: Buffer, _: string, done: Callback): void {
      this.bytesWritten += chunk.length;
      done(this.#failureOf(chunk, false));
    }

    override _flush(done: Callback): void {
      done(this.#failureOf(NOTHING, true));
    }

    flush(kind?: Loose, callback: Loose = kind): void {
      this.write(NOTHING, (): void => {
        this.#coder.flush();
        if (typeof callback === 'function') callback();
      });
    }

    close(callback?: Callback): void {
      if (callback) this.once('close', callback);
      this.destroy();
    }

    #failureOf(bytes: Uint8Array, last: boolean): unknown {
      try {
        return this.#coder.push(bytes, last);
      } catch (error) {
        return error;
      }
    }
  };
}

const zlib: Loose = { ...constants, constants: { ...constants } };
for (const name of Object.keys(CODERS)) {
  const verb = name[0].toLowerCase() + name.slice(1);
  const convert = (data: unknown, options?: object): Buffer => {
    const chunks: Buffer[] = [];
    startCoder(name, options, (chunk: Buffer): number => chunks.push(chunk)).push(
      toBytes(data, undefined, 'buffer'),
      true,
    );
    return Buffer.concat(chunks);
  };
  zlib[name] = streamClass(name);
  zlib[`create${name}`] = (options?: object): unknown => new zlib[name](options);
  zlib[`${verb}Sync`] = convert;
  zlib[verb] = (data: unknown, ...rest: Loose[]): void =>
    callBackLater(requireFunction(rest.pop()), (): Buffer => convert(data, rest[0]));
}

export default zlib;
