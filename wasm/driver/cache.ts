import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { availableParallelism, homedir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { Log } from './log.ts';

export const CACHE: string = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'hermitsh');
export const CORES: number = availableParallelism();

/** One cached step. Its key is known before it runs, so a warm build never looks at the steps behind the last. */
export interface Stage {
  readonly key: string;
  /** Where its output is, once `ready` has resolved. */
  readonly path: string;
  ready(): Promise<void>;
}

export interface StagePlan {
  readonly owner: string;
  readonly step: string;
  /** Everything that the output depends on, as JSON. */
  readonly inputs: unknown;
  readonly needs?: readonly Stage[];
  /** Stages that name the same workplace run at the same path, for tools that remember where they ran. */
  readonly workplace?: string;
  /** Too short to announce or to queue behind long steps. */
  readonly brief?: boolean;
  run(folder: string, log: Log): Promise<void>;
}

const cores = pLimit(CORES);
const briefCores = pLimit(CORES);
const started = new Map<string, Promise<void>>();

export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);
}

/** Relative paths, sorted. */
export function filesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name: string): boolean => statSync(join(folder, name)).isFile())
    .sort();
}

/** A digest of a file, or of the files in a folder that `keep` accepts. It does not depend on where they are. */
export function contentOf(path: string, keep: (name: string) => boolean = (): boolean => true): string {
  if (statSync(path).isFile()) return digest(readFileSync(path, 'latin1'));
  return digest(
    filesIn(path)
      .filter(keep)
      .map((name: string): string[] => [name, contentOf(join(path, name))]),
  );
}

/** Excludes other builds on this machine. The lock ends with this process, however that ends. */
export async function withLock(name: string, action: () => Promise<void>): Promise<void> {
  mkdirSync(join(CACHE, 'locks'), { recursive: true });
  const holder = spawn('flock', [join(CACHE, 'locks', name), 'sh', '-c', 'echo; read _'], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  await Promise.race([once(holder.stdout, 'data'), once(holder, 'exit')]);
  if (holder.exitCode !== null) throw new Error(`cannot lock ${name} in ${CACHE}`);
  try {
    await action();
  } finally {
    holder.stdin.end();
  }
}

export function stage(plan: StagePlan): Stage {
  const key = `${plan.owner}-${plan.step}-${digest(plan.inputs)}`;
  const path = join(CACHE, 'built', key);
  const workplace = plan.workplace ?? key;

  async function produce(): Promise<void> {
    if (existsSync(path)) return;
    const folder = join(CACHE, 'work', workplace);
    rmSync(folder, { recursive: true, force: true });
    for (const needed of [folder, join(CACHE, 'built')]) mkdirSync(needed, { recursive: true });
    const log = new Log(plan.owner, plan.step, join(CACHE, 'logs', `${key}.log`));
    await log.record(!plan.brief, (): Promise<void> => plan.run(folder, log));
    renameSync(folder, path);
  }

  async function build(): Promise<void> {
    if (existsSync(path)) return;
    await Promise.all((plan.needs ?? []).map((need: Stage): Promise<void> => need.ready()));
    await (plan.brief ? briefCores : cores)((): Promise<void> => withLock(workplace, produce));
  }

  return {
    key,
    path,
    ready(): Promise<void> {
      const running = started.get(key) ?? build();
      started.set(key, running);
      return running;
    },
  };
}
