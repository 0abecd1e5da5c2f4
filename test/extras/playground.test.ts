import { test } from 'vitest';
import { ready, text, useSite } from '../browser/playground-page.ts';
import { eventually, screen, useBrowser } from '../browser/tabs.ts';

const serve = useSite();
const open = useBrowser('chromium');

test("the playground's example turns a CSV file into a chart, and shows it", { timeout: 300_000 }, async () => {
  const tab = await open(await serve());
  await ready(tab);
  await tab.click('#examples [title*=pandas]');
  await eventually(() => text(tab, '#viewer-path')).toBe('~/chart.png');
  await eventually(() => tab.evaluate('document.querySelector("#viewer-body img")?.naturalWidth')).toBe(640);
  await eventually(() => screen(tab)).toMatch(/csv\n.*~ \$$/);
});
