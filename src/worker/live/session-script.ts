import { type PortedContext, PortedGuest } from '../../abi/ported/guest.ts';
import { type ByteString, toByteString } from '../../base/bytes.ts';
import { O_RDWR, O_WRONLY } from '../../base/constants.ts';
import { ENOEXEC, type Errno } from '../../base/errno.ts';
import { MemoryDevice } from '../../kernel/files/devices.ts';
import { HostOutput, NO_RECEIVER } from '../../kernel/files/host-streams.ts';
import { Job } from '../../kernel/process/job.ts';
import type { Process } from '../../kernel/process/process.ts';
import { scratchKernel } from '../../kernel/scratch.ts';
import type { HostedSandbox } from '../hosted-sandbox.ts';
import { INTERRUPT_SIGNAL, textOf } from '../hosted-session.ts';

/** A descriptor that no trap's output goes to. */
const FD = 199;
const BETWEEN = '\0';
const SCRIPT = `\\builtin trap - DEBUG ERR RETURN; \\builtin set +eux
{ \\builtin declare -p; \\builtin printf '\\0'; \\builtin shopt -p extglob; \\builtin declare -f; \\builtin alias -p; } >&${FD}`;

/** The variables that bash keeps up itself. Each declaration is one line, since bash quotes a newline. */
const BASHS_OWN =
  /^declare -\S+ (BASH\w*|COMP_WORDBREAKS|DIRSTACK|EPOCH\w+|E?UID|FUNCNAME|GROUPS|HISTCMD|LINENO|PIPESTATUS|PPID|PWD|S?RANDOM|SECONDS|SHELLOPTS|SHLVL|_)(=.*)?\n/gm;

const STEPS_PER_INTERRUPT = 50;
const MIN_STEPS = 2000;
const BYTES_PER_STEP = 32;

const scripts = new WeakMap<object, ByteString | undefined>();

/** A script that gives a new shell the variables, functions and aliases of a session's. */
export function sessionScript(sandbox: HostedSandbox, shell: Process, isRunning: boolean): ByteString | undefined {
  const guest = shell.task instanceof PortedGuest && shell.task.program.name.endsWith('/bash.wasm') && shell.task;
  const image = guest ? guest.state.image : undefined;
  if (!guest || !image) return undefined;
  if (!scripts.has(image)) scripts.set(image, askCopy(sandbox, guest, isRunning));
  return scripts.get(image);
}

/** A copy of the shell is asked, in a kernel where it can reach nothing. If it is running a script, it drops that. */
function askCopy({ kernel, loader }: HostedSandbox, guest: PortedGuest, isRunning: boolean): ByteString | undefined {
  const limits = { ...kernel.limits, processes: 1, fsBytes: 0 };
  const scratch = scratchKernel(kernel.image, { prepare: () => ENOEXEC }, limits);
  let state: 'running' | 'idle' | 'asked' | 'done' = isRunning ? 'running' : 'idle';
  let printed = '';
  const receive = (source: Uint8Array, at: number, count: number): void => {
    printed += toByteString(source, at, at + count);
  };
  const job = new Job({ leaderExited(): void {}, outOfFuel(): void {} }, Infinity);
  scratch.counters.nextPid = guest.process.pid;
  const copy = scratch.createProcess(job);
  const text = textOf({ text: SCRIPT, cwd: undefined, env: [], keepShell: true });
  job.leader = copy;
  job.scripts = {
    scriptDone(): void {
      state = state === 'asked' ? 'done' : 'idle';
    },
    nextScript(room: number): ByteString | Errno {
      if (state === 'done') return copy.sleep();
      if (text.length <= room) state = 'asked';
      copy.descriptors.put(FD, new HostOutput(scratch, { ...NO_RECEIVER, receive }, Infinity).open(O_WRONLY), false);
      return text;
    },
  };
  for (const fd of [0, 1, 2])
    copy.descriptors.put(fd, new MemoryDevice(O_RDWR, kernel.image.nullDevice, scratch.random), false);
  copy.signals.inherit(guest.process.signals);
  const context: PortedContext = { pool: loader.pool, tenant: loader.tenant, calls: loader.calls };
  copy.task = Object.assign(new PortedGuest(copy, context, guest.program), { state: guest.state });
  copy.wake();
  const maxSteps = MIN_STEPS + guest.process.memoryBytes / BYTES_PER_STEP;
  for (let steps = 0; steps < (state === 'running' ? MIN_STEPS : maxSteps) && !copy.exited; steps++) {
    if (state === 'running' && steps % STEPS_PER_INTERRUPT === 0) copy.signal(INTERRUPT_SIGNAL);
    if (!scratch.step() && state !== 'running') break;
  }
  scratch.killEverything();
  const [variables, definitions] = printed.split(BETWEEN);
  return (state as string) === 'done' ? variables.replace(BASHS_OWN, '') + definitions : undefined;
}
