/** Measures the longest time for which one job holds a thread: the host's with workers, and a slot's without. */
import { readFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { Runtime, type Sandbox, type SandboxOptions } from 'hermitsh';
import { assemble } from '../test/wasi/build.ts';
import { report } from './support/report.ts';

interface Job {
  readonly before?: string;
  readonly commands?: SandboxOptions['commands'];
  run(sandbox: Sandbox): Promise<unknown>;
}

const script = (text: string, before?: string): Job => ({ before, run: (sandbox) => sandbox.exec(text) });
const repeated = (line: string, size: string): string => `yes $'${line}' | head -c ${size}`;
const BIG_FILE = `${repeated('é text', '200M')} > f`;
const BIG_FOLDER = 'mkdir d; cd d; seq 120000 | shuf | xargs touch';
const BIG_HEAP = 'BEGIN { for (i = 0; i < 200; i++) a[i] = sprintf("%1000000s", i)';
const PASTE = Buffer.alloc(15_000_000, 'a line of text\n').toString();
const BYTES = new Uint8Array(300_000_000).fill(120);
const DIGITS = Buffer.alloc(64_000_000, 'a1').toString();
const INPUT = Buffer.alloc(64_000_000, 'é text\n').toString();

async function readLines(sandbox: Sandbox): Promise<void> {
  const execution = await sandbox.spawn('bash', ['-c', repeated('y', '4M')]);
  await execution.wait();
  for await (const _ of await execution.stdout());
}

async function writeToProgram(sandbox: Sandbox): Promise<void> {
  const execution = await sandbox.spawn('wc', ['-c']);
  const input = await execution.stdin();
  await Promise.all([input.write(BYTES), input.close(), execution.wait()]);
}

async function diffLargeFile(sandbox: Sandbox): Promise<void> {
  await sandbox.exec(`${repeated('é text', '20M')} > f`);
  const since = await sandbox.checkpoint();
  await sandbox.exec('echo more >> f');
  await sandbox.diff({ since });
}

async function paste(sandbox: Sandbox): Promise<void> {
  const shell = await sandbox.startShell();
  shell.write('exec wc -c\r');
  await sandbox.exec('sleep .3');
  shell.write(PASTE);
  shell.write('\x04');
  await shell.closed;
}

/** Many small functions, each with a loop and a call, so that all of them are rewritten. */
function largeProgram(): Uint8Array {
  const work = '(local.set $x (i32.mul (i32.add (local.get $x) (i32.load (local.get $x))) (i32.const 31)))'.repeat(16);
  const funcs = Array.from(
    { length: 18_000 },
    (_, n) => `(func $f${n} (param $x i32) (loop ${work} (call $f${n >> 1} (local.get $x)) (br_if 0 (local.get $x))))`,
  );
  return assemble(`(module (memory (export "memory") 1) (func (export "_start")) ${funcs.join('')})`);
}

const LARGE_PROGRAM = largeProgram();

async function runLargeProgram(sandbox: Sandbox): Promise<void> {
  // A custom section of its own keeps it out of the cache.
  await sandbox.fs.writeFile('p', LARGE_PROGRAM, { mode: 0o755 });
  await sandbox.exec(`printf '\\0\\6\\5%05d' $RANDOM >> p; ./p`);
}

const JOBS: Readonly<Record<string, Job>> = {
  'output: 60 MB of colour': script(repeated('\\e[1mx', '60M')),
  'output: 60 MB that is not ASCII': script(repeated('é text', '60M')),
  'output: 60 MB in one escape sequence': script("printf '\\e]'; head -c 60M /dev/zero | tr '\\0' x"),
  'output: 60 MB as bytes': { run: (sandbox) => sandbox.exec('head -c 60M /dev/zero', { encoding: 'bytes' }) },
  'output: 20 MB on a terminal': { run: (sandbox) => sandbox.exec(repeated('é', '20M'), { terminal: { write() {} } }) },
  'output: two million lines, read afterwards': { run: readLines },
  'input: 64 MB of text': { run: (sandbox) => sandbox.exec('wc -c', { stdin: INPUT }) },
  'input: 300 MB of bytes': { run: (sandbox) => sandbox.exec('wc -c', { stdin: BYTES }) },
  'input: 300 MB of bytes in one write': { run: writeToProgram },
  'input: 300 MB of bytes from a command': { commands: { emit: () => ({ stdout: BYTES }) }, ...script('emit | wc -c') },
  'transfer: one read and write of 200 MB': script('dd if=/dev/zero of=f bs=200M count=1'),
  'transfer: 100 MB of random bytes': script('dd if=/dev/urandom of=/dev/null bs=100M count=1'),
  'fs: readFile of 200 MB': { before: BIG_FILE, run: ({ fs }) => fs.readFile('f') },
  'fs: readFile of 200 MB as text': { before: BIG_FILE, run: ({ fs }) => fs.readFile('f', 'utf8') },
  'fs: readFile of 20 MB as base64': { before: 'truncate -s 20M f', run: ({ fs }) => fs.readFile('f', 'base64') },
  'fs: writeFile of 64 MB of text': { run: ({ fs }) => fs.writeFile('f', INPUT) },
  'fs: writeFile of 300 MB of bytes': { run: ({ fs }) => fs.writeFile('f', BYTES) },
  'fs: writeFile of 64 MB of hex': { run: ({ fs }) => fs.writeFile('f', DIGITS, 'hex') },
  'fs: writeFile of 64 MB of base64': { run: ({ fs }) => fs.writeFile('f', DIGITS, 'base64') },
  'fs: a fork with a file of 300 MB': { run: (sandbox) => sandbox.fork({ files: { f: BYTES } }) },
  'fs: diff of a file of 20 MB': { run: diffLargeFile },
  'fs: copyFile of 200 MB': { before: BIG_FILE, run: ({ fs }) => fs.copyFile('f', 'g') },
  'folder: ls of 120,000 files': script('ls d | wc -l', BIG_FOLDER),
  'folder: readdir of 120,000 files': { before: BIG_FOLDER, run: ({ fs }) => fs.readdir('d', { withFileTypes: true }) },
  'folder: toJSON of 120,000 files': { before: BIG_FOLDER, run: ({ fs }) => fs.toJSON('d') },
  'folder: cp of 120,000 files': { before: BIG_FOLDER, run: ({ fs }) => fs.cp('d', 'e', { recursive: true }) },
  'folder: rm of 120,000 files': { before: BIG_FOLDER, run: ({ fs }) => fs.rm('d', { recursive: true }) },
  'process: fork of 200 MB': script('x=$(printf %1000000s); for i in {1..200}; do a[i]=$x; done; (:); (:)'),
  'process: 200 MB among more than there are instances': script(
    `awk '${BIG_HEAP}; system("for i in $(seq 70); do awk \\"BEGIN { system(\\\\\\"sleep 1\\\\\\") }\\" & done; wait") }'`,
  ),
  'process: one string of 100 MB': script(
    'awk \'BEGIN { s = "x"; while (length(s) < 1e8) s = s s; print index(s, "y") }\'',
  ),
  'process: hashing 100 MB': script('b2sum f; sha512sum f; cksum f; cksum -a sm3 f', 'truncate -s 100M f'),
  'process: killing 1,000': script('for i in {1..1000}; do sleep 99 & done; kill -9 -1'),
  'process: killing 1,000 with 4,000 files each, beside a lock and a watch': script(
    `exec 3>f; flock 3; tail -f f & ulimit -n 4096; for i in {1..4000}; do exec {fd}<f; done
    for i in {1..1000}; do sleep 99 & done; kill -9 -1`,
  ),
  'process: one line of 150 MB': script("head -c 150M /dev/zero | tr '\\0' x | sed s/y/z/ | wc -c"),
  'process: 2 MB of arguments': script('/bin/true $(seq 130000); /bin/true $(seq 130000)'),
  'terminal: a paste of 15 MB': { run: paste },
  'program: loading every time zone': script('find /usr/share/zoneinfo | wc -l'),
  'program: preparing 4 MB of code': { run: runLargeProgram },
  'program: a file of 100 MB': script('chmod +x f; ./f; ./f', "printf '\\0asm\\1\\0\\0\\0' > f; truncate -s 100M f"),
};

/** This thread's processor time, so that other load on the machine does not count. */
const threadMs = (): number => Number(readFileSync('/proc/thread-self/schedstat', 'latin1').split(' ')[0]) / 1e6;

async function longestStall({ before = 'true', commands, run }: Job, workers: boolean): Promise<number> {
  await using runtime = new Runtime({ workers });
  const sandbox = await runtime.create({ commands });
  await sandbox.exec(before);
  await setImmediate();
  let [last, longest] = [threadMs(), 0];
  const tick = (): void => {
    const now = threadMs();
    [last, longest] = [now, Math.max(longest, now - last)];
  };
  const timer = setInterval(tick, 1);
  await run(sandbox).finally(() => clearInterval(timer));
  tick();
  return Math.round(longest);
}

// The first stack trace would otherwise parse the source map of this benchmark's own assembler.
process.setSourceMapsEnabled(false);

const both = (job: Job) => async (): Promise<string> =>
  `host ${await longestStall(job, true)} ms, slot ${await longestStall(job, false)} ms`;

await report(Object.fromEntries(Object.entries(JOBS).map(([name, job]) => [name, both(job)])));
