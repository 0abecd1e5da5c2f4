import type { ByteString } from '../../base/bytes.ts';
import { type Errno, REFUSED } from '../../base/errno.ts';
import { type Location, pathOf } from '../../fs/locate.ts';
import { notify } from '../notices.ts';
import type { Process } from './process.ts';

/** A program that is about to start. */
export interface ExecRequest {
  readonly pid: number;
  readonly file: ByteString;
  readonly argv: readonly ByteString[];
  readonly cwd: ByteString;
}

/** `true`, or the line that says why not. */
export type Verdict = true | ByteString;

/** Decides which programs may start. */
export interface Supervisor {
  /** Whether this is a shell that the host itself is starting. `program` is the name of an installed one. */
  isExempt(process: Process, program: ByteString): boolean;
  /** Must answer later, never at once. */
  ask(request: ExecRequest, done: (verdict: Verdict) => void): void;
}

export const REFUSED_STATUS = 126;

const keyOf = ({ pid }: Process): string => `consent ${pid}`;

/**
 * Puts the process to sleep until the supervisor has decided. A verdict holds for this call alone. A copy of the process
 * that has none yet asks its own supervisor.
 */
export function seekConsent(
  process: Process,
  supervisor: Supervisor,
  { directory, name }: Location,
  argv: readonly ByteString[],
): Errno | 0 {
  const { pid, volume } = process;
  const file = `${pathOf(volume, directory)?.replace(/\/$/, '')}/${name}`;
  // The path is looked up again after the wait, and may lead elsewhere by then.
  const subject = [file, ...argv].join('\0');
  const call = process.continuedCall();
  const known = call.verdicts?.find(([decided]) => decided === subject)?.[1];
  if (known === true) return 0;
  if (known !== undefined) {
    notify(process, known);
    return REFUSED;
  }
  return process.needs(keyOf(process), (finish) =>
    supervisor.ask({ pid, file, argv, cwd: pathOf(volume, process.cwd) ?? '' }, (verdict) => {
      call.verdicts = [...(call.verdicts ?? []), [subject, verdict]];
      finish(0);
    }),
  );
}

/** A deterministic sandbox stands still for a verdict, so it must not wait for one that nobody needs. */
export const dropQuestion = (process: Process): boolean => process.kernel.sources.forget(keyOf(process));
