import { existsSync } from 'node:fs';
import { copyFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { Sandbox, type SandboxError, type SandboxOptions } from 'hermitsh';
import { STAND_STILL } from '../base/stand-still.ts';
import { LabelledStore } from './labelled-store.ts';
import { realPath, sandboxOptionsFrom } from './sandbox-flags.ts';
import { UsageError } from './usage.ts';

/** The file of `hermitsh mcp --state`: a live sandbox, and which folders its changes are to. */

export interface StateMount {
  readonly path: string;
  readonly root: string;
  readonly writable: boolean;
}

interface Label {
  readonly mounts: readonly StateMount[];
  readonly deterministic: boolean;
}

export interface State extends AsyncDisposable {
  readonly sandbox: Sandbox;
  /** The ordinary ones. */
  readonly mounts: readonly StateMount[];
}

const flagOf = ({ root, path, writable }: StateMount): string => `${root}:${path}${writable ? ':rw' : ''}`;

async function read(file: string, path = file): Promise<LabelledStore<Label>> {
  const store = await LabelledStore.read<Label>(path, file).catch((error: SandboxError) => {
    throw error.code === 'CONFLICT' ? new UsageError(`${file} is in use; stop the server that has it`, 1) : error;
  });
  if (!store.label || Array.isArray(store.label.mounts)) return store;
  await store.close();
  throw new UsageError(`${file} was not made by hermitsh mcp --state`, 1);
}

/** Goes on with the sandbox in `file`, or makes one there. */
export async function resume(file: string, options: SandboxOptions): Promise<Sandbox> {
  const mounts = Object.entries(options.mounts ?? {}).map(([path, { root, writable = false }]) => ({
    path: posix.resolve(path),
    root: realPath(root as string),
    writable,
  }));
  const store = await read(file);
  // One setting of a client may serve many projects.
  const moved = store.label?.mounts.find(({ path, root }) =>
    mounts.some((now) => now.path === path && now.root !== root),
  );
  if (moved) throw new UsageError(`${file} was made with --mount ${flagOf(moved)}; give that, or another file`, 1);
  store.label = { mounts, deterministic: Boolean(options.deterministic) };
  return Sandbox.create({ ...options, store, live: true });
}

async function reopen(file: string, store: LabelledStore<Label>, more: SandboxOptions): Promise<State> {
  if (!store.label) throw new UsageError(`${file} holds no sandbox`, 1);
  const { mounts, deterministic } = store.label;
  const options = await sandboxOptionsFrom({ mount: mounts.map(flagOf), deterministic }, file);
  const sandbox = await Sandbox.create({ ...options, ...more });
  return {
    sandbox,
    mounts: mounts.filter(({ writable }) => !writable),
    [Symbol.asyncDispose]: () => sandbox.dispose(),
  };
}

/** The files of `file`, which a server may be using. Nothing is written to it. */
export async function openCopy(file: string): Promise<State> {
  const folder = await mkdtemp(join(tmpdir(), 'hermitsh-'));
  try {
    await copyFile(file, join(folder, 'state')).catch(({ code }: NodeJS.ErrnoException) => {
      throw new UsageError(
        `${file}: ${code === 'ENOENT' ? 'No such file or directory' : `cannot be read (${code})`}`,
        1,
      );
    });
    const copy = await read(file, join(folder, 'state'));
    await copy.close();
    return await reopen(file, copy, { store: { open() {}, load: () => copy.load(), append() {}, replace() {} } });
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** The sandbox of `file`, which no server may be using. */
export async function openAlone(file: string): Promise<State> {
  if (!existsSync(file)) throw new UsageError(`${file}: No such file or directory`, 1);
  const store = await read(file);
  // A job that ran now could change the files after their review.
  const options = { store, live: true, [STAND_STILL]: true };
  return reopen(file, store, options);
}
