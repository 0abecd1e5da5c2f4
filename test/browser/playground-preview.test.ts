import { mkdtempSync, rmSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { serveOnLoopback } from '../../playground/build/serve.ts';
import { buildSite, SINGLE_FILE_NAME } from '../../playground/build/site.ts';
import { launchFirefox, launchThrottlingChromium } from '../support/browsers.ts';
import { ready, run, text } from './playground-page.ts';
import { BROWSERS, enter, eventually, press, screen, type Tab, useBrowser } from './tabs.ts';

const site = mkdtempSync(join(tmpdir(), 'hermitsh-playground-'));
// As `npm run playground` does.
const servers = await Promise.all([site, 'dist/preview'].map((folder) => serveOnLoopback(folder, 0)));
const [port, previewOrigin] = servers.map((server) => (server.address() as AddressInfo).port);
const sourcesUrl = 'https://example.com/sources.tar';
/** Playwright's windows are private ones. */
const [usualUrl, privateUrl] = ['127.0.0.1', 'playground.localhost'].map((host) => `http://${host}:${port}/`);
beforeAll(() => buildSite(site, { sourcesUrl, previewOrigin }));
afterAll(() => {
  for (const server of servers) server.close();
  rmSync(site, { recursive: true });
});

test('a site whose previews would share an origin is not built', async () => {
  const building = buildSite(join(site, 'other'), { sourcesUrl, previewOrigin: 'https://preview.example.com' });
  await expect(building).rejects.toThrow(/--preview-origin must be like https:\/\/\*\./);
});

const EXAMPLE = '#examples [title^=mini_httpd]';

/** What the innermost frame shows. One that is being replaced may never answer. */
function shown(tab: Tab): Promise<unknown> {
  const frames = (tab as unknown as { frames(): Tab[] }).frames();
  const asked = frames.at(-1)?.evaluate('location.protocol + document.body.innerText');
  return Promise.race([asked?.catch(() => ''), new Promise((resolve) => setTimeout(resolve, 2000, ''))]);
}

describe.each(BROWSERS)("the playground's preview in %s", { timeout: 300_000 }, (name) => {
  const open = useBrowser(name);

  test('a port that opens is offered, and not connected to until the user asks', async () => {
    const tab = await open(privateUrl);
    await ready(tab);
    await enter(tab, 'nc -l 5000 >got &');
    await eventually(() => text(tab, '#preview-tab')).toBe('Preview :5000');
    expect((await run(tab, 'echo line | nc -N localhost 5000; cat got')).stdout).toBe('line\n');

    await run(tab, 'nc -dl 5001 >got 2>&1 &');
    await eventually(() => text(tab, '#preview-tab')).toBe('Preview :5001');
    await tab.click('#preview-tab');
    await tab.click('#preview-offer button');
    await eventually(async () => (await run(tab, 'cat got')).stdout).toMatch(/^GET \/ /);
    await tab.click('#preview-tab');
    const bridge = (tab as unknown as { frames(): Tab[] }).frames()[2];
    expect(await bridge.evaluate('document.body.innerText')).toBe('Loading…');
  });

  test.each([
    ['on its origin', privateUrl, 'http:'],
    ['in the single file', pathToFileURL(join(site, SINGLE_FILE_NAME)).href, 'about:'],
  ])('the example shows its site %s however often it is clicked, and F6 leaves it', async (_, url, protocol) => {
    const tab = await open(url);
    await ready(tab);
    const theSite = RegExp(`^${protocol}.*Hello from the sandbox`, 's');
    await tab.evaluate(`for (const _ of [1, 2]) document.querySelector('${EXAMPLE}').click()`);
    await eventually(() => shown(tab)).toMatch(theSite);
    await tab.click('#viewer-tab');
    await tab.click(EXAMPLE);
    await eventually(() => tab.evaluate('preview.hidden')).toBe(false);
    await eventually(() => shown(tab)).toMatch(theSite);
    expect((await screen(tab)).match(/mini_httpd -D|bind:/g)).toEqual(['mini_httpd -D']);

    await tab.click('#frame');
    await eventually(() => tab.evaluate('document.activeElement.id')).toBe('frame');
    await press(tab, 'F6');
    await eventually(() => tab.evaluate(`!!document.activeElement.closest('#files')`)).toBe(true);
  });
});

test.for(BROWSERS)(
  'in %s, the example comes into sight on a phone, and loads in a hidden tab',
  { timeout: 300_000 },
  async (name, { onTestFinished }) => {
    const browser = await (name === 'chromium' ? launchThrottlingChromium() : launchFirefox());
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const tab = page as unknown as Tab;
    await page.setViewport({ width: 390, height: 740, hasTouch: name === 'chromium' });
    await tab.goto(usualUrl);
    await ready(tab);
    await page.tap(EXAMPLE);
    await eventually(() => shown(tab)).toContain('Hello from the sandbox');
    expect(await tab.evaluate('frame.checkVisibility()')).toBe(true);

    await (await browser.newPage()).bringToFront();
    await eventually(() => tab.evaluate('document.hidden')).toBe(true);
    await tab.evaluate(`path.value = '/message.txt'; address.requestSubmit()`);
    await eventually(() => shown(tab)).toMatch(/^http:.*No network was used/s);
  },
);
