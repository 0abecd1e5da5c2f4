// When a client leaves, workerd drops its request: no timer fires and no promise settles, so nothing is disposed of.

const BEAT_MS = 1000;
/** Far more than a frozen clock falls behind in one beat. */
const SILENT_MS = 60_000;

interface Watch {
  readonly lost: () => void;
  /** When another request first saw that it had not beaten since. Each request has its own clock. */
  silentSince?: number;
}

const watches = new Set<Watch>();
let waitUntil: ((work: Promise<void>) => void) | undefined;

// A bundler that does not know this module leaves such an import alone.
import('cloudflare:workers').then(
  (workers) => {
    waitUntil = workers.waitUntil;
  },
  () => {},
);

function reclaim(): void {
  const now = Date.now();
  for (const watch of watches) {
    watch.silentSince ??= now;
    if (now - watch.silentSince > SILENT_MS && watches.delete(watch)) watch.lost();
  }
}

/** Cloudflare extends a request by 30 seconds at most. */
export function holdRequest(lost?: () => void): () => void {
  reclaim();
  let release = (): void => {};
  waitUntil?.(
    new Promise((resolve) => {
      release = resolve;
    }),
  );
  if (!lost) return release;
  const watch: Watch = { lost };
  watches.add(watch);
  const beat = setInterval(() => {
    watch.silentSince = undefined;
  }, BEAT_MS);
  return (): void => {
    watches.delete(watch);
    clearInterval(beat);
    release();
  };
}
