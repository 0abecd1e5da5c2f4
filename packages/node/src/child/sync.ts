import { callError, Errno } from '../core/errors.ts';
import { CHUNK_BYTES, POLLIN, POLLOUT } from '../core/io.ts';
import { signalNumber } from '../core/signals.ts';
import { now } from '../core/timers.ts';
import { toBytes } from '../web/encoding.ts';
import { type Command, launch, statusOf, toCommand } from './launch.ts';

const { sys } = native;

export const DEFAULT_MAX_BUFFER = 1024 * 1024;
export const WNOHANG = 1;
/** How often a child with a time limit and no open pipe is looked at. */
const LOOK_MILLISECONDS = 5;

/** Feeds and drains the pipes until they close. Returns 0, or the errno of the limit that was passed. */
function exchange(
  { options }: Command,
  ends: (number | undefined)[],
  chunks: Uint8Array[][],
  deadline: number,
): number {
  const open = new Map(
    ends.flatMap((end: number | undefined, fd: number): [number, number][] => (end === undefined ? [] : [[fd, end]])),
  );
  const buffer = new Uint8Array(CHUNK_BYTES);
  let input = toBytes(options.input ?? '', undefined, 'input');
  let room = options.maxBuffer ?? DEFAULT_MAX_BUFFER;
  const close = (end: number, fd: number): unknown => open.delete(fd) && sys.close(end);
  while (open.size > 0 && room >= 0 && now() < deadline) {
    const entries = new Int32Array(
      [...open].flatMap(([fd, end]: number[]): number[] => [end, fd === 0 ? POLLOUT : POLLIN]),
    );
    sys.poll(entries, open.size, Number.isFinite(deadline) ? Math.max(0, Math.ceil(deadline - now())) : -1);
    for (const [fd, end] of open) {
      const count = fd === 0 ? sys.write(end, input, input.length) : sys.read(end, buffer, buffer.length);
      if (count === Errno.EAGAIN) continue;
      if (count > 0 && fd === 0) input = input.subarray(count);
      else if (count > 0) {
        chunks[fd].push(buffer.slice(0, count));
        room -= count;
      }
      if (count <= 0 || (fd === 0 && input.length === 0)) close(end, fd);
    }
  }
  const outcome = room < 0 ? Errno.ENOBUFS : open.size > 0 ? Errno.ETIMEDOUT : 0;
  open.forEach(close);
  return outcome;
}

function run(command: Command): Loose {
  const { file, args, options, stdio } = command;
  if (options.input != null) stdio[0] = 'pipe';
  const deadline = options.timeout ? now() + options.timeout : Number.POSITIVE_INFINITY;
  const { pid, error, ends } = launch(command, 'spawnSync');
  const chunks = stdio.map((): Uint8Array[] => []);
  let errno = exchange(command, ends, chunks, deadline);
  if (!pid) return { error, status: null, signal: null, output: null, pid: 0, stdout: null, stderr: null };

  const word = new Int32Array(1);
  let ended = false;
  while (!errno && !ended) {
    ended = sys.waitpid(pid, word, options.timeout ? WNOHANG : 0) !== 0;
    if (!ended && now() >= deadline) errno = Errno.ETIMEDOUT;
    else if (!ended) sys.poll(null, 0, LOOK_MILLISECONDS);
  }
  if (errno) {
    sys.kill(pid, signalNumber(options.killSignal ?? 'SIGTERM'));
    sys.waitpid(pid, word, 0);
  }
  const [status, signal] = statusOf(word[0]);
  const output = chunks.map((parts: Uint8Array[], fd: number): unknown => {
    if (fd === 0 || ends[fd] === undefined) return null;
    return options.encoding && options.encoding !== 'buffer'
      ? Buffer.concat(parts).toString(options.encoding)
      : Buffer.concat(parts);
  });
  const failure = errno && {
    error: Object.assign(callError(errno, `spawnSync ${file}`), { path: file, spawnargs: args.slice(1) }),
  };
  return { ...(failure || {}), status, signal, output, pid, stdout: output[1], stderr: output[2] };
}

function outputOf(command: Command, shown: string): unknown {
  const result = run(command);
  if (!command.options.stdio && result.stderr?.length) process.stderr.write(result.stderr);
  if (!result.error && result.status === 0) return result.stdout;
  throw Object.assign(
    result.error ?? new Error(`Command failed: ${shown}${result.stderr?.length ? `\n${result.stderr}` : ''}`),
    result,
  );
}

export function spawnSync(file: string, args?: unknown, options?: object): unknown {
  return run(toCommand(file, args, options));
}

export function execFileSync(file: string, args?: unknown, options?: object): unknown {
  const command = toCommand(file, args, options);
  return outputOf(command, command.args.join(' '));
}

export function execSync(script: string, options?: Loose): unknown {
  return outputOf(toCommand(script, { ...options, shell: options?.shell || true }), script);
}
