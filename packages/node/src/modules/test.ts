// The core of node:test: tests, subtests, suites and hooks, run one at a time and reported as they end.

import { inspect } from 'node:util';
import { lacks, unsupported } from '../core/errors.ts';

const HOOKS = ['before', 'after', 'beforeEach', 'afterEach'] as const;
type Hook = (typeof HOOKS)[number];

const totals = { tests: 0, pass: 0, fail: 0, skipped: 0, todo: 0 };
const unfinished = new Set<Test>();

function call(action: Callback, context: object): unknown {
  if (action.length < 2) return action.call(context, context);
  return new Promise((resolve: Callback, reject: Callback): unknown =>
    action.call(context, context, (error?: Error): unknown => (error ? reject(error) : resolve())),
  );
}

/** As in Node, the timer does not keep the process alive. */
function within(timeout: number, work: () => unknown): unknown {
  if (timeout === Infinity) return work();
  return new Promise((resolve: Callback, reject: Callback): void => {
    const timer = setTimeout((): unknown => reject(`test timed out after ${timeout}ms`), timeout).unref();
    (async (): Promise<unknown> => work())()
      .then(resolve, reject)
      .finally((): void => clearTimeout(timer));
  });
}

function timeoutOf(options: Loose, inherited: number = Infinity): number {
  const lacking = ['signal', 'plan'].find((name: string): boolean => options?.[name] !== undefined);
  if (lacking) throw unsupported(`node:test's option ${lacking}`);
  return options?.timeout ?? inherited;
}

class Test {
  readonly hooks: Record<Hook, Callback[]> = { before: [], after: [], beforeEach: [], afterEach: [] };
  readonly indent: string;
  readonly name: string;
  readonly options: Loose;
  readonly timeout: number;
  readonly body: Callback | undefined;
  /** Resolves when every child that has been added so far has ended. */
  queue: Promise<unknown>;
  start!: Callback;
  failure: { error: unknown } | undefined;

  constructor(
    readonly parent: Test | undefined,
    args: Loose[],
    readonly isSuite: boolean,
  ) {
    this.body = args.find((given: unknown): boolean => typeof given === 'function');
    this.options = Object.assign({}, ...args.filter((given: unknown): boolean => typeof given === 'object'));
    this.timeout = timeoutOf(this.options, parent?.timeout);
    this.name = typeof args[0] === 'string' ? args[0] : this.body?.name || '<anonymous>';
    this.indent = parent?.parent ? `${parent.indent}  ` : '';
    this.queue = new Promise((resolve: Callback): unknown => (this.start = resolve));
  }

  add(args: unknown[], isSuite: boolean = false): Promise<unknown> {
    const child = new Test(this, args, isSuite);
    unfinished.add(child);
    const outer = collecting;
    collecting = child;
    try {
      if (isSuite && !child.options.skip) child.body?.();
    } finally {
      collecting = outer;
    }
    this.queue = this.queue.then((): Promise<void> => child.run());
    return this.queue;
  }

  async runHooks(hook: Hook, context: object = {}): Promise<void> {
    const isInherited = hook.endsWith('Each');
    if (hook === 'beforeEach') await this.parent?.runHooks(hook, context);
    for (const action of isInherited ? this.hooks[hook] : this.hooks[hook].splice(0)) await call(action, context);
    if (hook === 'afterEach') await this.parent?.runHooks(hook, context);
  }

  async attempt(step: () => unknown): Promise<void> {
    try {
      await step();
    } catch (error) {
      this.failure ??= { error };
    }
  }

  async run(): Promise<void> {
    const context = {
      ...hooksOf((): Test => this),
      name: this.name,
      mock,
      test: (...args: unknown[]): Promise<unknown> => this.add(args),
      skip: (reason: unknown = true): unknown => Object.assign(this.options, { skip: reason }),
      todo: (reason: unknown = true): unknown => Object.assign(this.options, { todo: reason }),
      diagnostic: (text: string): void => console.log(`${this.indent}ℹ ${text}`),
    };
    if (this.isSuite) console.log(`${this.indent}▶ ${this.name}`);
    if (!this.options.skip) {
      await this.attempt(async (): Promise<void> => {
        await this.parent?.runHooks('before');
        if (!this.isSuite) await this.parent?.runHooks('beforeEach', context);
        this.start();
        await within(this.timeout, async (): Promise<void> => {
          if (!this.isSuite && this.body) await call(this.body, context);
          await this.queue;
        });
      });
      await this.attempt((): unknown => this.runHooks('after', context));
      if (!this.isSuite) await this.attempt((): unknown => this.parent?.runHooks('afterEach', context));
    }
    this.report();
  }

  report(): void {
    unfinished.delete(this);
    const { skip, todo } = this.options;
    const outcome = skip ? 'skipped' : todo ? 'todo' : this.failure ? 'fail' : 'pass';
    console.log(
      `${this.indent}${skip ? '﹣' : this.failure ? '✖' : '✔'} ${this.name}${skip ? ' # SKIP' : todo ? ' # TODO' : ''}`,
    );
    if (this.failure?.error !== undefined) console.log(inspect(this.failure.error).replace(/^/gm, `${this.indent}  `));
    if (!this.isSuite) totals.tests++;
    if (!this.isSuite) totals[outcome]++;
    if (outcome === 'fail' && this.parent) this.parent.failure ??= { error: undefined };
  }
}

function hooksOf(owner: () => Test): object {
  return Object.fromEntries(
    HOOKS.map((hook: Hook): unknown[] => [
      hook,
      (action: Callback, options?: object): void => {
        const timeout = timeoutOf(options);
        owner().hooks[hook].push((context: object): unknown => within(timeout, (): unknown => call(action, context)));
      },
    ]),
  );
}

function declarer(isSuite: boolean): Callback {
  const declare = (...args: unknown[]): Promise<unknown> => collecting.add(args, isSuite);
  const marked = ['skip', 'todo', 'only'].map((mark: string): unknown[] => [
    mark,
    (...args: unknown[]): unknown => declare(...args, { [mark]: true }),
  ]);
  return Object.assign(declare, Object.fromEntries(marked));
}

const mock = {
  fn: lacks('test.mock.fn'),
  method: lacks('test.mock.method'),
  timers: { enable: lacks('test.mock.timers') },
};
const root = new Test(undefined, [], true);
let collecting = root;
root.start();

/** The file's `after` hooks run once its tests have ended, though a server may be keeping the process alive. */
async function finish(): Promise<void> {
  for (let seen: unknown; seen !== root.queue; await new Promise(setImmediate)) {
    seen = root.queue;
    await seen;
  }
  await root.attempt((): unknown => root.runHooks('after'));
  if (root.failure?.error !== undefined) console.log(root.failure.error);
}

const finishSoon = (): unknown =>
  unfinished.size > 0 || totals.tests > 0 ? finish() : setTimeout(finishSoon, 10).unref();
setImmediate(finishSoon);

process.on('exit', (): void => {
  for (const test of unfinished) Object.assign(test, { failure: { error: 'It never finished.' } }).report();
  for (const [name, count] of Object.entries(totals)) console.log(`ℹ ${name} ${count}`);
  if (root.failure) process.exitCode = 1;
});

const test = declarer(false);
const describe = declarer(true);

export default Object.assign(
  test,
  hooksOf((): Test => collecting),
  { test, it: test, describe, suite: describe, mock, run: lacks('test.run') },
);
