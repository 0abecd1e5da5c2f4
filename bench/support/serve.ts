import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Agent, type IncomingMessage, request } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

export interface Served {
  readonly pid: number;
  /** `path` follows /sandboxes. */
  send(method: string, path: string, body: object): Promise<string>;
  kill(): Promise<unknown>;
}

/** Starts `hermitsh serve` on loopback. */
export async function serve(...flags: string[]): Promise<Served> {
  const token = randomUUID();
  const server = spawn(process.execPath, ['dist/cli.js', 'serve', '--port', '0', ...flags], {
    env: { HERMITSH_TOKEN: token },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(server, 'exit');
  const [line] = await once(createInterface(server.stdout), 'line');
  const url = `${line.split(' ').at(-1)}/sandboxes`;
  const agent = new Agent({ keepAlive: true });
  return {
    pid: server.pid as number,
    async send(method, path, body) {
      const sent = request(url + path, { method, agent, headers: { authorization: `Bearer ${token}` } });
      const [response] = await once(sent.end(JSON.stringify(body)), 'response');
      return text(response as IncomingMessage);
    },
    kill() {
      agent.destroy();
      server.kill('SIGKILL');
      return exited;
    },
  };
}
