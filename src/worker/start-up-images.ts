import type { InstancePool } from '../abi/instance-pool.ts';
import { type PortedContext, PortedGuest, PROCESS_BASE_BYTES } from '../abi/ported/guest.ts';
import { detachImage, type PortedModule, type ProcessImage } from '../abi/ported/instance.ts';
import type { ByteString } from '../base/bytes.ts';
import { O_WRONLY } from '../base/constants.ts';
import { type Credentials, USERS } from '../fs/credentials.ts';
import { SystemImage } from '../fs/image/system-image.ts';
import type { Inode } from '../fs/inode.ts';
import { calls } from '../kernel/calls/index.ts';
import { HostOutput } from '../kernel/files/host-streams.ts';
import type { KernelLimits } from '../kernel/limits.ts';
import { launch } from '../kernel/process/launch.ts';
import type { Process } from '../kernel/process/process.ts';
import type { SignalState } from '../kernel/process/signal-state.ts';
import type { Launch } from '../kernel/process/task.ts';
import { scratchKernel } from '../kernel/scratch.ts';
import { BASE_VARIABLES } from '../protocol/variables.ts';

/** Variables that make bash's start-up look at files or descriptors, or that a copy would overwrite. */
const UNSAFE_VARIABLE = /^(PWD=|OLDPWD=|LINENO=|RANDOM=|SECONDS=|SHELLOPTS=|BASH|SSH)/;
/** How the names begin that start-up reads or sets. USER is here only so that a copy usually has nothing to import. */
const KNOWN_NAMES = `_ BASH COMP_ DIRSTACK= EPOCH EUID= FUNCN GROUPS= HIST HOME= HOSTNAME= HOSTTYPE= IFS= LANG LC_ LINENO=
  MACHTYPE= OLDPWD= OPT(ERR|IND)= OSTYPE= PATH= PIPESTATUS= POSIX PPID= PS[0-9]= PWD= S?RANDOM= SECONDS= SHELL SHLVL= SSH TERM
  TEXTDOMAIN TZ UID= USER=`;
/** A variable that a copy can import late, so that it needs no image of its own. */
const PLAIN_VARIABLE = RegExp(`^(?!${KNOWN_NAMES.replace(/\s+/g, '|')})[a-zA-Z]\\w*=`);
const MAX_IMAGES = 8;
const MAX_ENV_BYTES = 16 * 1024;
/** With many more, bash enlarges its table as it imports them, which changes their order. */
const MAX_VARIABLES = 1024;
const MAX_STEPS = 1000;
const DEFAULT_ENVS = Object.values(BASE_VARIABLES).map((variables) =>
  Object.entries(variables).map((pair) => pair.join('=')),
);
const BASH = '/usr/bin/bash';
/** The libc offers en_US.UTF-8 where this exists, so an image takes for granted that it does. */
const ENGLISH = '/usr/lib/locale/en_US.utf8';

function hasEnglish({ volume }: Process): boolean {
  const member = (folder: Inode | undefined, name: string): Inode | undefined =>
    volume.get(folder?.entries?.get(name) ?? 0);
  return ENGLISH.split('/').slice(1).reduce(member, volume.root) !== undefined;
}

/** Whether `env` is the first `count` of `whole`. */
const isStartOf = (env: readonly ByteString[], whole: readonly ByteString[], count: number): boolean =>
  env.length === count && env.every((variable, at) => variable === whole[at]);

export interface StartUp {
  readonly image: ProcessImage;
  readonly bytes: number;
  readonly signals: SignalState;
}

/** All that an image depends on. */
interface Conditions {
  readonly program: PortedModule;
  readonly credentials: Credentials;
  readonly processes: number;
  readonly machine: string;
  readonly env: readonly ByteString[];
}

interface Entry extends Conditions {
  /** Absent for variables with which bash has something to say. */
  readonly startUp: StartUp | undefined;
  readonly needsEnglish: boolean;
  /** The sandboxes that have used it. Absent for the default variables. */
  readonly tenants: Set<object> | undefined;
}

/**
 * Shells that have initialised themselves, from which `exec` starts copies. Each is made in a scratch kernel that holds
 * nothing of any sandbox, so it depends on its conditions alone and sandboxes can share it.
 */
export class StartUpImages {
  /** The most recently used first. */
  #known: Entry[] = [];
  #system: SystemImage | undefined;

  /** For the first process of a job that has no terminal, about to run `bash -c SCRIPT`. */
  find(program: PortedModule, { pool, tenant }: PortedContext, process: Process): StartUp | undefined {
    const {
      env,
      credentials,
      kernel: { limits, machine },
    } = process;
    // A set-user-ID bash starts in another way.
    if ((credentials !== USERS.user && credentials !== USERS.root) || env.length > MAX_VARIABLES) return undefined;
    const early = env.findLastIndex((variable) => !PLAIN_VARIABLE.test(variable)) + 1;
    const { processes } = limits;
    const entry =
      this.#known.find(
        (known) =>
          known.program === program &&
          known.credentials === credentials &&
          known.processes === processes &&
          known.machine === machine &&
          isStartOf(known.env, env, early),
      ) ?? this.#newEntry({ program, credentials, processes, machine, env: env.slice(0, early) }, pool, limits);
    if (!entry) return undefined;
    if (entry !== this.#known[0])
      this.#known = [entry, ...this.#known.filter((other) => other !== entry)].slice(0, MAX_IMAGES);
    entry.tenants?.add(tenant);
    return entry.needsEnglish && !hasEnglish(process) ? undefined : entry.startUp;
  }

  /** Variables may be secrets, so they go with the last sandbox that gave them. */
  forget(tenant: object): void {
    this.#known = this.#known.filter(({ tenants }) => !(tenants?.delete(tenant) && tenants.size === 0));
  }

  #newEntry(conditions: Conditions, pool: InstancePool, limits: KernelLimits): Entry | undefined {
    const { env } = conditions;
    const has = (pattern: RegExp): boolean => env.some((variable) => pattern.test(variable));
    if (has(UNSAFE_VARIABLE) || !has(/^SHELL=/) || env.join().length > MAX_ENV_BYTES) return undefined;
    return {
      ...conditions,
      startUp: this.#make(conditions, pool, limits),
      needsEnglish: has(/=en_US/),
      tenants: DEFAULT_ENVS.some((usual) => isStartOf(usual, env, env.length)) ? undefined : new Set(),
    };
  }

  #make(
    { program, env, credentials, machine }: Conditions,
    pool: InstancePool,
    limits: KernelLimits,
  ): StartUp | undefined {
    let made: StartUp | undefined;
    let silent = true;
    const context: PortedContext = {
      pool,
      tenant: {},
      calls,
      takeImage: (image) => {
        made = { image: detachImage(image), bytes: shell.memoryBytes, signals: shell.signals };
        calls.exit(shell, 0);
      },
    };
    this.#system ??= new SystemImage({ programs: [[BASH, 'bash']], links: [[ENGLISH, '.']], assets: [] });
    const bash: Launch = {
      bytes: PROCESS_BASE_BYTES,
      createTask: (process) => new PortedGuest(process, context, program),
    };
    const kernel = scratchKernel(this.#system, { prepare: () => bash }, { ...limits, memoryBytes: Infinity }, machine);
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
