import { NO_BYTES } from '../../base/bytes.ts';
import { RLIMIT_FSIZE } from '../../base/constants.ts';
import type { FileData } from '../../fs/file-data.ts';
import { calls } from '../../kernel/calls/index.ts';
import { RING_BYTES } from '../../kernel/files/byte-ring.ts';
import type { OpenFile } from '../../kernel/files/open-file.ts';
import { ConduitEnd, Pipe } from '../../kernel/files/pipe.ts';
import { RegularFile } from '../../kernel/files/volume-file.ts';
import { TRANSFER_STEP } from '../../kernel/limits.ts';
import type { Process } from '../../kernel/process/process.ts';
import type { RemoteCall } from '../../protocol/remote-calls.ts';
import type { Advance, Work } from '../../protocol/runner.ts';

/** Other processes go on writing, and must not be able to use up what has been promised. */
const SPARE_FILE_BYTES = 64 * 1024 * 1024;
/** The other half is for its writer to fill meanwhile. */
const MOST_OF_PIPE = RING_BYTES / 2;

/** A file in the sandbox's memory. One of a mount is of a class of its own. */
const isOrdinary = (file: OpenFile | undefined): file is RegularFile => file?.constructor === RegularFile;

/** The pipe, if nothing but this descriptor has this end of it or can open one. */
function ownPipe(file: OpenFile | undefined, ends: 'readers' | 'writers'): Pipe | undefined {
  const pipe = file instanceof ConduitEnd && file.isOnLastReference ? file.conduit : undefined;
  return pipe instanceof Pipe && !pipe.named && pipe[ends] === 1 ? pipe : undefined;
}

/**
 * Saves a spread process most of its round trips. With each result it gets the next bytes of its input, and room in its
 * output. An advance ends with the next result, so the process can never have heard of anything that came after it.
 */
export class Advances {
  /** The descriptors that it last read and wrote. */
  #input = -1;
  #output = -1;
  #readLately = 0;

  constructor(readonly process: Process) {}

  /** Makes the reads and writes that the runner has answered. Returns false if one can no longer be made. */
  settle({ taken, written }: Work): boolean {
    const { process } = this;
    this.#readLately += taken;
    const input = process.descriptors.get(this.#input);
    if (isOrdinary(input)) input.offset += taken;
    else if (taken > 0) input?.read(process, new Uint8Array(taken), 0, taken);
    if (!written) return true;
    const output = process.descriptors.get(this.#output);
    // The reader has left since, and would not have read these.
    if (output instanceof ConduitEnd && output.conduit.readers === 0) return true;
    return calls.write(process, this.#output, written, 0, written.length) === written.length;
  }

  /** Hears of a call that the program waits for. */
  note([name, [fd, , , count]]: RemoteCall): void {
    if (name === 'write') this.#output = fd as number;
    if (name !== 'read') return;
    this.#input = fd as number;
    this.#readLately += count as number;
  }

  /** It grows while the program uses all of it, and shrinks while it does not. */
  next(): Advance | undefined {
    const { descriptors, kernel } = this.process;
    const [input, output] = [this.#input, this.#output];
    const [source, sink] = [descriptors.get(input), descriptors.get(output)];
    const wanted = Math.min(2 * this.#readLately, TRANSFER_STEP);
    this.#readLately >>= 2;
    // Rules for faults count calls, and a program may read what it has just written.
    if (kernel.faults.length > 0 || source?.inode === sink?.inode) return undefined;
    return { input, bytes: nextBytes(source, wanted), output, room: this.#roomIn(sink) };
  }

  #roomIn(file: OpenFile | undefined): number {
    const { volume, limits } = this.process;
    if (!file?.writable) return 0;
    if (isOrdinary(file))
      return limits[RLIMIT_FSIZE].soft === Infinity && volume.hasRoomFor(0, SPARE_FILE_BYTES) ? TRANSFER_STEP : 0;
    const pipe = ownPipe(file, 'writers');
    return pipe && pipe.readers > 0 ? RING_BYTES - pipe.buffered : 0;
  }
}

/** Without taking them. Nobody else may be able to, so the file must be on its last reference. */
function nextBytes(file: OpenFile | undefined, wanted: number): Uint8Array {
  if (!file?.readable || !file.isOnLastReference) return NO_BYTES;
  if (!isOrdinary(file)) return ownPipe(file, 'readers')?.peek().subarray(0, MOST_OF_PIPE) ?? NO_BYTES;
  const bytes = new Uint8Array(Math.min(wanted, file.available));
  (file.inode.data as FileData).read(file.offset, bytes, 0, bytes.length);
  return bytes;
}
