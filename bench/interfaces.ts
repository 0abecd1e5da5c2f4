/** Times each way into a sandbox, in Node, through the worker. */
import { execFileSync } from 'node:child_process';
import { Runtime, Sandbox, type SandboxOptions } from 'hermitsh';
import { megabytes, peakMemory, report } from './support/report.ts';
import { figure, medianMs, mediansMs, timeOnce } from './support/timing.ts';

const SPIN = 'while :; do :; done';
const MIB = 2 ** 20;

const ms = async (run: () => unknown, budgetMs?: number): Promise<string> =>
  `${figure(await medianMs(run, budgetMs))} ms`;
const manyFiles = (count: number): Record<string, string> =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`data/f${n}`, `file ${n}\n`]));

function inSandbox(
  measure: (sandbox: Sandbox) => Promise<string>,
  options?: () => SandboxOptions,
): () => Promise<string> {
  return async () => {
    await using sandbox = await Sandbox.create(options?.());
    return await measure(sandbox);
  };
}

/** Types into a new shell, and waits until it has shown `answer`. */
async function openShell(sandbox: Sandbox): Promise<(keys: string, answer: string) => Promise<void>> {
  let shown = '';
  let check = (): void => {};
  const onOutput = (text: string): void => {
    shown += text;
    check();
  };
  const shell = await sandbox.startShell({ onOutput });
  const type = (keys: string, answer: string): Promise<void> =>
    new Promise((resolve) => {
      shown = '';
      check = (): void => void (shown.includes(answer) && resolve());
      shell.write(keys);
    });
  await type('PS1=ready$((1+1))\r', 'ready2');
  return type;
}

async function keyEcho(sandbox: Sandbox): Promise<string> {
  const type = await openShell(sandbox);
  let presses = 0;
  return ms(() => (presses++ % 2 ? type('\x7f', '\b') : type('x', 'x')));
}

async function cpuBound(slots: number): Promise<number> {
  await using runtime = new Runtime({ slots });
  const sandboxes = [await runtime.create(), await runtime.create()];
  return await medianMs(
    () => Promise.all(sandboxes.map((sandbox) => sandbox.exec('for ((i=0;i<100000;i++)); do :; done'))),
    1000,
  );
}

async function streamThroughCat(sandbox: Sandbox, mebibytes: number): Promise<string> {
  const cat = await sandbox.spawn('cat');
  const [stdin, stdout] = [await cat.stdin(), await cat.stdout()];
  const feed = async (): Promise<void> => {
    const chunk = new Uint8Array(MIB / 4);
    for (let sent = 0; sent < 4 * mebibytes; sent++) await stdin.write(chunk);
    await stdin.close();
  };
  let time = 0;
  const peak = await peakMemory(async () => {
    time = await timeOnce(() => Promise.all([feed(), stdout.bytes().pipeTo(new WritableStream())]));
  });
  return `${figure(time)} ms, peak ${megabytes(peak)}`;
}

const NEW_PROCESS_BUDGET_MS = 1500;
const node = (...args: string[]): unknown => execFileSync(process.execPath, args);

await report({
  'new process to first result: ours, with workers: false, just-bash, and Node doing nothing': async () => {
    const ours = (runtime: string): string =>
      `import { Runtime } from 'hermitsh'; await (await new Runtime(${runtime}).create()).exec('echo hi');`;
    const theirs = "import { Bash } from 'just-bash'; await new Bash().exec('echo hi');";
    const times = await mediansMs(
      [ours(''), ours('{ workers: false }'), theirs, ''].map(
        (source) => () => node('--input-type=module', '-e', source),
      ),
      NEW_PROCESS_BUDGET_MS,
    );
    return `${times.map(figure).join(', ')} ms`;
  },
  'command line, `echo hi`': () => ms(() => node('dist/cli.js', '-c', 'echo hi'), NEW_PROCESS_BUDGET_MS),
  '`spawn` of cat, 100 MB and 1 GB through it': inSandbox(
    async (sandbox) => `${await streamThroughCat(sandbox, 100)}; ${await streamThroughCat(sandbox, 1024)}`,
  ),
  '`Sandbox.create` and `dispose`': () => ms(async () => (await Sandbox.create()).dispose()),
  'the same around one `exec`': () => ms(inSandbox(async (sandbox) => (await sandbox.exec('echo hi')).stdout)),
  '`exec` that writes a file, among 10 files': inSandbox(
    (sandbox) => ms(() => sandbox.exec('echo hi > data/new')),
    () => ({ files: manyFiles(10) }),
  ),
  'the same among 100,000': inSandbox(
    (sandbox) => ms(() => sandbox.exec('echo hi > data/new')),
    () => ({ files: manyFiles(100_000) }),
  ),
  'the same with a shell open': inSandbox(async (sandbox) => {
    await openShell(sandbox);
    return ms(() => sandbox.exec('echo hi > new'));
  }),
  '`exec` with 10 MB in and out': inSandbox((sandbox) => {
    const stdin = 'some text\n'.repeat(MIB);
    return ms(() => sandbox.exec('cat', { stdin }));
  }),
  '`exec` with a variable that changes each time': inSandbox((sandbox) =>
    ms(() => sandbox.exec('echo $N', { env: { N: `${Math.random()}` } })),
  ),
  '`spawn` and `wait`': inSandbox((sandbox) => ms(async () => (await sandbox.spawn('true')).wait())),
  "a session's `echo`": inSandbox(async (sandbox) => {
    const session = await sandbox.session('s');
    return ms(() => session.exec('echo hi'));
  }),
  'the shell, from `echo` to the next prompt': inSandbox(async (sandbox) => {
    const type = await openShell(sandbox);
    return ms(() => type('echo hi\r', 'ready2'));
  }),
  'the shell, a loop of 1,000 appends': inSandbox(async (sandbox) => {
    const type = await openShell(sandbox);
    return ms(() => type('for i in {1..1000}; do echo $i >> log; done\r', 'ready2'));
  }),
  'the shell, echo of a key': inSandbox(keyEcho),
  'the same while an `exec` spins': inSandbox((sandbox) => {
    sandbox.exec(SPIN).catch(() => {});
    return keyEcho(sandbox);
  }),
  '`fs.writeFile` and `readFile`, 100 bytes and 10 MB': inSandbox(async ({ fs }) => {
    const both = (bytes: Uint8Array): Promise<string> =>
      ms(() => fs.writeFile('f', bytes).then(() => fs.readFile('f')));
    return `${await both(new Uint8Array(100))}, ${await both(new Uint8Array(10 * MIB))}`;
  }),
  'CPU-bound work in two sandboxes, two slots against one': async () =>
    `${figure((await cpuBound(1)) / (await cpuBound(2)))}x`,
});
