import type { Coverage, ForkOptions, Sandbox, SandboxOptions } from 'hermitsh';
import { afterAll, test as base, inject, type TestAPI, type TestContext } from 'vitest';
import * as is from '../base/checks.ts';
import { Assertions, createSandbox, withGuards } from './testing/guards.ts';
import { type CoverageMeta, WANTS_COVERAGE } from './testing/vitest-meta.ts';

export { type Stub, type StubCall, stub } from './testing/stub.ts';

export interface SandboxFixtures<Options = SandboxOptions> {
  /** Fresh for each test that names it, and deterministic unless `sandboxOptions` says otherwise. */
  sandbox: Sandbox;
  /** Replace it with `test.extend` to give the sandbox files, commands or a snapshot. */
  sandboxOptions: Options;
}

/** `coverage` holds what has been counted that no test has reported yet, and is absent if nothing is counted. */
type Opened = { readonly sandbox: Sandbox; readonly coverage: Coverage[] | undefined };

async function open(options: SandboxOptions): Promise<Opened> {
  const isWanted = inject(WANTS_COVERAGE as never) === true && options.coverage !== false;
  const sandbox = await createSandbox(isWanted ? { ...options, coverage: true } : options);
  return { sandbox, coverage: isWanted ? [] : undefined };
}

function testOpening<Options extends SandboxOptions | ForkOptions>(
  openWith: (options: Options) => Promise<Opened>,
): TestAPI<SandboxFixtures<Options>> {
  async function sandbox(
    { sandboxOptions, task }: Pick<SandboxFixtures<Options> & TestContext, 'sandboxOptions' | 'task'>,
    use: (sandbox: Sandbox) => Promise<void>,
  ): Promise<void> {
    const assertions = new Assertions();
    const { sandbox, coverage } = await openWith(
      withGuards(sandboxOptions as SandboxOptions, assertions.note) as Options,
    );
    let isOpen = true;
    sandbox.onDispose(() => {
      isOpen = false;
    });
    try {
      await use(sandbox);
      if (coverage && isOpen)
        (task.meta as CoverageMeta).hermitshCoverage = [...coverage.splice(0), await sandbox.coverage()];
    } finally {
      await sandbox.dispose().catch(assertions.note);
    }
    if (assertions.first && task.result?.state !== 'fail') throw assertions.first;
  }

  /**
   * Before vitest 4.1, which added `override`, a fixture stays bound to the first definition of what it depends on, so a
   * later `sandboxOptions` would not reach `sandbox`. There each `extend` declares all the fixtures again, in one go.
   */
  function testWith(fixtures: object): TestAPI<SandboxFixtures<Options>> {
    const extended = base.extend({ sandboxOptions: {}, sandbox, ...fixtures } as never) as TestAPI<
      SandboxFixtures<Options>
    >;
    if (Reflect.has(extended, 'override')) return extended;
    return Object.assign(extended, { extend: (more: object) => testWith({ ...fixtures, ...more }) });
  }

  return testWith({});
}

export const test: TestAPI<SandboxFixtures> = testOpening(open);
export const it: TestAPI<SandboxFixtures> = test;

/**
 * A `test` whose `sandbox` is a live fork of one that `setUp` has prepared, with its files and processes. That runs once, for
 * the first test that needs it. Here `sandboxOptions` are those of `fork`, such as one test's `commands`.
 */
export function prepare(
  options: SandboxOptions,
  setUp: (sandbox: Sandbox) => unknown,
): TestAPI<SandboxFixtures<ForkOptions>> {
  is.check("the sandbox's options", options, is.object);
  is.check('the set-up', setUp, is.callback);
  let original: Sandbox | undefined;
  let prepared: Promise<Opened> | undefined;
  async function run(): Promise<Opened> {
    const opened = await open(options);
    original = opened.sandbox;
    await setUp(original);
    opened.coverage?.push(await original.coverage());
    return opened;
  }
  afterAll(() => original?.dispose());
  return testOpening<ForkOptions>(async (changes) => {
    prepared ??= run();
    const { sandbox, coverage } = await prepared;
    return { sandbox: await sandbox.fork({ live: true, ...changes }), coverage };
  });
}
