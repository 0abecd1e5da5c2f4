import { cpSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { BROWSERS, enter, eventually, press, screen, type Tab, useBrowser } from '../browser/tabs.ts';
import { serveFolder } from '../support/static-server.ts';
import { install, newProject, ownTool, pack, ROOT, run } from './consumer.ts';
import { startServer } from './dev-server.ts';

const project = newProject();
const VITE = join(project, 'node_modules/vite/bin/vite.js');

/** A page beside the example, which has none of its settings. */
function addPage(name: string, body: string, script: string) {
  mkdirSync(join(project, name), { recursive: true });
  writeFileSync(
    join(project, name, 'index.html'),
    `<!doctype html>${body}<script type="module" src="./${script}"></script>`,
  );
}

beforeAll(async () => {
  cpSync(join(ROOT, 'examples/docs-site'), project, { recursive: true });
  await install(project, 'react@19', 'react-dom@19', await pack(project));
  addPage('react', '<div id="root"></div>', 'main.jsx');
  cpSync(join(ROOT, 'test/package/react-job.jsx'), join(project, 'react/main.jsx'));
  addPage('core', '<hermit-shell id="terminal"></hermit-shell>', 'main.js');
  writeFileSync(join(project, 'core/main.js'), "import 'hermitsh/element'; import 'hermitsh/stores';");
  for (const folder of ['', 'core']) await run(join(project, folder), 'node', VITE, 'build');
}, 900_000);
afterAll(() => rmSync(project, { recursive: true }));

const stdoutOf = (tab: Tab, id: string) =>
  tab.evaluate(`document.getElementById('${id}')?.run?.().then(({ stdout }) => stdout, String)`);
const terminal = (tab: Tab) => screen(tab, 'terminal.shadowRoot').catch(() => '');

async function serve(folder: string) {
  const server = await serveFolder(join(project, folder));
  onTestFinished(server.close);
  return server;
}

test('a page with only bash and coreutils deploys under 6 MB, terminal and all', () => {
  const assets = join(project, 'core/dist/assets');
  expect(readdirSync(assets).reduce((sum, name) => sum + statSync(join(assets, name)).size, 0)).toBeLessThan(6e6);
});

test('the elements can be imported on a server, and have types', async () => {
  expect(
    await run(project, 'node', '-e', "import('hermitsh/element').then((all) => console.log(typeof all.configure))"),
  ).toBe('function\n');
  writeFileSync(
    join(project, 'typed.ts'),
    `import { Runtime } from 'hermitsh/core';
    import { configure } from 'hermitsh/element';
    configure({ runtime: new Runtime() });
    export const code: Promise<number> = document.createElement('hermit-run').run().then(({ exitCode }) => exitCode);`,
  );
  await run(project, ownTool('tsc'), '--strict', '--noEmit', '--module', 'nodenext', '--skipLibCheck', 'typed.ts');
});

describe.each(BROWSERS)('in %s', { timeout: 300_000 }, (name) => {
  const open = useBrowser(name);

  test('the docs site works offline after a visit in which nothing was run', async () => {
    const server = await serve('dist');
    const tab = await open(server.url);
    await eventually(() => tab.evaluate('Boolean(navigator.serviceWorker.controller)')).toBe(true);
    await server.close();
    await tab.reload();
    await eventually(() => stdoutOf(tab, 'count')).toMatch(/^ +3 whelk\n/);
    expect(await stdoutOf(tab, 'search')).toBe('4:moon snail\n');
    expect(await stdoutOf(tab, 'query')).toBe('Cy\n');
    await tab.evaluate('void terminal.scrollIntoView()');
    await eventually(() => terminal(tab)).toMatch(/counts\.txt.*crabs\.json.*finds\.txt/s);
  });

  test("the core's shell edits a line that is longer than the screen", async () => {
    const tab = await open((await serve('core/dist')).url);
    await eventually(() => terminal(tab)).toMatch(/\$$/);
    await tab.click('#terminal');
    await tab.keyboard.type(`cho ${'x'.repeat(200)} | wc -c`);
    await press(tab, 'Home');
    await enter(tab, 'e');
    await eventually(async () => (await terminal(tab)).replaceAll('\n', '')).toMatch(/\$ echo x{200} \| wc -c201/);
  });

  test('React gives them children, objects and listeners, in development', async () => {
    const tab = await open(
      await startServer(join(project, 'react'), ['node', VITE, '--host', '127.0.0.1', '--port', '0']),
    );
    await eventually(() => terminal(tab)).toContain('<noted>');
    expect(await stdoutOf(tab, 'named')).toBe('react\n<noted>\n');
    await eventually(() => tab.evaluate('named.value')).toBe('echo again');
    expect(await stdoutOf(tab, 'given')).toBe('own\n');
  });
});
