import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launchChromium } from '../support/browsers.ts';
import { serveFolder } from '../support/static-server.ts';
import { EXPRESS_APP, startRegistry } from './registry.ts';

const PAGE = `<!doctype html>
<div id="terminal"></div><iframe></iframe>
<script src="node_modules/@xterm/xterm/lib/xterm.js"></script>
<script type="module">
  import { Sandbox } from './dist/browser.js';
  import node from './packages/node/dist/index.js';

  window.installAndServe = async (files, registry) => {
    const env = { npm_config_registry: registry };
    const sandbox = await Sandbox.create({ programs: { node }, files, env, network: { allow: [registry] } });
    const terminal = new Terminal();
    terminal.open(document.querySelector('#terminal'));
    const installed = await sandbox.exec('npm install', { cwd: '/app', terminal });
    const recursion = await sandbox.exec('node -e "try { (function f() { f() })() } catch (e) { console.log(e.name) }"');
    const opened = new Promise((resolve) => sandbox.onPortOpen(resolve));
    await sandbox.startShell({ terminal });
    sandbox.shellExec('cd /app');
    sandbox.shellExec('npm run dev');
    if (installed.exitCode === 0) sandbox.showPreview(await opened, document.querySelector('iframe'));
    return { installed, recursion };
  };
</script>`;

test('in Chromium, npm installs Express and the preview shows its page', { timeout: 600_000 }, async ({
  onTestFinished,
}) => {
  const registry = await startRegistry();
  const site = await serveFolder(join(import.meta.dirname, '../..'), { pages: { '/index.html': PAGE } });
  const browser = await launchChromium();
  onTestFinished(async () => void (await Promise.all([registry.close(), site.close(), browser.close()])));
  await registry.publishInstalled('express');

  const page = await browser.newPage();
  await page.goto(site.url, { timeout: 0 });
  const { installed, recursion } = await page.evaluate(
    `installAndServe(${JSON.stringify(EXPRESS_APP)}, '${registry.url}')`,
  );
  expect(installed).toMatchObject({ stdout: expect.stringMatching(/added \d+ packages/), exitCode: 0 });
  expect(recursion.stdout).toBe('RangeError\n');
  expect(await page.frameLocator('iframe').frameLocator('iframe').locator('h1').textContent({ timeout: 120_000 })).toBe(
    'Hello from Express',
  );
  expect(await page.locator('#terminal').textContent()).toMatch(/added \d+ packages.*node server\.js/);
});
