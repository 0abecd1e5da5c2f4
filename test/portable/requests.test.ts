import { expect, test, vi } from 'vitest';
import { holdRequest } from '../../src/platform/workerd-requests.ts';

// Local workerd never ends a request that waitUntil holds. Cloudflare does, and its timers then stop.
test('a call is given up once its request has ended, and never while that lives', () => {
  vi.useFakeTimers();
  const [ended, released, alive] = [vi.fn(), vi.fn(), vi.fn()];
  holdRequest(ended);
  holdRequest(released)();
  vi.clearAllTimers();
  holdRequest(alive);
  for (let minute = 0; minute < 5; minute++) {
    vi.advanceTimersByTime(61_000);
    holdRequest()();
  }
  vi.useRealTimers();
  expect([ended, released, alive].map(({ mock }) => mock.calls.length)).toEqual([1, 0, 0]);
});
