import { PlainGuest } from '../../abi/plain/guest.ts';
import { PortedGuest, savePorted } from '../../abi/ported/guest.ts';
import type { ByteString } from '../../base/bytes.ts';
import { SIGHUP } from '../../base/constants.ts';
import { EIO, ENOEXEC, type Errno, isErrno } from '../../base/errno.ts';
import { Inode } from '../../fs/inode.ts';
import { withContents } from '../../kernel/process/exec.ts';
import { exitProcess } from '../../kernel/process/lifecycle.ts';
import { Process } from '../../kernel/process/process.ts';
import { RoutineTask, retry } from '../../kernel/process/routines.ts';
import type { Executable, Launch, Routine, Task } from '../../kernel/process/task.ts';
import { type Kind, type Kinds, kind } from '../../kernel/state/graph.ts';
import { type Class, check, type Fields, type Saved } from '../../kernel/state/saved.ts';
import { CommandTask } from '../command-task.ts';
import type { HostedSandbox, Installed } from '../hosted-sandbox.ts';
import { RefusedTask } from '../plain-loader.ts';
import { RemoteShellTask } from '../shell/remote-shell-task.ts';
import { VisitingShell } from '../shell/visiting-shell.ts';

/** A task gives itself to its process. One that cannot go on gives nothing, and the process is lost. */

type Running = Task & { readonly process: Process };

const buildsFor = ({ kernel }: Process): Installed['builds'] => (kernel.host as HostedSandbox).installed.builds;

const executableIn = (saved: Saved): Executable =>
  saved.has('file') ? { file: saved.object('file', Inode) } : { program: saved.text('program') };

function give(saved: Saved, make: (process: Process) => Task | undefined): object {
  const process = saved.object('process', Process);
  check(!process.task && !process.exited, 'a process has two programs');
  process.task = make(process);
  return {};
}

function* fetchProgram(saved: Saved, agent: Process): Routine<Launch | Errno> {
  const executable = executableIn(saved);
  const prepare = (): Launch | Errno => {
    if (!('file' in executable)) return agent.kernel.loader.prepare(agent, executable);
    const file = withContents(agent, agent.volume.current(executable.file));
    return isErrno(file) ? file : agent.kernel.loader.prepare(agent, { file });
  };
  const launch = 'file' in executable && !executable.file.data ? ENOEXEC : yield* retry(agent, prepare);
  check(launch !== EIO, `${saved.text('program') || 'a program'} could not be loaded`);
  return launch;
}

/** `isKnown` saves loading a program that is not the same. */
const programKind = <T extends Running>(
  type: Class<T>,
  save: (task: T) => Fields,
  isKnown: (saved: Saved, builds: Installed['builds']) => boolean,
): Kind =>
  kind<T, Launch | Errno>({
    type,
    save: (task) => ({ process: task.process, pid: task.process.pid, ...task.process.executable, ...save(task) }),
    *fetch(saved, agent) {
      return isKnown(saved, buildsFor(agent)) ? yield* fetchProgram(saved, agent) : ENOEXEC;
    },
    make: (saved, _, launch) =>
      give(saved, (process) => {
        process.executable = executableIn(saved);
        return isErrno(launch) ? undefined : launch.reviveTask?.(process, saved);
      }),
  });

export function taskKinds(): Kinds {
  const ported = ({ process, state }: PortedGuest): Fields => ({
    build: buildsFor(process).get((process.executable as { program: ByteString }).program),
    ...savePorted(state),
  });
  const isBuilt = (saved: Saved, builds: Installed['builds']): boolean =>
    builds.get(saved.text('program')) === saved.text('build');
  return {
    ported: programKind(PortedGuest, ported, isBuilt),
    /** In a copy it is an ordinary process. */
    visitingShell: programKind(VisitingShell, ported, isBuilt),
    /** Only ever read: a shell comes to its slot to be saved. */
    remoteShell: programKind(RemoteShellTask, () => ({}), isBuilt),
    plain: programKind(
      PlainGuest,
      (guest) => ({ build: guest.program.build, ...guest.save() }),
      (saved, builds) => saved.has('build') && !builds.has(saved.text('program')),
    ),
    refused: kind<RefusedTask, never>({
      type: RefusedTask,
      save: ({ process, cause }) => ({ process, cause }),
      make: (saved) => give(saved, (process) => new RefusedTask(process, saved.text('cause'))),
    }),
    /** Its function runs on the host, for the original alone. */
    command: kind<CommandTask, never>({
      type: CommandTask,
      save: ({ process }) => ({ process }),
      make: (saved) =>
        give(saved, (process) => {
          saved.later('running', () => exitProcess(process, SIGHUP));
          return { run: (fuel) => fuel, dispose(): void {} };
        }),
    }),
    /** Its job starts it again. */
    starting: { type: RoutineTask, save: () => ({}), make: () => ({}) },
  };
}
