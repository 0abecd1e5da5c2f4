import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { ENV } from './consumer.ts';

/** Starts a server that lasts for this test, and gives the first URL that it prints. */
export function startServer(cwd: string, command: string[], variables = {}) {
  const server = spawn(command[0], command.slice(1), {
    cwd,
    env: { ...ENV, ...variables },
    stdio: ['ignore', 'pipe', 2],
  });
  const exited = once(server, 'exit');
  onTestFinished(async () => void (server.kill() && (await exited)));
  return new Promise<string>((resolve, reject) => {
    createInterface(server.stdout).on('line', (line) => /http:\S+/.exec(line)?.forEach(resolve));
    exited.then(() => reject(new Error(`${command.join(' ')} ended before it listened`)));
  });
}
