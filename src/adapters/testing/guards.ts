import { type Command, type FetchContext, type NetworkOptions, Sandbox, type SandboxOptions } from 'hermitsh';
import * as is from '../../base/checks.ts';

type Fakes = Pick<SandboxOptions, 'commands' | 'network'>;
type OnAssertion = (error: Error) => void;

/** Those of node:assert, chai and vitest have the name, and those of Jest and of snapshots have one of the fields. */
const isAssertion = (error: unknown): error is Error =>
  is.isObject(error) &&
  (/AssertionError$/.test(`${error.name}`) || 'matcherResult' in error || ('actual' in error && 'expected' in error));

/** Any other error is a way to fake a failure, and stays the script's to handle. */
export async function guard<Result>(
  { failCall }: Pick<FetchContext, 'failCall'>,
  fake: () => Result | Promise<Result>,
  onAssertion?: OnAssertion,
): Promise<Result> {
  try {
    return await fake();
  } catch (error) {
    if (isAssertion(error)) {
      onAssertion?.(error);
      failCall(error);
    }
    throw error;
  }
}

/** The same options, but an assertion that fails in a command or in `network.fetch` fails the call. */
export function withGuards<Options extends Fakes>(options: Options, onAssertion?: OnAssertion): Options {
  const guarded: Fakes = {};
  const { commands, network } = options;
  const guardCommand =
    (command: Command): Command =>
    (context) =>
      guard(context, () => command(context), onAssertion);
  if (commands && is.object[1](commands))
    guarded.commands = Object.fromEntries(
      Object.entries(commands).map(([key, command]) => [
        key,
        typeof command === 'function' ? guardCommand(command) : command,
      ]),
    );
  const fake = network?.fetch;
  if (typeof fake === 'function') {
    const fetch: NetworkOptions['fetch'] = (...args) => guard(args[3], () => fake(...args), onAssertion);
    guarded.network = { ...(network as NetworkOptions), fetch };
  }
  return { ...options, ...guarded };
}

/** `Sandbox.create` for a test: deterministic unless told otherwise, and no script can swallow a failed assertion. */
export async function createSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  is.check('the options of createSandbox', options, is.object);
  return Sandbox.create({ ...withGuards(options), deterministic: options.deterministic ?? true });
}

/** Remembers the first assertion that fails in a fake, in case the test catches the call's rejection. */
export class Assertions {
  first: Error | undefined;

  readonly note = (error: Error): void => {
    this.first ??= error;
  };
}
