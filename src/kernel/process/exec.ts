import type { ByteString } from '../../base/bytes.ts';
import { E2BIG, EACCES, ELOOP, ENOEXEC, ENOMEM, type Errno, isErrno } from '../../base/errno.ts';
import { actingAs, type Credentials } from '../../fs/credentials.ts';
import type { FileData } from '../../fs/file-data.ts';
import { headOf, programNamedBy, WASM_MAGIC } from '../../fs/image/program-file.ts';
import { type Inode, S_ISGID, S_ISUID, S_IXGRP, X_OK } from '../../fs/inode.ts';
import { existing, type Location, locate, pathOf } from '../../fs/locate.ts';
import { MAX_ARGUMENT_BYTES, MAX_ARGUMENT_LENGTH } from '../limits.ts';
import { endNotices, noteNoMemory } from '../notices.ts';
import { seekConsent } from './consent.ts';
import { atPath } from './file-points.ts';
import type { Process } from './process.ts';
import { actOnSignals } from './signal-delivery.ts';
import type { Executable, Launch } from './task.ts';

const MAX_INTERPRETERS = 4;
const MAX_SHEBANG_LENGTH = 255;
const SHEBANG = /^#![ \t]*([^ \t\n\0]+)[ \t]*([^\n\0]*)/;
const POINTER_BYTES = 8;
const FUEL_PER_EXEC = 1000;

export function checkArgumentSize(argv: readonly ByteString[], env: readonly ByteString[]): Errno | 0 {
  let total = 0;
  for (const list of [argv, env]) {
    for (const { length } of list) total += length < MAX_ARGUMENT_LENGTH ? length + 1 + POINTER_BYTES : Infinity;
  }
  return total > MAX_ARGUMENT_BYTES ? E2BIG : 0;
}

interface Resolved {
  readonly launch: Launch;
  readonly executable: Executable;
  readonly argv: readonly ByteString[];
  readonly selection: readonly ByteString[] | undefined;
  readonly location: Location;
  readonly credentials: Credentials;
}

/** What a file's first bytes say of how to run it. */
type Format =
  | { readonly executable: Executable; readonly ownName?: ByteString; readonly selection?: readonly ByteString[] }
  | { readonly interpreter: readonly ByteString[] };

function readFormat(file: Inode): Format | Errno {
  const head = headOf(file.data as FileData);
  if (head.startsWith(WASM_MAGIC)) {
    const [program, ownName, selector] = programNamedBy(head)?.split('\0') ?? [];
    if (program === undefined) return { executable: { file } };
    return { executable: { program }, ownName, selection: selector === undefined ? undefined : [program, selector] };
  }
  const [, interpreter, rest] = SHEBANG.exec(head.slice(0, MAX_SHEBANG_LENGTH)) ?? [];
  if (!interpreter) return ENOEXEC;
  const option = rest.replace(/[ \t]+$/, '');
  return { interpreter: option ? [interpreter, option] : [interpreter] };
}

/** A file that no volume owns belongs to a system image, and never changes. */
const installedFormats = new WeakMap<Inode, Format | Errno>();

function formatOf(file: Inode): Format | Errno {
  if (file.owner) return readFormat(file);
  if (!installedFormats.has(file)) installedFormats.set(file, readFormat(file));
  return installedFormats.get(file) as Format | Errno;
}

/** A script's bits count for nothing, as on Linux, and nor do those in a mount, as with `nosuid`. */
function credentialsFor({ credentials, mounts }: Process, program: Inode): Credentials {
  const mode = program.mode & (S_ISUID | S_ISGID) && !mounts?.around(program) ? program.mode : 0;
  const uid = mode & S_ISUID ? program.uid : credentials.user.effective;
  return actingAs(credentials, uid, mode & S_ISGID && mode & S_IXGRP ? program.gid : credentials.group.effective);
}

function checkConsent(process: Process, format: Format, location: Location, argv: readonly ByteString[]): Errno | 0 {
  const { supervisor } = process.kernel.loader;
  if (!supervisor) return 0;
  const program = 'executable' in format && 'program' in format.executable && format.executable.program;
  return program && supervisor.isExempt(process, program) ? 0 : seekConsent(process, supervisor, location, argv);
}

export function withContents(process: Process, file: Inode): Inode | Errno {
  if (file.source) return process.load(file);
  return file.isElsewhere ? (process.mounts?.around(file)?.executable(process, file) ?? EACCES) : file;
}

function executableAt(process: Process, location: Location): Inode | Errno {
  const found = existing(location);
  return isErrno(found) || (found.data && found.allows(process.credentials, X_OK)) ? found : EACCES;
}

/** Follows `#!` lines to a program. */
function resolve(process: Process, path: ByteString, argv: readonly ByteString[], depth: number): Resolved | Errno {
  const location = locate(process, process.cwd, path, 'always');
  if (isErrno(location)) return location;
  const standIn = atPath(process, 'exec', location) || process.kernel.loader.standInFor?.(process, location);
  if (isErrno(standIn)) return standIn;
  const found = standIn ? undefined : executableAt(process, location);
  if (isErrno(found)) return found;
  const file = found && withContents(process, found);
  if (isErrno(file)) return file;

  const format = file ? formatOf(file) : { executable: standIn as Executable };
  if (isErrno(format)) return format;
  const refusal = checkConsent(process, format, location, argv);
  if (refusal) return refusal;
  if ('interpreter' in format) {
    const { interpreter } = format;
    if (depth === MAX_INTERPRETERS) return ELOOP;
    return resolve(process, interpreter[0], [...interpreter, path, ...argv.slice(1)], depth + 1);
  }
  const { executable, ownName } = format;
  const launch = process.kernel.loader.prepare(process, executable);
  if (isErrno(launch)) return launch;
  const isRenamed = format.selection && argv[0] !== ownName && !argv[0].endsWith(`/${ownName}`);
  return {
    launch,
    executable,
    argv,
    selection: isRenamed ? format.selection : undefined,
    location,
    credentials: found ? credentialsFor(process, found) : process.credentials,
  };
}

/** On success, the task that asked has been disposed of. */
export function execute(
  process: Process,
  path: ByteString,
  argv: readonly ByteString[],
  env: readonly ByteString[],
): Errno | 0 {
  const resolved = resolve(process, path, argv.length > 0 ? argv : [''], 0);
  if (isErrno(resolved)) return resolved;
  const { launch, location } = resolved;
  if (!process.useMemory(launch.bytes)) return noteNoMemory(process, ENOMEM);
  endNotices(process, false);
  process.task?.dispose();
  process.endOtherThreads();
  process.name = path.slice(path.lastIndexOf('/') + 1).slice(0, 15);
  process.executablePath = `${pathOf(process.volume, location.directory)}/${location.name}`;
  process.executable = resolved.executable;
  process.argv = resolved.argv;
  process.selection = resolved.selection;
  process.env = env;
  process.credentials = resolved.credentials;
  process.hasExecuted = process.attention = true;
  process.descriptors.closeForExec();
  process.semaphores?.closeAll();
  process.mappings?.removeAll(process);
  process.signals.resetForExec();
  process.task = launch.createTask(process);
  process.charge(FUEL_PER_EXEC);
  actOnSignals(process);
  return 0;
}
