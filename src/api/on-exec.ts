import { byteStringToText, textToByteString } from '../base/bytes.ts';
import { callbackError } from '../base/errors.ts';
import { LoadFailure } from '../host/asks.ts';
import type { ExecRequest, Verdict } from '../kernel/process/consent.ts';

/** A program that is about to start. */
export interface ExecEvent {
  pid: number;
  /** Its absolute path, with links followed. */
  file: string;
  /** Whoever starts a program chooses `argv[0]` freely, so go by `file`. */
  argv: string[];
  cwd: string;
}

/** `false` or a string, or a promise of one, refuses the program. Anything else lets it start. */
export type OnExec = (event: ExecEvent) => unknown;

export async function decide(onExec: OnExec, { pid, file, argv, cwd }: ExecRequest): Promise<Verdict> {
  const event = { pid, file: byteStringToText(file), argv: argv.map((word) => byteStringToText(word)) };
  let answer: unknown;
  try {
    answer = await onExec({ ...event, cwd: byteStringToText(cwd) });
  } catch (cause) {
    const { code, message } = callbackError('onExec', cause);
    throw Object.assign(new LoadFailure(message, { cause }), { code });
  }
  if (answer !== false && typeof answer !== 'string') return true;
  const reason = textToByteString((answer || '').replace(/\n$/, ''));
  return reason || `hermitsh: the sandbox's owner has refused to run ${file}`;
}
