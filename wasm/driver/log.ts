import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

const LINES_SHOWN = 15;

/** The user's own settings, such as CFLAGS, must not reach a cached output. */
const PLAIN_ENVIRONMENT = { PATH: '/usr/bin:/bin:/usr/sbin:/sbin', LC_ALL: 'C', TZ: 'UTC', SOURCE_DATE_EPOCH: '0' };

/** Runs the commands of one step, and keeps what they print. */
export class Log {
  readonly #title: string;
  readonly #path: string;

  constructor(owner: string, step: string, path: string) {
    this.#title = `${owner}: ${step}`;
    this.#path = path;
  }

  /** Shows the step's progress, and gives any failure the step's name and log. */
  async record(announce: boolean, step: () => Promise<void>): Promise<void> {
    mkdirSync(dirname(this.#path), { recursive: true });
    writeFileSync(this.#path, '');
    const start = performance.now();
    if (announce) console.error(`${this.#title} ...`);
    try {
      await step();
    } catch (cause) {
      const tail = readFileSync(this.#path, 'utf8').trimEnd().split('\n').slice(-LINES_SHOWN);
      const shown = tail.map((line: string): string => `  ${line.slice(0, 200)}`).join('\n');
      throw new Error(`${this.#title} failed: ${(cause as Error).message}\n${shown}\nThe log is ${this.#path}`, {
        cause,
      });
    }
    if (announce) console.error(`${this.#title} took ${((performance.now() - start) / 1000).toFixed(1)} s`);
  }

  async run(command: readonly string[], cwd: string, environment: NodeJS.ProcessEnv = {}): Promise<void> {
    const [program = '', ...args] = command;
    appendFileSync(this.#path, `$ ${command.join(' ')}\n`);
    const output = openSync(this.#path, 'a');
    const env = { ...PLAIN_ENVIRONMENT, ...environment };
    const child = spawn(program, args, { cwd, env, stdio: ['ignore', output, output] });
    closeSync(output);
    const [code, signal] = await once(child, 'exit');
    if (code !== 0) throw new Error(`${program} ended with ${signal ?? `status ${code}`}`);
  }

  async shell(lines: readonly string[], cwd: string, environment: NodeJS.ProcessEnv = {}): Promise<void> {
    for (const line of lines) await this.run(['sh', '-ec', line], cwd, environment);
  }
}

/** Ends a command with the message alone: a stack would say nothing about the build. */
export function reportFailure(error: Error): void {
  console.error(error.message);
  process.exitCode = 1;
}
