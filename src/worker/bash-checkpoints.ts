import type { InstancePool } from '../abi/instance-pool.ts';
import { type PortedContext, PortedGuest, PROCESS_BASE_BYTES } from '../abi/ported/guest.ts';
import { detachImage, type PortedModule, type ProcessImage } from '../abi/ported/instance.ts';
import { O_WRONLY } from '../base/constants.ts';
import { Recent } from '../base/recent.ts';
import { USERS } from '../fs/credentials.ts';
import { SystemImage } from '../fs/image/system-image.ts';
import type { Inode } from '../fs/inode.ts';
import { calls } from '../kernel/calls/index.ts';
import { HostOutput } from '../kernel/files/host-streams.ts';
import { launch } from '../kernel/process/launch.ts';
import type { Process } from '../kernel/process/process.ts';
import type { SignalState } from '../kernel/process/signal-state.ts';
import type { Launch } from '../kernel/process/task.ts';
import { scratchKernel } from '../kernel/scratch.ts';
import { BASE_VARIABLES } from '../protocol/variables.ts';

/** Variables that make bash's start-up look at files or descriptors, or that a copy would overwrite. */
const UNSAFE_VARIABLE = /(^|\0)(PWD=|OLDPWD=|RANDOM=|SECONDS=|SHELLOPTS=|BASH|SSH)/;
const MAX_CHECKPOINTS = 8;
const MAX_ENV_BYTES = 16 * 1024;
const MAX_STEPS = 1000;
const DEFAULT_ENVS = Object.values(BASE_VARIABLES).map((variables) =>
  Object.entries(variables)
    .map((pair) => pair.join('='))
    .join('\0'),
);
const BASH = '/usr/bin/bash';
/** The libc offers en_US.UTF-8 where this exists, so a checkpoint takes for granted that it does. */
const ENGLISH = '/usr/lib/locale/en_US.utf8';

function hasEnglish({ volume }: Process): boolean {
  const member = (folder: Inode | undefined, name: string): Inode | undefined =>
    volume.get(folder?.entries?.get(name) ?? 0);
  return ENGLISH.split('/').slice(1).reduce(member, volume.root) !== undefined;
}

export interface Checkpoint {
  readonly image: ProcessImage;
  readonly bytes: number;
  readonly signals: SignalState;
}

interface Entry {
  /** Absent for variables with which bash has something to say. */
  readonly checkpoint: Checkpoint | undefined;
  /** The sandboxes that have used it. Absent for the default variables. */
  readonly tenants: Set<object> | undefined;
}

/**
 * Shells that have initialised themselves, from which `exec` starts copies. Each is made in a scratch kernel that holds
 * nothing of any sandbox, so it depends on its key alone and sandboxes can share it.
 */
export class BashCheckpoints {
  readonly #known = new Recent<string, Entry>(MAX_CHECKPOINTS);
  #image: SystemImage | undefined;

  /** For the first process of a job that has no terminal, about to run `bash -c SCRIPT`. */
  find(program: PortedModule, { pool, tenant }: PortedContext, process: Process): Checkpoint | undefined {
    const variables = process.env.join('\0');
    const { kernel, credentials } = process;
    // A set-user-ID bash starts in another way.
    if (credentials !== USERS.user && credentials !== USERS.root) return undefined;
    const key = `${program.name} ${kernel.limits.processes} ${kernel.machine} ${credentials.user.real}\0${variables}`;
    if (key.length > MAX_ENV_BYTES || (variables.includes('=en_US') && !hasEnglish(process))) return undefined;
    const { checkpoint, tenants } = this.#known.use(key, () => ({
      checkpoint:
        UNSAFE_VARIABLE.test(key) || !key.includes('\0SHELL=') ? undefined : this.#make(program, pool, process),
      tenants: DEFAULT_ENVS.includes(variables) ? undefined : new Set(),
    }));
    tenants?.add(tenant);
    return checkpoint;
  }

  /** Variables may be secrets, so they go with the last sandbox that gave them. */
  forget(tenant: object): void {
    const { entries } = this.#known;
    for (const [key, { tenants }] of entries) if (tenants?.delete(tenant) && tenants.size === 0) entries.delete(key);
  }

  #make(
    program: PortedModule,
    pool: InstancePool,
    { env, credentials, kernel: { limits, machine } }: Process,
  ): Checkpoint | undefined {
    let made: Checkpoint | undefined;
    let silent = true;
    const context: PortedContext = {
      pool,
      tenant: {},
      calls,
      checkpoint: (image) => {
        made = { image: detachImage(image), bytes: shell.memoryBytes, signals: shell.signals };
        calls.exit(shell, 0);
      },
    };
    this.#image ??= new SystemImage({ programs: [[BASH, 'bash']], links: [[ENGLISH, '.']], assets: [] });
    const bash: Launch = {
      bytes: PROCESS_BASE_BYTES,
      createTask: (process) => new PortedGuest(process, context, program),
    };
    const kernel = scratchKernel(this.#image, { prepare: () => bash }, { ...limits, memoryBytes: Infinity }, machine);
    const shell = kernel.createProcess(undefined);
    shell.credentials = credentials;
    const receive = (): void => {
      silent = false;
    };
    const output = new HostOutput(kernel, { receive, ended: () => {} }, Infinity).open(O_WRONLY);
    for (const fd of [0, 1, 2]) shell.descriptors.put(fd, output, false);
    launch(shell, { file: BASH, argv: ['bash', '-c', ''], env, cwd: '/' }, () => {});
    for (let steps = 0; steps < MAX_STEPS && kernel.step(); steps++);
    kernel.killEverything();
    pool.forget(context.tenant);
    return silent ? made : undefined;
  }
}
