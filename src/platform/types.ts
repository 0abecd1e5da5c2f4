import type { PoolBudget } from '../abi/instance-pool.ts';
import type { Inflate } from '../abi/ported/packed-data.ts';
import type { CreateHash } from '../kernel/files/digest.ts';
import type { KernelLimits } from '../kernel/limits.ts';
import type { PortManifest } from '../programs/manifest.ts';

/** A file of a program package: where it is, what it holds, or a function that says either. */
export type Asset = URL | Uint8Array | ArrayBuffer | WebAssembly.Module | (() => Asset | Promise<Asset>);

/** Programs that were built for hermitsh, with the files that they need. */
export interface ProgramPackage {
  readonly manifest: PortManifest;
  /** By the names that the manifest uses. Each is loaded on first use. */
  readonly assets: Readonly<Record<string, Asset>>;
}

/** For each package's name, the commands that it brings. */
export type Catalogue = Readonly<Record<string, readonly string[]>>;

export interface Limits extends KernelLimits {
  readonly outputBytes: number;
  readonly fuel: number;
}

/** What a thread that runs kernels needs of its event loop. Without `keepAlive`, the callback does not hold Node open. */
export interface EventLoop {
  /** Calls back as soon as waiting messages and timers have had their turn. `workedMs` is for a clock that misses work. */
  soon(callback: () => void, keepAlive: boolean, workedMs?: number): void;
  /** Returns a function that cancels it. */
  after(milliseconds: number, callback: () => void, keepAlive: boolean): () => void;
  /** Milliseconds since 1970, as finely as the platform allows. */
  preciseNow(): number;
}

export type Post = (message: unknown, transfer?: Transferable[]) => void;

/** A worker's own end. Returns the way to answer. */
export type Listen = (receive: (message: unknown) => void) => Post;

export interface WorkerHandle {
  readonly post: Post;
  keepAlive(keep: boolean): void;
  terminate(): void;
}

export type HeaderPair = readonly [name: string, value: string];

/** With `sent`, the body is untouched, and these are the server's headers. */
export type SentResponse = Response & { readonly sent?: readonly HeaderPair[] };

/** What a standard fetch has no way to say. */
export interface SendExtras {
  /** In PEM: the only authorities to trust. */
  readonly ca?: string;
  readonly bodyOfGet?: Uint8Array;
  /** To be sent in place of the URL's path and query, from which `.` and `..` have gone. */
  readonly target?: string;
  /** The name must not lead to this machine or a private network. Only Node can see where it leads. */
  readonly isPublic?: boolean;
}

export const unsupported = (message: string): Error => Object.assign(new Error(message), { code: 'ENOTSUP' });

/** How the platform's `fetch` differs from a plain HTTP client. */
export interface FetchTraits {
  readonly streamsUploads: boolean;
  /** The global fetch, made to change as little as it can. */
  send(url: string, init: RequestInit, extras?: SendExtras): Promise<SentResponse>;
  readonly takesExtras?: boolean;
  /** It asks for packed bodies, whatever it is told. */
  readonly negotiates?: boolean;
  /** Request headers that are better left to it. */
  readonly ownHeaders?: readonly string[];
  /** Request headers that it would leave out without a word. */
  readonly forbiddenHeaders?: readonly string[];
  readonly init?: RequestInit;
  /** The cache mode in which a conditional request can get 304. */
  readonly revalidation?: RequestCache;
  /** Where it takes an upload's length from the stream, and not from the header. */
  withLength?(body: ReadableStream<Uint8Array>, length: number): ReadableStream<Uint8Array>;
}

export interface Platform {
  readonly fetchTraits: FetchTraits;
  readonly loop: EventLoop;
  readonly createHash?: CreateHash;
  readonly inflate?: Inflate;
  readonly cores: number;
  /** The programs that every sandbox has. */
  readonly packages: readonly ProgramPackage[];
  /** Where most programs must be imported: what `hermitsh/programs/NAME` offers. */
  readonly importable?: Catalogue;
  /** It cannot compile wasm, so no program can come from a URL. */
  readonly needsImports?: boolean;
  readonly defaultLimits: Limits;
  /** The default for a Runtime's `memoryBytes`. */
  readonly runtimeMemoryBytes?: number;
  /** Its workers run on the caller's thread, and may be the only way to a kernel. */
  readonly feignsWorkers?: boolean;
  /** Absent where there are no workers. `lost` is called at most once. Only browsers use `script`. */
  startWorker?(receive: (message: unknown) => void, lost: (reason: string) => void, script?: URL): WorkerHandle;
  /**
   * Where a request ends with its client: keeps the current one going until the returned function is called. If it ends
   * all the same, a later request calls `lost`.
   */
  holdRequest?(lost?: () => void): () => void;
  /** What each of so many threads may hold. */
  poolBudget(threads: number): PoolBudget;
  read(url: URL): Promise<Uint8Array>;
}

export const MIB = 1024 * 1024;

export const ROOMY_LIMITS: Limits = {
  memoryBytes: 512 * MIB,
  fsBytes: 512 * MIB,
  files: 250_000,
  processes: 1024,
  outputBytes: 64 * MIB,
  fuel: Infinity,
};

export const RETAINED_BYTES = 96 * MIB;
