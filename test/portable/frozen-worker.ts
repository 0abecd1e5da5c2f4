/** The same Worker under production's clock, which local workerd lacks: only the end of a wait moves it. */
import worker from './edge-worker.ts';

let now = 1_800_000_000_000;
const timers = new Map<number, { due: number; callback: () => void }>();
let nextTimer = 1;
const realTimeout = setTimeout;

function fireEarliest() {
  const [next] = [...timers].sort(([, a], [, b]) => a.due - b.due);
  if (!next) return;
  timers.delete(next[0]);
  now = Math.max(now, next[1].due);
  next[1].callback();
}

Date.now = () => now;
performance.now = () => now;
globalThis.setTimeout = (callback, delay) => {
  timers.set(nextTimer, { due: now + delay, callback });
  realTimeout(fireEarliest, 0);
  return nextTimer++;
};
globalThis.clearTimeout = (timer) => timers.delete(timer);
scheduler.wait = (delay) => new Promise((resolve) => setTimeout(resolve, delay));

export default {
  fetch(request: Request) {
    // A request's timers end with it.
    timers.clear();
    return worker.fetch(request, {});
  },
};
