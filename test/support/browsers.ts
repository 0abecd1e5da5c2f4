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
    timeout: 240_000,
    protocolTimeout: 240_000,
  });
}
