import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';

export const token = 'test-token';

/** Starts `hermitsh serve` on a free port. */
export async function startServe(...flags: string[]) {
  const child = spawn(process.execPath, ['dist/cli.js', 'serve', '--port', '0', ...flags], {
    env: { HERMITSH_TOKEN: token },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const exited = once(child, 'close');
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), exited.then(() => [log])]);
  expect(line).toMatch(/^Listening on http:\/\/127\.0\.0\.1:\d+$/);
  return {
    url: `${line.split(' ').at(-1)}/`,
    log: () => log,
    async close() {
      child.kill();
      expect(await exited, log).toEqual([0, null]);
    },
    async kill() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}

export function clientOf(url) {
  const request = (method, path, body?, headers = {}) =>
    fetch(`${url}sandboxes${path}`, {
      method,
      body: body?.constructor === Object ? JSON.stringify(body) : body,
      headers: { authorization: `Bearer ${token}`, ...headers },
      duplex: 'half',
    });
  const json = async (...args) => {
    const response = await request(...args);
    return { status: response.status, ...JSON.parse((await response.text()) || '{}') };
  };
  return { request, json, exec: (name, script, more = {}) => json('POST', `/${name}/exec`, { script, ...more }) };
}
