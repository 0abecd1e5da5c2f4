import type { Process, SandboxFileSystem } from '@wasmer/sdk';
import { type Command, type CommandContext, SandboxError, type SandboxFiles } from 'hermitsh';
import * as is from '../base/checks.ts';
import { peer } from './peer.ts';

export interface WasmerOptions {
  /** Which of the package's commands to run. By default its entry point. */
  command?: string;
  /**
   * The program starts in /workspace, which is a copy of the working directory; its changes are copied back when it ends.
   * This is the most that may be copied in, by default 64 MiB. With zero, no files go either way.
   */
  workspaceBytes?: number;
}

/** Relative paths, with folders before their members. A folder has no bytes. */
type Tree = Map<string, Uint8Array | null>;

const WORKSPACE = '/workspace';
const DEFAULT_WORKSPACE_BYTES = 64 * 1024 * 1024;

async function copyIn(from: SandboxFiles, to: SandboxFileSystem, limit: number): Promise<Tree> {
  const tree: Tree = new Map();
  let total = 0;
  for (const path of await from.readdir('.', { recursive: true })) {
    const stats = await from.lstat(path);
    if (!stats.isFile() && !stats.isDirectory()) continue;
    total += stats.size;
    if (total > limit)
      throw new SandboxError('LIMIT', `the working directory holds more than workspaceBytes (${limit})`);
    const bytes = stats.isFile() ? await from.readFile(path) : null;
    await (bytes ? to.writeFile(`${WORKSPACE}/${path}`, bytes) : to.mkdir(`${WORKSPACE}/${path}`));
    tree.set(path, bytes);
  }
  return tree;
}

const isSame = (left?: Uint8Array | null, right?: Uint8Array | null): boolean =>
  left && right ? left.length === right.length && left.every((byte, at) => byte === right[at]) : left === right;

/** Links are not copied in, and other processes may have written since. */
async function isAsCopied(files: SandboxFiles, path: string, copied: Tree): Promise<boolean> {
  const stats = await files.lstat(path).catch(() => undefined);
  if (!stats) return !copied.has(path);
  if (stats.isFile()) return isSame(copied.get(path), await files.readFile(path));
  if (!stats.isDirectory() || copied.get(path) !== null) return false;
  return (await files.readdir(path)).every((name) => copied.has(`${path}/${name}`));
}

async function copyBack(from: SandboxFileSystem, to: SandboxFiles, before: Tree): Promise<void> {
  const after: Tree = new Map();
  const folders = [''];
  for (const folder of folders) {
    for (const { name, kind } of await from.readDir(`${WORKSPACE}/${folder}`)) {
      if (kind === 'directory') folders.push(`${folder}${name}/`);
      after.set(folder + name, kind === 'file' ? await from.readFile(`${WORKSPACE}/${folder}${name}`) : null);
    }
  }
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => !isSame(before.get(path), after.get(path)),
  );
  const conflicts: string[] = [];
  for (const path of changed) if (!(await isAsCopied(to, path, before))) conflicts.push(path);
  if (conflicts.length > 0)
    throw new Error(
      `nothing was copied back, since it would overwrite what the program did not see: ${conflicts.join(', ')}`,
    );

  // In reverse, so that a folder's members go before it.
  for (const path of changed.reverse())
    if (before.has(path) && !(before.get(path) && after.get(path))) await to.rm(path, { recursive: true });
  for (const [path, bytes] of after)
    if (!isSame(before.get(path), bytes)) await (bytes ? to.writeFile(path, bytes) : to.mkdir(path));
}

async function relay(process: Process, { stdin, stdout, stderr, signal }: CommandContext): Promise<number> {
  const kill = (): void => void process.kill().catch(() => {});
  signal.addEventListener('abort', kill);
  if (signal.aborted) kill();
  // A program need not read all of its input.
  if (process.stdin) stdin.pipeTo(process.stdin.toWritableStream()).catch(() => {});
  const [{ exitCode }] = await Promise.all([
    process.wait(),
    process.stdout?.toReadableStream().pipeTo(stdout, { preventClose: true }),
    process.stderr?.toReadableStream().pipeTo(stderr, { preventClose: true }),
  ]);
  return exitCode;
}

/** An entry for the option `commands` that runs a .webc package, or a WASI or WASIX module, in Wasmer's runtime. */
export function wasmerCommand(source: Uint8Array | ArrayBuffer, options: WasmerOptions = {}): Command {
  if (!(source instanceof Uint8Array || source instanceof ArrayBuffer))
    is.refuse('wasmerCommand needs the bytes of a .webc package or a wasm module');
  is.checkOptions('wasmerCommand', options, {
    command: is.name,
    workspaceBytes: ['a whole number', (value) => value === 0 || is.count[1](value)],
  });
  const bytes = new Uint8Array(source);
  const { command, workspaceBytes = DEFAULT_WORKSPACE_BYTES } = options;
  return async (context: CommandContext): Promise<number> => {
    const { Wasmer } = await peer('@wasmer/sdk', import('@wasmer/sdk'));
    // Its workers would keep Node running, so each run has a client of its own.
    const wasmer = new Wasmer({ cache: false });
    try {
      const loaded = await wasmer.packages.load(bytes, { signal: context.signal });
      const box = await wasmer.sandboxes.create({ packages: [loaded], network: { mode: 'disabled' } });
      const copied = workspaceBytes > 0 ? await copyIn(context.fs, box.fs, workspaceBytes) : undefined;
      const process = await box
        .command(command === undefined ? loaded : loaded.command(command), context.args, {
          cwd: WORKSPACE,
          env: { ...context.env, PWD: WORKSPACE },
        })
        .spawn({ stdin: 'pipe', stdout: 'pipe', stderr: 'pipe' });
      const exitCode = await relay(process, context);
      if (copied && !context.signal.aborted) await copyBack(box.fs, context.fs, copied);
      return exitCode;
    } finally {
      await wasmer.close();
    }
  };
}
