import { type PortedContext, PortedGuest, PROCESS_BASE_BYTES } from '../abi/ported/guest.ts';
import type { PortedModule } from '../abi/ported/instance.ts';
import { compiledSides } from '../abi/ported/side-modules.ts';
import type { ByteString } from '../base/bytes.ts';
import { BLOCKED, ENOEXEC, type Errno, isErrno } from '../base/errno.ts';
import { type Location, locate } from '../fs/locate.ts';
import { type Calls, calls } from '../kernel/calls/index.ts';
import { notify } from '../kernel/notices.ts';
import type { Supervisor } from '../kernel/process/consent.ts';
import type { Process } from '../kernel/process/process.ts';
import type { Executable, Launch, Loader } from '../kernel/process/task.ts';
import { COMMAND_PREFIX } from '../protocol/commands.ts';
import { type JobSpec, PLAIN_PREFIX } from '../protocol/slot.ts';
import { CommandTask, commandLaunch } from './command-task.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';
import { PlainLoader } from './plain-loader.ts';
import { RemoteShellTask } from './shell/remote-shell-task.ts';
import { supervisorOf } from './supervisor.ts';

/** Turns what a sandbox executes into tasks, and fetches programs from the host on first use. */
export class ProgramLoader implements Loader, PortedContext {
  readonly tenant = {};
  readonly calls: Calls = calls;
  readonly sharesPoolWithChildren = true;
  /** The first processes of jobs, until they have their program. */
  readonly starting = new Map<Process, JobSpec>();
  readonly supervisor: Supervisor | undefined;

  readonly #plain: PlainLoader;

  constructor(readonly sandbox: HostedSandbox) {
    this.#plain = new PlainLoader(sandbox);
    this.supervisor = sandbox.settings.supervised ? supervisorOf(sandbox) : undefined;
  }

  get pool(): PortedContext['pool'] {
    return this.sandbox.slot.pool;
  }

  get repeatable(): boolean {
    return this.sandbox.kernel.deterministic;
  }

  standInFor(process: Process, { directory, name }: Location): Executable | Errno | undefined {
    // What `real` starts is the file itself.
    if (!process.hasExecuted && process.parent?.task instanceof CommandTask) return undefined;
    for (const [path, program] of process.kernel.image.standIns) {
      const location = locate(process, process.cwd, path, 'always');
      if (location === BLOCKED) return BLOCKED;
      if (!isErrno(location) && location.directory.ino === directory.ino && location.name === name) return { program };
    }
    return undefined;
  }

  prepare(process: Process, executable: Executable): Launch | Errno {
    if (!('program' in executable)) return this.#plain.file(process, executable.file);
    const { program } = executable;
    if (program.startsWith(COMMAND_PREFIX)) return commandLaunch(this.sandbox, program.slice(COMMAND_PREFIX.length));
    if (program.startsWith(PLAIN_PREFIX)) return this.#plain.named(process, program.slice(PLAIN_PREFIX.length));
    return this.#preparePorted(process, program);
  }

  /** All share a key, so they go one at a time, however many processes want theirs. */
  compileSide(process: Process, bytes: Uint8Array): Errno {
    return process.needs('a side module', (finish) =>
      this.sandbox.ask('loadSide', [bytes], (outcome) => {
        if (!isErrno(outcome)) compiledSides.set(bytes, outcome);
        finish(isErrno(outcome) ? outcome : 0);
      }),
    );
  }

  #preparePorted(process: Process, name: ByteString): Launch | Errno {
    const { sandbox } = this;
    const key = sandbox.installed.moduleKeys.get(name);
    if (key === undefined) return ENOEXEC;
    const program = sandbox.slot.modules.get(key);
    if (program)
      return {
        bytes: PROCESS_BASE_BYTES,
        createTask: () => this.#createTask(process, program),
        reviveTask: (owner, saved) => new PortedGuest(owner, this, program).revive(saved),
      };
    return process.needs(`program ${name}`, (finish) =>
      sandbox.ask('loadProgram', [name], (module) => {
        if (!isErrno(module)) sandbox.slot.addModule(key, module);
        // A terminal has no call to fail with the cause.
        else if (process.posixSession.terminal?.hasKeyboard)
          notify(process, `hermitsh: could not load ${name}; check the connection and try again`);
        finish(isErrno(module) ? module : 0);
      }),
    );
  }

  #createTask(process: Process, program: PortedModule): PortedGuest | RemoteShellTask {
    const { sandbox } = this;
    const spec = this.starting.get(process);
    this.starting.delete(process);
    if (spec?.shellPort) {
      const shell = new RemoteShellTask(sandbox, process, program, spec.shellPort);
      shell.start();
      return shell;
    }
    const guest = new PortedGuest(process, this, program);
    const runsScript =
      spec?.script && !spec.terminal && program.name.endsWith('/bash.wasm') && process.argv === spec.argv;
    const startUp = runsScript ? sandbox.slot.startUpImages.find(program, this, process) : undefined;
    if (!startUp || !process.useMemory(startUp.bytes)) return guest;
    process.signals.inherit(startUp.signals);
    return guest.continueFrom(startUp.image);
  }
}
