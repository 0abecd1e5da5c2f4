/** Runs in every engine: one leg of a run, from its start or a live snapshot to its end or a stop. */
import { Runtime, Sandbox } from 'hermitsh';
import { STAND_STILL } from '../../src/base/stand-still.ts';

export interface Run {
  script: string;
  /** Without one, the sandbox is not deterministic. */
  seed?: number;
  /** Of `Sandbox.create`. */
  options?: object;
  /** Files, `lazyFiles` and `stdin` have one character a byte. */
  files?: Record<string, string>;
  lazyFiles?: Record<string, string>;
  stdin?: string;
  /** The other options of `exec`. */
  call?: object;
  /** In place of `exec`: the script is spawned, or there is an interactive shell. */
  via?: 'spawn' | 'shell';
  /** For those two: what is sent, in turn, once stdout has shown each text. A number is a signal. */
  cues?: [shown: string, sent: string | number][];
}

/** What a leg passes to the next. Output has one character a byte. */
export interface Baton {
  stdout: string;
  stderr: string;
  cuesDone: number;
  /** After a stop. */
  snapshot?: Uint8Array;
  /** At the end: the exit code or the error's code, a hash of all the files, and the steps of this leg. */
  ending?: number | string;
  files?: string;
  steps?: number;
}

function toText(bytes: Uint8Array) {
  let text = '';
  for (let at = 0; at < bytes.length; at += 8192)
    text += String.fromCharCode.apply(null, bytes.subarray(at, at + 8192));
  return text;
}

function toBytes(text: string) {
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** Starts a session, a program in mid-conversation and a shell with a half-typed line. */
async function beginWork() {
  await using sandbox = await Sandbox.create({ programs: globalThis.edgePrograms });
  await (await sandbox.session('s')).exec(
    'cd /tmp; v=kept; f() { echo "$v $PWD"; }; sleep 999 & exec 3<>log; rm log; echo open >&3',
  );
  const awk = await sandbox.spawn('awk', ['{ print sum += $1; fflush() }']);
  await (await awk.stdin()).writeString('40\n');
  await (await awk.stdout()).next();
  await showing('6 *', async (onOutput) => (await sandbox.startShell({ onOutput })).write('echo $((6 *'));
  return { pid: await awk.id(), snapshot: await sandbox.snapshot({ live: true }) };
}

async function finishWork({ pid, snapshot }) {
  await using sandbox = await Sandbox.create({ programs: globalThis.edgePrograms, snapshot });
  const { stdout } = await (await sandbox.session('s')).exec('f; cat /dev/fd/3; kill $!; wait $!; echo $?');
  const awk = await sandbox.attach(pid);
  await (await awk.stdin()).writeString('2\n');
  await showing('42\r\n', async (onOutput) => (await sandbox.attachShell({ onOutput })).write(' 7))\r'));
  return { session: stdout, sum: await (await awk.stdout()).next(), lost: sandbox.lostProcesses };
}

function showing(text: string, start) {
  let screen = '';
  return new Promise((resolve, reject) => {
    start((more) => {
      screen += more;
      if (screen.includes(text)) resolve(screen);
    }).catch(reject);
  });
}

const FIRST_PID = 100;

async function viaExec(sandbox: Sandbox, { script, stdin, call }: Run, baton: Baton) {
  const keep = ({ stdout, stderr }) => Object.assign(baton, { stdout: toText(stdout), stderr: toText(stderr) });
  try {
    const result = await sandbox.exec(script, { ...call, stdin: stdin && toBytes(stdin), encoding: 'bytes' });
    keep(result);
    return result.exitCode;
  } catch (error) {
    if (error.result) keep(error.result);
    throw error;
  }
}

async function viaExecution(execution, baton: Baton, follow) {
  const stdin = await execution.stdin();
  const look = () => follow((sent) => (typeof sent === 'number' ? execution.kill(sent) : stdin.writeString(sent)));
  const collect = async (name: 'stdout' | 'stderr') => {
    const reader = (await execution[name]()).bytes().getReader();
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      baton[name] += toText(next.value);
      look();
    }
  };
  look();
  const [streams, exit] = [[collect('stdout'), collect('stderr')], execution.wait()];
  await Promise.allSettled([...streams, exit]);
  await Promise.all(streams);
  return (await exit).exitCode;
}

