import type { Coverage } from 'hermitsh';

/** What the reporter in vitest's main process and the fixtures in its workers tell each other. */

export const WANTS_COVERAGE = 'hermitshCoverage';

export interface CoverageMeta {
  hermitshCoverage?: Coverage[];
}
