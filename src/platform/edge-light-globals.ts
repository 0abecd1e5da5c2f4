// The web's classes that Next's edge runtime withholds. The bundle for it has these in their place.

import { Gunzip, Inflate, Unzlib } from 'fflate';

const DECODERS = { gzip: Gunzip, deflate: Unzlib, 'deflate-raw': Inflate };

export class DecompressionStream {
  readonly readable: ReadableStream<Uint8Array>;
  readonly writable: WritableStream<Uint8Array>;

  constructor(format: keyof typeof DECODERS) {
    const decoder = new DECODERS[format]();
    ({ readable: this.readable, writable: this.writable } = new TransformStream<Uint8Array, Uint8Array>({
      start: (controller): void => {
        decoder.ondata = (bytes: Uint8Array): void => controller.enqueue(bytes);
      },
      transform: (bytes): void => decoder.push(bytes),
      flush: (): void => decoder.push(new Uint8Array(), true),
    }));
  }
}

export class ByteLengthQueuingStrategy {
  readonly highWaterMark: number;
  readonly size = ({ byteLength }: ArrayBufferView): number => byteLength;

  constructor({ highWaterMark }: QueuingStrategyInit) {
    this.highWaterMark = highWaterMark;
  }
}