/** It ends with its last cue, since a copy in which the shell has exited would have none to attach. */
function viaShell(sandbox: Sandbox, isResumed: boolean, baton: Baton, follow) {
  // A shell that is attached shows its screen again.
  baton.stdout = '';
  return new Promise<number>((resolve, reject) => {
    let look = () => {};
    const onOutput = (text: string) => {
      baton.stdout += text;
      look();
    };
    sandbox[isResumed ? 'attachShell' : 'startShell']({ onOutput }).then(async (shell) => {
      look = () => follow((keys) => (keys ? shell.write(keys) : resolve(0)));
      look();
      reject((await shell.closed).error ?? Object.assign(new Error('the shell has ended'), { code: 'DISPOSED' }));
    }, reject);
  });
}

let ownRuntime: Runtime | undefined;

/** Stops after `stopAt` steps, unless it ends first. With `apart`, it has a slot that no other Runtime has. */
async function runLeg(run: Run, apart: boolean, from?: Baton | null, stopAt?: number | null): Promise<Baton> {
  if (apart) ownRuntime ??= new Runtime({ slots: 1, memoryBytes: Infinity });
  const files = [
    ...Object.entries(run.files ?? {}).map(([path, text]) => [path, toBytes(text)]),
    ...Object.entries(run.lazyFiles ?? {}).map(([path, text]) => [path, async () => toBytes(text)]),
  ];
  await using sandbox = await Sandbox.create({
    programs: globalThis.edgePrograms,
    files: Object.fromEntries(files),
    ...run.options,
    ...(from && { snapshot: from.snapshot, files: undefined }),
    runtime: apart ? ownRuntime : undefined,
    deterministic: run.seed !== undefined && { seed: run.seed },
  });
  const baton: Baton = { stdout: '', stderr: '', cuesDone: 0, ...from, snapshot: undefined };
  let isStopped = false;
  const follow = (send) => {
    for (const [shown, sent] of run.cues?.slice(baton.cuesDone) ?? []) {
      if (isStopped || !baton.stdout.includes(shown)) return;
      baton.cuesDone++;
      Promise.resolve(send(sent)).catch(() => {});
    }
  };
  const work = async () => {
    if (run.via === 'shell') return viaShell(sandbox, Boolean(from), baton, follow);
    if (from) return viaExecution(await sandbox.attach(FIRST_PID), baton, follow);
    if (run.via === 'spawn') return viaExecution(await sandbox.spawn('bash', ['-c', run.script]), baton, follow);
    return viaExec(sandbox, run, baton);
  };
  const stopped = sandbox[STAND_STILL](stopAt ?? Infinity).then(() => (isStopped = true));
  const ended = work().catch((error) => {
    if (error.code === 'LIMIT' || (isStopped && error.code === 'DISPOSED')) return error.code;
    throw error;
  });
  const ending = await Promise.race([ended, stopped]);
  if (ending !== true) {
    const steps = await sandbox[STAND_STILL](0);
    const hash = await crypto.subtle.digest('SHA-256', await sandbox.snapshot());
    return { ...baton, ending, steps, files: btoa(toText(new Uint8Array(hash))) };
  }
  const snapshot = await sandbox.snapshot({ live: true });
  // Its readers then get all that it has printed.
  await sandbox.dispose();
  const late = await ended;
  // A signal can end it while it stands still.
  return late === 'DISPOSED' ? { ...baton, snapshot } : { ...baton, ending: late };
}

export const CALLS = { runLeg, beginWork, finishWork };

/** A line of JSON, and then the bytes of the one snapshot that it may have. */
export function pack(value: unknown) {
  const bytes = [];
  const json = JSON.stringify(value, (key, member) => (key === 'snapshot' && member ? bytes.push(member) : member));
  return new Blob([json, '\n', ...bytes]);
}

export async function unpack(response: Response) {
  const bytes = new Uint8Array(await response.arrayBuffer());
  const end = bytes.indexOf(10);
  const json = new TextDecoder().decode(bytes.subarray(0, end));
  return JSON.parse(json, (key, member) => (key === 'snapshot' ? bytes.subarray(end + 1) : member));
}

/** See shared-engines.ts. */
export async function answer(url: string) {
  const [name, ...args] = await unpack(await fetch(url));
  await fetch(url, { method: 'POST', body: pack(await CALLS[name](...args)) });
}
