import { isErrno } from '../base/errno.ts';
import type { Supervisor } from '../kernel/process/consent.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

/** Puts each program that is about to start to the option `onExec`. */
export const supervisorOf = (sandbox: HostedSandbox): Supervisor => ({
  isExempt(process, program) {
    const spec = process.hasExecuted ? undefined : sandbox.loader.starting.get(process);
    // Root may have put something else in bash's place.
    return program === 'bash/bash.wasm' && Boolean(spec?.script || spec?.session || spec?.terminal?.keyboard);
  },
  ask: (request, done) =>
    sandbox.ask('onExec', [request], (verdict) =>
      done(isErrno(verdict) ? `hermitsh: ${request.file} was refused, because onExec failed` : verdict),
    ),
});
