import type { Browser, Page } from 'puppeteer-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { launchFirefox, launchThrottlingChromium } from '../support/browsers.ts';
import { ready, run, useSite } from './playground-page.ts';
import { BROWSERS, enter, eventually, screen, type Tab } from './tabs.ts';

const serve = useSite();

async function swipe({ touchscreen }: Page, from: number, to: number) {
  await touchscreen.touchStart(200, from);
  for (let step = 1; step <= 10; step++) await touchscreen.touchMove(200, from + ((to - from) * step) / 10);
  await touchscreen.touchEnd();
}

describe.each(BROWSERS)('the playground in %s', { timeout: 300_000 }, (name) => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await (name === 'chromium' ? launchThrottlingChromium() : launchFirefox());
  });
  afterAll(() => browser?.close());

  async function newTab() {
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    return page as Page & Tab;
  }

  test('on a touch screen, a swipe scrolls the terminal and a pager', async () => {
    const tab = await newTab();
    await tab.setViewport({ width: 390, height: 740, hasTouch: name === 'chromium' });
    await tab.goto(await serve());
    await ready(tab);
    const topNumber = async () => Number((await screen(tab)).split('\n')[0]);
    await enter(tab, 'seq 200');
    await eventually(() => screen(tab)).toMatch(/200\n~ \$$/);
    const atEnd = await topNumber();
    await swipe(tab, 200, 500);
    await eventually(topNumber).toBeLessThan(atEnd - 10);
    await swipe(tab, 550, 150);
    await eventually(topNumber).toBe(atEnd);

    await enter(tab, 'seq 200 | less');
    await eventually(topNumber).toBe(1);
    await swipe(tab, 500, 200);
    await eventually(topNumber).toBeGreaterThan(10);
  });

  test('in a hidden tab it starts, runs past what the terminal can hold, and saves', async () => {
    const tab = await newTab();
    await tab.goto(await serve());
    await ready(tab);
    await enter(tab, 'until [ -e go ]; do sleep 0.05; done; seq 30000; echo done >end');
    await (await newTab()).bringToFront();
    await eventually(() => tab.evaluate('document.hidden')).toBe(true);
    expect((await run(tab, 'touch go; until [ -s end ]; do sleep 0.05; done; cat end')).stdout).toBe('done\n');

    await tab.reload();
    await eventually(() => tab.evaluate('Boolean(document.getElementById("exec-form").onsubmit)')).toBe(true);
    expect((await run(tab, 'cat end')).stdout).toBe('done\n');
    expect(await tab.evaluate('document.hidden')).toBe(true);
    await tab.bringToFront();
    await ready(tab);
  });
});
