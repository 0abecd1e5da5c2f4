import { EIO } from '../base/errno.ts';
import { SandboxError, type SandboxErrorCode } from '../base/errors.ts';
import type { HostEvent } from '../protocol/slot.ts';
import type { SandboxLink } from './sandbox-link.ts';

/** What a service throws if the calls that need its answer should fail. Any other rejection is only a program's EIO. */
export class LoadFailure extends Error {
  code: SandboxErrorCode = 'NOT_FOUND';
}

/** Has a service answer what the slot asks. A `request` of zero wants no answer. */
export function answerAsk(link: SandboxLink, [, request, service, args]: Extract<HostEvent, { 0: 'ask' }>): void {
  const { placement } = link;
  const answer = (value: unknown): unknown =>
    request && link.placement === placement && link.send('answer', request, value);
  (link.services[service] as (...args: unknown[]) => Promise<unknown>)(...args).then(answer, (error) =>
    error instanceof LoadFailure && link.placement === placement ? failLoad(link, request, error) : answer(EIO),
  );
}

function failLoad(link: SandboxLink, request: number, { code, message, cause }: LoadFailure): void {
  const tell = (jobs: number[]): void => {
    for (const id of jobs) link.jobs.listenerOf(id)?.loadFailed(new SandboxError(code, message, { cause }));
  };
  link.call('failLoad', [request], tell, () => {});
}
