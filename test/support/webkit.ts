import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { vi } from 'vitest';
import { installPackages } from '../../wasm/driver/debian.ts';

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** WebKitGTK's own browser, through its WebDriver. It has no headless mode, so it gets a virtual display. */
export async function launchWebKit() {
  await installPackages(['webkit2gtk-driver', 'xvfb', 'xauth']);
  const port = await freePort();
  const driver = spawn('xvfb-run', ['-a', 'WebKitWebDriver', `--port=${port}`], {
    detached: true,
    stdio: 'ignore',
    env: { ...process.env, WEBKIT_DISABLE_COMPOSITING_MODE: '1' },
  });
  const stop = () => void process.kill(-(driver.pid as number));
  async function ask(method: string, path: string, body?: object) {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, body: body && JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${value.error}: ${value.message}`);
    return value;
  }
  try {
    await vi.waitFor(() => ask('GET', '/status'), { timeout: 120_000, interval: 200 });
    const capabilities = { alwaysMatch: { timeouts: { script: 240_000 } } };
    const session = `/session/${(await ask('POST', '/session', { capabilities })).sessionId}`;
    const page = {
      goto: (url: string) => ask('POST', `${session}/url`, { url }),
      evaluate: (source: string) => ask('POST', `${session}/execute/sync`, { script: `return (${source})`, args: [] }),
    };
    return { newPage: async () => page, close: () => ask('DELETE', session).finally(stop) };
  } catch (error) {
    stop();
    throw error;
  }
}
