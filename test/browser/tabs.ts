import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { launchChromium, launchFirefox } from '../support/browsers.ts';

export const BROWSERS = ['chromium', 'firefox'] as const;

/** What Playwright's pages and Puppeteer's have in common. */
export interface Tab {
  goto(url: string): Promise<unknown>;
  reload(): Promise<unknown>;
  close(): Promise<void>;
  bringToFront(): Promise<void>;
  click(selector: string): Promise<void>;
  // biome-ignore lint/suspicious/noExplicitAny: the value comes from the page
  evaluate(source: string): Promise<any>;
  keyboard: Record<'type' | 'press' | 'down' | 'up', (keys: string) => Promise<void>>;
}

/** Asks again until the expectation holds. The limit only ends a test that has failed. */
export const eventually = <T>(get: () => T) => expect.poll(get, { timeout: 60_000, interval: 100 });

/** Presses a key, or a chord such as Control+c. */
export async function press(tab: Tab, ...chords: string[]) {
  for (const chord of chords) {
    const [key, modifier] = chord.split('+').reverse();
    if (modifier) await tab.keyboard.down(modifier);
    await tab.keyboard.press(key);
    if (modifier) await tab.keyboard.up(modifier);
  }
}

export async function enter(tab: Tab, line: string) {
  await tab.keyboard.type(line);
  await press(tab, 'Enter');
}

/** The lines that xterm.js has drawn, less those that are empty at the end. */
export const screen = async (tab: Tab, root = 'document'): Promise<string> =>
  (await tab.evaluate(`[...${root}.querySelectorAll('.xterm-rows > div')].map((row) => row.textContent)`))
    .map((line: string) => line.replaceAll('\u00a0', ' ').trimEnd())
    .join('\n')
    .trimEnd();

/** Starts the browser for a suite. Returns a function that opens a tab, which is closed after the test unless it is shared. */
export function useBrowser(name: (typeof BROWSERS)[number]) {
  let browser: { close(): Promise<void> };
  let newTab: () => Promise<unknown>;
  const tabs: Tab[] = [];
  beforeAll(async () => {
    const viewport = { width: 1280, height: 800 };
    if (name === 'chromium') {
      const chromium = await launchChromium();
      const context = await chromium.newContext({ viewport });
      [browser, newTab] = [chromium, () => context.newPage()];
    } else {
      const firefox = await launchFirefox();
      browser = firefox;
      newTab = async () => {
        const page = await firefox.newPage();
        await page.setViewport(viewport);
        return page;
      };
    }
  });
  afterEach(() => Promise.allSettled(tabs.splice(0).map((tab) => tab.close())));
  afterAll(() => browser?.close());
  return async (url: string, { shared = false } = {}) => {
    const tab = (await newTab()) as Tab;
    if (!shared) tabs.push(tab);
    await tab.goto(url);
    return tab;
  };
}
