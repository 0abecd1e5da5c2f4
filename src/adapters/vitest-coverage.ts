import type { Coverage } from 'hermitsh';
import type { Reporter, RunnerTask, Vitest } from 'vitest/node';
import { addCoverage } from './testing/project-coverage.ts';
import { type CoverageMeta, WANTS_COVERAGE } from './testing/vitest-meta.ts';

const coveragesIn = (task: RunnerTask): Coverage[] =>
  'tasks' in task ? task.tasks.flatMap(coveragesIn) : ((task.meta as CoverageMeta).hermitshCoverage ?? []);

/** A reporter for vitest that prints nothing, and adds the shell scripts to the report of any coverage provider. */
export default class ShellCoverage implements Reporter {
  #vitest!: Vitest;

  onInit(vitest: Vitest): void {
    this.#vitest = vitest;
    vitest.provide(WANTS_COVERAGE as never, vitest.config.coverage.enabled as never);
  }

  /** vitest calls this with Istanbul's CoverageMap, before it writes the reports and checks the thresholds. */
  onCoverage(map: unknown): void {
    const { state, config } = this.#vitest;
    const total: Coverage = {};
    for (const coverage of state.getFiles().flatMap(coveragesIn)) addCoverage(total, coverage, { root: config.root });
    (map as { merge(coverage: Coverage): void }).merge(total);
  }
}
