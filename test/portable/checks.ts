/** Runs in every engine. Each export does something with the public API and returns what it saw. */
import { Runtime, Sandbox, type SandboxOptions } from 'hermitsh';

let runtime: Runtime;

export async function useWorkers(workers: boolean) {
  await runtime?.dispose();
  runtime = new Runtime({ workers, slots: 2, memoryBytes: Infinity });
}

const create = (options: SandboxOptions = {}) =>
  Sandbox.create({ runtime, programs: globalThis.edgePrograms, ...options });

const codeOf = (call: Promise<unknown>) =>
  call.then(
    () => 'no error',
    (error) => error.code,
  );

export const surroundings = () => ({
  isolated: globalThis.crossOriginIsolated ?? false,
  sharedMemory: 'SharedArrayBuffer' in globalThis,
});

export async function run({ script, files, stdin }, options?: SandboxOptions) {
  await using sandbox = await create({ files, ...options });
  return await sandbox.exec(script, { stdin });
}

export async function execOptions() {
  await using sandbox = await create({ env: { A: 'sandbox' }, files: { '/app/x': '' } });
  let live = '';
  const halves = [Uint8Array.of(0xe2, 0x82), Uint8Array.of(0xac)];
  const stream = new ReadableStream({
    pull: (controller) => (halves.length > 0 ? controller.enqueue(halves.shift()) : controller.close()),
  });
  const stdout = async (script: string, options = {}) => (await sandbox.exec(script, options)).stdout;
  return {
    place: await stdout('echo $A $B $PWD', { env: { B: 'call' }, cwd: '/app' }),
    args: await stdout('printf "[%s]"', { args: ['a b', '$(x)'] }),
    stream: await stdout('cat', { stdin: stream }),
    bytes: [...(await stdout('cat', { stdin: Uint8Array.of(0, 255, 13), encoding: 'bytes' }))],
    stripped: await stdout('printf "\\e[31mred\\e[0m"', { onStdout: (text: string) => (live += text) }),
    live,
    missingCwd: await codeOf(sandbox.exec('true', { cwd: '/nowhere' })),
  };
}

export async function timeOut(script: string) {
  await using sandbox = await create();
  // The programs are loaded first, so that the time is spent in the loop.
  await sandbox.exec('echo kept > file; awk 1 /dev/null; cat /dev/null');
  const code = await codeOf(sandbox.exec(script, { timeoutMs: 100 }));
  return [code, (await sandbox.exec('cat file')).stdout];
}

/** Both ends are always ready, so nothing but the sandbox itself can give timers a turn. */
export async function timeOutWhileStreaming() {
  await using sandbox = await create();
  const stdin = (async function* () {
    for (;;) yield 'x';
  })();
  const fed = await codeOf(sandbox.exec('cat > /dev/null', { stdin, timeoutMs: 100 }));
  const reader = (await (await sandbox.spawn('cat', ['/dev/zero'], { timeoutMs: 100 })).stdout()).bytes().getReader();
  const drain = async () => {
    while (!(await reader.read()).done);
  };
  return [fed, await codeOf(drain())];
}

export async function abort() {
  await using sandbox = await create();
  const controller = new AbortController();
  const options = { signal: controller.signal, onStdout: () => controller.abort() };
  return await codeOf(sandbox.exec('echo; while :; do :; done', options));
}

export async function exceed(limits: SandboxOptions['limits'], script: string) {
  await using sandbox = await create({ limits });
  return await codeOf(sandbox.exec(script));
}

export async function converse() {
  await using sandbox = await create();
  const sed = await sandbox.spawn('sed', ['-u', 's/^/got /']);
  const [stdin, stdout] = [await sed.stdin(), await sed.stdout()];
  const lines = [];
  for (const word of ['one', 'two']) {
    await stdin.writeString(`${word}\n`);
    lines.push(await stdout.next());
  }
  await sed.kill('SIGTERM');
  return [lines, await sed.wait(), await stdout.next()];
}

export async function useFiles() {
  await using sandbox = await create({ files: { '/app/lazy': async () => 'loaded\n' } });
  await sandbox.fs.writeFile('/app/é', 'from the host\n');
  await sandbox.exec('cd /app; cat lazy é > both');
  await using copy = await sandbox.fork();
  await copy.exec('rm /app/both');
  return {
    both: await sandbox.fs.readFile('/app/both', 'utf8'),
    inCopy: await codeOf(copy.fs.stat('/app/both')),
  };
}

export async function useShell() {
  await using sandbox = await create();
  let screen = '';
  let check = () => {};
  const shown = (text: string) =>
    new Promise<void>((resolve) => {
      check = () => screen.includes(text) && resolve();
      check();
    });
  const shell = await sandbox.startShell({
    onOutput(text) {
      screen += text;
      check();
    },
  });
  sandbox.shellExec('echo $((6 * 7)) | tr 4 x; echo loop$?; while :; do :; done');
  await shown('loop0');
  shell.write('\x03');
  await shown('^C');
  sandbox.shellExec('exit');
  return { piped: screen.includes('x2\r\n'), ...(await shell.closed) };
}

export async function runAndSnapshot(script: string, seed: number) {
  await using sandbox = await create({ deterministic: { seed } });
  const result = await sandbox.exec(script);
  return { ...result, snapshot: [...(await sandbox.snapshot())].join() };
}
