import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Runtime, Sandbox } from 'hermitsh';

export interface Shell {
  /** Resolves to standard output. */
  run(script: string): Promise<string>;
  close(): unknown;
}

export type Contender = (files: Record<string, string>) => Promise<Shell>;

const HOME = '/home/user';
const ENV = { LANG: 'C.UTF-8', PATH: '/usr/bin:/bin' };
const PLENTY = 1e9;

const atHome = (files: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${HOME}/${name}`, text]));

function hermitsh(workers: boolean): Contender {
  const runtime = new Runtime({ workers });
  return async (files) => {
    const sandbox = await Sandbox.create({ runtime, files });
    return { run: async (script) => (await sandbox.exec(script)).stdout, close: () => sandbox.dispose() };
  };
}

const justBash: Contender = async (files) => {
  const { Bash } = await import('just-bash');
  const counts = [
    'maxCommandCount',
    'maxLoopIterations',
    'maxAwkIterations',
    'maxSedIterations',
    'maxJqIterations',
    'maxWorkUnits',
    'maxArrayElements',
  ];
  const bash = new Bash({
    files: atHome(files),
    cwd: HOME,
    executionLimits: Object.fromEntries(counts.map((name) => [name, PLENTY])),
  });
  return { run: async (script) => (await bash.exec(script)).stdout, close: () => {} };
};

const bashkit: Contender = async (files) => {
  const { Bash, initBashkit } = await import('@everruns/bashkit-wasm');
  await initBashkit(
    readFileSync(createRequire(import.meta.url).resolve('@everruns/bashkit-wasm/bashkit_wasm_bg.wasm')),
  );
  const make = (): InstanceType<typeof Bash> =>
    new Bash({ files: atHome(files), cwd: HOME, maxCommands: PLENTY, maxLoopIterations: PLENTY });
  let bash = make();
  return {
    // It also limits the calls and commands of an instance's whole life. The median leaves out the rare new one.
    run: async (script) => {
      const result = await bash.execute(script).catch(() => {
        bash = make();
        return bash.execute(script);
      });
      return result.stdout;
    },
    close: () => {},
  };
};

/** Forking costs more the larger a process is, so bash is spawned by a Node that loads nothing else. */
const SPAWNER = `process.on('message', (script) =>
  require('node:child_process').execFile('bash', ['--norc', '-c', script], (_, stdout) => process.send(stdout)))`;

const native: Contender = async (files) => {
  const cwd = mkdtempSync(join(tmpdir(), 'bench-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  const spawner = spawn(process.execPath, ['-e', SPAWNER], { cwd, env: ENV, stdio: ['ignore', 2, 2, 'ipc'] });
  return {
    run: async (script) => {
      spawner.send(script);
      return (await once(spawner, 'message'))[0];
    },
    close: () => {
      spawner.disconnect();
      rmSync(cwd, { recursive: true });
    },
  };
};

/** Native bash comes first, since it gives the expected output. */
export const contenders = {
  native,
  worker: hermitsh(true),
  inline: hermitsh(false),
  'just-bash': justBash,
  bashkit,
} satisfies Record<string, Contender>;
