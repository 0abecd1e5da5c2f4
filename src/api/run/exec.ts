import type { ByteString } from '../../base/bytes.ts';
import type { ExecResult, SandboxError } from '../../base/errors.ts';
import type { JobSpec } from '../../protocol/slot.ts';
import { BASH, type Variables } from '../context.ts';
import { type JobOwner, startJob } from './job.ts';
import type { ScriptCall } from './script-call.ts';

export const TERMINAL_VARIABLES: Variables = { TERM: 'xterm-256color' };
/** Nothing can press a key, so nothing may page. */
const DISPLAY_VARIABLES: Variables = { ...TERMINAL_VARIABLES, PAGER: 'cat' };
export const DEFAULT_WINDOW = { cols: 80, rows: 24 } as const;

/** Runs a script in a fresh bash: one message to the slot and, if it is short, one back. */
export function runScript(call: ScriptCall, script: ByteString): Promise<ExecResult<never>> {
  return new Promise((resolve, reject) => {
    const { context, options } = call;
    const { link } = context;
    const { terminal } = options;
    const { file, argv, env, cwd, user } = context.invocation(
      BASH,
      ['bash', '-c', script],
      options,
      terminal && DISPLAY_VARIABLES,
    );
    const spec: JobSpec = {
      file,
      argv,
      env,
      cwd,
      user,
      stdin: call.stdin,
      output: 'captured',
      script: true,
      detachJobs: options.detachJobs,
      timeoutMs: options.timeoutMs,
      terminal: terminal && {
        cols: terminal.cols ?? DEFAULT_WINDOW.cols,
        rows: terminal.rows ?? DEFAULT_WINDOW.rows,
        keyboard: false,
      },
    };
    const owner: JobOwner = {
      output: (stream, bytes) => call.capture.add(stream, bytes),
      failed: call.failed,
      finished: (status) => call.settle(status, undefined, resolve, reject),
    };
    try {
      const job = startJob(context, spec, owner, call.transfer);
      call.began(job, () => link.stopJob(job));
    } catch (loss) {
      owner.failed(loss as SandboxError, 'loss');
      owner.finished(undefined);
    }
  });
}
