import { once } from 'node:events';
import { type Execution, type OutputReader, type Sandbox, SandboxError } from 'hermitsh';
import stripAnsi from 'strip-ansi';
import { exitCodeFor } from './usage.ts';

const FORWARDED_SIGNALS = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2'] as const;

async function feed(execution: Execution): Promise<void> {
  const stdin = await execution.stdin();
  try {
    for await (const chunk of process.stdin) await stdin.write(chunk);
  } finally {
    await stdin.close();
  }
}

/** If our own reader leaves, so do we, and the script gets SIGPIPE. */
async function relay(output: OutputReader, destination: NodeJS.WriteStream): Promise<void> {
  let broken = false;
  destination.on('error', () => {
    broken = true;
  });
  for await (const chunk of output.bytes()) {
    if (!destination.write(chunk)) await once(destination, 'drain').catch(() => {});
    if (broken) break;
  }
}

/** Streams this process's input and output through bash, as bytes. */
async function stream(execution: Execution): Promise<number> {
  const [stdout, stderr] = await Promise.all([execution.stdout(), execution.stderr()]);
  const outcomes = await Promise.allSettled([
    execution.wait(),
    relay(stdout, process.stdout),
    relay(stderr, process.stderr),
  ]);
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  return (await execution.wait()).exitCode;
}

/** Leaves the output unread until the end, so that the sandbox's limit on it holds. */
async function report(execution: Execution): Promise<number> {
  let error: SandboxError | undefined;
  const failed = (cause: unknown): void => {
    if (!(cause instanceof SandboxError)) throw cause;
    error ??= cause;
  };
  const status = await execution.wait().catch(failed);
  const readAll = async (output: OutputReader): Promise<string> => {
    const chunks: Uint8Array[] = [];
    await output
      .bytes()
      .pipeTo(new WritableStream({ write: (chunk) => void chunks.push(chunk) }))
      .catch(failed);
    return stripAnsi(Buffer.concat(chunks).toString());
  };
  const [stdout, stderr] = await Promise.all([execution.stdout().then(readAll), execution.stderr().then(readAll)]);
  const exitCode = error ? exitCodeFor(error) : (status?.exitCode as number);
  console.log(
    JSON.stringify({
      stdout,
      stderr,
      exitCode,
      error: error && { code: error.code, message: error.message.split('\n\n')[0] },
    }),
  );
  return exitCode;
}

export async function runPiped(
  sandbox: Sandbox,
  bashArgs: string[],
  { timeoutMs, json }: { timeoutMs?: number; json: boolean },
): Promise<number> {
  const execution = await sandbox.spawn('bash', bashArgs, { timeoutMs });
  for (const signal of FORWARDED_SIGNALS) process.on(signal, () => void execution.kill(signal));
  // A script need not read all of its input.
  feed(execution).catch(() => {});
  try {
    return await (json ? report(execution) : stream(execution));
  } finally {
    process.stdin.destroy();
  }
}
