import { coverageCalls } from './coverage.ts';
import { descriptorCalls } from './descriptors.ts';
import { digestCalls } from './digests.ts';
import { eventCalls } from './events.ts';
import { identityCalls } from './identity.ts';
import { ioCalls } from './io.ts';
import { mappingCalls } from './mappings.ts';
import { passingCalls } from './passing.ts';
import { pathCalls } from './paths.ts';
import { pollCalls } from './poll.ts';
import { processCalls } from './processes.ts';
import { semaphoreCalls } from './semaphores.ts';
import { sessionCalls } from './session.ts';
import { signalCalls } from './signals.ts';
import { socketCalls } from './sockets.ts';
import { systemCalls } from './system.ts';
import { threadCalls } from './threads.ts';

/**
 * Every system call. Each takes the calling process and plain data, and gives plain data, a negative errno or BLOCKED.
 * So a program in another worker can make them by message.
 */
export const calls = {
  ...pathCalls,
  ...ioCalls,
  ...descriptorCalls,
  ...digestCalls,
  ...identityCalls,
  ...eventCalls,
  ...semaphoreCalls,
  ...mappingCalls,
  ...pollCalls,
  ...signalCalls,
  ...processCalls,
  ...sessionCalls,
  ...coverageCalls,
  ...socketCalls,
  ...passingCalls,
  ...systemCalls,
  ...threadCalls,
};

export type Calls = typeof calls;
