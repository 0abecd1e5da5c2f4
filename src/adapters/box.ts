import {
  type ExecResult,
  type Execution,
  Sandbox,
  SandboxError,
  type SandboxOptions,
  type SpawnOptions,
} from 'hermitsh';
import { refuse } from '../base/checks.ts';
import { Names } from '../base/names.ts';
import { execWords } from './words.ts';

export interface BoxOptions extends SandboxOptions {
  /** Bytes from `snapshot()`. */
  image?: SandboxOptions['snapshot'];
}

function sandboxOptions({ image, ...options }: BoxOptions): SandboxOptions {
  if (typeof image === 'string') {
    const message = `cannot run the container image ${JSON.stringify(image)}: leave out image, or give it the bytes of a snapshot`;
    throw new SandboxError('INVALID_ARGUMENT', message);
  }
  if (image !== undefined && options.snapshot !== undefined) refuse('give a box either image or snapshot');
  return image === undefined ? options : { ...options, snapshot: image };
}

/** A sandbox that starts on first use. */
export class SimpleBox {
  readonly #options: BoxOptions;
  #sandbox: Promise<Sandbox> | undefined;
  #stopped = false;

  constructor(options: BoxOptions = {}) {
    this.#options = options;
  }

  /** For all that a box does not offer itself, such as files and snapshots. */
  async sandbox(): Promise<Sandbox> {
    if (this.#stopped) throw new SandboxError('DISPOSED', 'the box has been stopped');
    this.#sandbox ??= Sandbox.create(sandboxOptions(this.#options));
    return this.#sandbox;
  }

  /** Runs a program with exactly these arguments. */
  async exec(command: string, ...args: string[]): Promise<ExecResult> {
    return execWords(await this.sandbox(), [command, ...args]);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    // A failure to start has been reported by the call that needed the box.
    await (await this.#sandbox?.catch(() => undefined))?.dispose();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }
}

export class Box {
  constructor(
    readonly sandbox: Sandbox,
    readonly name: string,
  ) {}

  exec(command: string, args: readonly string[] = [], options?: SpawnOptions): Promise<Execution> {
    return this.sandbox.spawn(command, args, options);
  }

  /** Ends its processes and frees its files. Its name stays taken until it is removed. */
  stop(): Promise<void> {
    return this.sandbox.dispose();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }
}

/** Keeps boxes by name. */
export class BoxRuntime {
  readonly #boxes = new Names<Box>('box');

  static withDefaultConfig(): BoxRuntime {
    return new BoxRuntime();
  }

  async create(options: BoxOptions = {}, name: string = crypto.randomUUID()): Promise<Box> {
    return this.#boxes.add(name, async () => new Box(await Sandbox.create(sandboxOptions(options)), name));
  }

  get(name: string): Promise<Box> {
    return this.#boxes.whenMade(name);
  }

  list(): string[] {
    return this.#boxes.taken;
  }

  /** Stops it too, if need be. */
  async remove(name: string): Promise<void> {
    const box = this.get(name);
    this.#boxes.delete(name);
    await (await box).stop();
  }
}
