import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';
import { installPackages } from '../../wasm/driver/debian.ts';

async function debianBrowser(name: string) {
  await installPackages([name]);
  return `/usr/bin/${name}`;
}

/** Headless Chromium under Playwright. $CHROMIUM names one other than Debian's. */
export async function launchChromium() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? (await debianBrowser('chromium')),
    args: ['--disable-gpu', '--disable-quic'],
    timeout: 240_000,
  });
}

/** Headless Firefox under Puppeteer, since Playwright drives only its own build. $FIREFOX names another. */
export async function launchFirefox() {
  return puppeteer.launch({
    browser: 'firefox',
    executablePath: process.env.FIREFOX ?? (await debianBrowser('firefox-esr')),
    // Otherwise it has touch events only on a machine with a touch screen.
    extraPrefsFirefox: { 'dom.w3c_touch_events.enabled': 1 },
    timeout: 240_000,
    protocolTimeout: 240_000,
  });
}

/** Chromium under Puppeteer, where a tab behind another is hidden and slowed, as a user's is. Playwright prevents both. */
export async function launchThrottlingChromium() {
  return puppeteer.launch({
    executablePath: process.env.CHROMIUM ?? (await debianBrowser('chromium')),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-component-update',
      ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    ],
    ignoreDefaultArgs: [
      '--disable-background-timer-throttling',
      '--disable-backgrounding-occluded-windows',
      '--disable-renderer-backgrounding',
    ],
    timeout: 240_000,
    protocolTimeout: 240_000,
  });
}
