/** Runs in every engine: one leg of a deterministic script's run, from its start or a live snapshot to its end or a stop. */
import { Runtime, Sandbox } from 'hermitsh';

/** Bytes travel between engines as JSON. */
function toText(bytes: Uint8Array) {
  let text = '';
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return text;
}
const toBytes = (text: string) => Uint8Array.from(text, (character) => character.charCodeAt(0));

/** A turn lasts 2 ms. So if each reading of the clock is this much later, it has one step or none. */
const ONE_STEP_MS = 1.5;
const NO_STEP_MS = 2.5;

/**
 * A slot of its own on this thread, whose clock stands still until it has been read so many times. A deterministic
 * sandbox reads it before each step of a process, so that ends its turn at a chosen step. It gets no further turn.
 */
function stoppableSlot() {
  const [key] = Object.getOwnPropertySymbols(Runtime);
  const { loop } = Runtime[key];
  const slot = { steps: 0, stopAt: Infinity, stop() {}, isStopped: false, runtime: undefined };
  let now = loop.preciseNow();
  const preciseNow = () => {
    const past = slot.steps++ - slot.stopAt;
    if (past === 0) queueMicrotask(slot.stop);
    if (past >= 0) now += slot.isStopped ? NO_STEP_MS : ONE_STEP_MS;
    return now;
  };
  // Only a sandbox's turn comes with the time that the last one took.
  const soon = (callback, keepAlive, workedMs) =>
    loop.soon(() => (slot.isStopped && workedMs !== undefined) || callback(), keepAlive, workedMs);
  class Stoppable extends Runtime {
    static [key] = { ...Runtime[key], loop: { ...loop, preciseNow, soon } };
  }
  slot.runtime = new Stoppable({ workers: false, memoryBytes: Infinity });
  return slot;
}

const slots = [];
let workers: Runtime;

/** Starts a session, a program in mid-conversation and a shell with a half-typed line. */
export async function beginWork() {
  await using sandbox = await Sandbox.create({ programs: globalThis.edgePrograms });
  await (await sandbox.session('s')).exec(
    'cd /tmp; v=kept; f() { echo "$v $PWD"; }; sleep 999 & exec 3<>log; rm log; echo open >&3',
  );
  const awk = await sandbox.spawn('awk', ['{ print sum += $1; fflush() }']);
  await (await awk.stdin()).writeString('40\n');
  await (await awk.stdout()).next();
  await showing('6 *', async (onOutput) => (await sandbox.startShell({ onOutput })).write('echo $((6 *'));
  return { pid: await awk.id(), snapshot: toText(await sandbox.snapshot({ live: true })) };
}

export async function finishWork({ pid, snapshot }) {
  await using sandbox = await Sandbox.create({ programs: globalThis.edgePrograms, snapshot: toBytes(snapshot) });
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

export async function close() {
  await workers?.dispose();
  workers = undefined;
}

async function collect(reading, output, name) {
  for await (const bytes of (await reading).bytes()) output[name] += toText(bytes);
}

async function fromStart(sandbox, { script, stdin, user }, output) {
  const result = await sandbox.exec(script, { stdin, user, encoding: 'bytes' }).catch((error) => {
    if (error.code !== 'DISPOSED') throw error;
    return error.result;
  });
  Object.assign(output, { stdout: toText(result.stdout), stderr: toText(result.stderr) });
  return result.exitCode;
}

const FIRST_PID = 100;

async function fromSnapshot(sandbox, output) {
  const execution = await sandbox.attach(FIRST_PID);
  const streams = ['stdout', 'stderr'].map((name) => collect(execution[name](), output, name));
  const [{ exitCode }] = await Promise.all([execution.wait(), ...streams]);
  return exitCode;
}

/**
 * `place` is the number of a stoppable slot, or 'worker'. It gives what was printed, and `snapshot` if it was stopped
 * after `stopAt` steps. Otherwise it gives `exitCode`, `files` and how many `steps` it took.
 */
export async function runLeg(run, place, from?: string | null, stopAt?: number | null) {
  if (place === 'worker') workers ??= new Runtime({ slots: 1, memoryBytes: Infinity });
  else slots[place] ??= stoppableSlot();
  const slot = slots[place] ?? { runtime: workers };
  await using sandbox = await Sandbox.create({
    programs: globalThis.edgePrograms,
    env: run.env,
    ...(from ? {} : { files: run.files }),
    ...run.options,
    ...(from && { snapshot: toBytes(from), files: undefined }),
    runtime: slot.runtime,
    deterministic: { seed: run.seed },
  });
  const output = { stdout: '', stderr: '' };
  let [isOver, isSaving, isClosed] = [false, false, false];
  const stopped = new Promise<Uint8Array>((resolve) => {
    // A sandbox that is settling takes no call, so it is held only once it has taken one.
    const stop = async () => {
      await sandbox.processes().catch(() => {});
      if (isOver) return;
      isSaving = true;
      resolve(sandbox.snapshot({ live: true }));
      // Saving takes turns. The first call is answered when that is done, and the others hold the sandbox until we can.
      const saved = sandbox.processes();
      for (let holds = 0; holds < 2; holds++) sandbox.checkpoint().catch(() => {});
      await saved.catch(() => {});
      slot.isStopped = !isClosed;
    };
    Object.assign(slot, { steps: 0, stopAt: stopAt ?? Infinity, stop });
  });
  try {
    const ended = from ? fromSnapshot(sandbox, output) : fromStart(sandbox, run, output);
    let exitCode: number | undefined;
    const finished = ended.then((code) => {
      exitCode = code;
    });
    await Promise.race([finished, stopped]);
    const { steps } = slot;
    isOver = true;
    const snapshot = isSaving && toText(await stopped);
    // Whatever it printed before the stop is on its way to a reader, and so is its end if it got there.
    for (let turn = 0; isSaving && turn < 3; turn++) await new Promise((resolve) => setTimeout(resolve));
    if (exitCode !== undefined) {
      Object.assign(slot, { stopAt: Infinity, isStopped: false });
      return { ...output, exitCode, steps, files: toText(await sandbox.snapshot()) };
    }
    await sandbox.dispose();
    await finished.catch(() => {});
    return { ...output, steps, snapshot };
  } finally {
    isClosed = true;
    Object.assign(slot, { stopAt: Infinity, isStopped: false });
  }
}
