import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { buildSite } from '../../playground/build/site.ts';
import { serveFolder } from '../support/static-server.ts';
import { eventually, screen, type Tab } from './tabs.ts';

export const texts = (tab: Tab, selector: string): Promise<string[]> =>
  tab.evaluate(`[...document.querySelectorAll(${JSON.stringify(selector)})].map((node) => node.textContent)`);
export const text = async (tab: Tab, selector: string) => (await texts(tab, selector))[0];
export const names = (tab: Tab) => texts(tab, '#tree .name');
export const ready = (tab: Tab) => eventually(() => screen(tab).catch(() => '')).toMatch(/~ \$$/);

export const submit = (tab: Tab, script: string) =>
  tab.evaluate(`void (script.value = ${JSON.stringify(script)}, run.click())`);

/** Runs a script in the Exec panel. */
export async function run(tab: Tab, script: string) {
  await submit(tab, script);
  await eventually(() => text(tab, '#runs .status')).not.toMatch(/…$/);
  const [status, stdout, stderr] = await Promise.all(
    ['.status', '.stdout', '.stderr'].map((part) => text(tab, `#runs li:first-child ${part}`)),
  );
  return { status, stdout, stderr };
}

/** Builds the site for a test file. Returns a function that serves it on a new origin, which has nothing stored. */
export function useSite() {
  const folder = mkdtempSync(join(tmpdir(), 'hermitsh-playground-'));
  beforeAll(() => buildSite(folder, { sourcesUrl: 'https://example.com/sources.tar' }));
  afterAll(() => rmSync(folder, { recursive: true }));
  return async () => {
    // Storing every program for offline use would only slow these tests.
    const server = await serveFolder(folder, { pages: { '/service-worker.js': '' } });
    onTestFinished(() => server.close());
    return server.url;
  };
}
