import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../support/browsers.ts';
import { type ServeOptions, serveFolder } from '../support/static-server.ts';
import { startWorkerd } from '../support/workerd.ts';
import { installTarball, newProject, ownTool, ROOT, run, tool, toolFile, tools } from './consumer.ts';
import { startServer } from './dev-server.ts';
import { expectTrueLicence } from './licence.ts';

const OUTPUT = '42\n09\n42\n09\n';
const PAGE = '<!doctype html><script type="module" src="./main.js"></script>';
/** The ends of the ranges in `engines`. */
const NODES = ['node-20.19', 'node-22.3', 'node'];

const project = newProject();
const installed = join(project, 'node_modules/hermitsh');
const here = (command: string, ...args: string[]) => run(project, command, ...args);
let warnings: string;

beforeAll(async () => {
  await tools.ready();
  warnings = await installTarball(project);
  cpSync(join(ROOT, 'test/package/main-job.js'), join(project, 'main.js'));
  cpSync(join(ROOT, 'test/package/typed.ts'), join(project, 'typed.ts'));
  cpSync(join(ROOT, 'examples'), join(project, 'examples'), { recursive: true });
  writeFileSync(join(project, 'index.html'), PAGE);
}, 900_000);
afterAll(() => rmSync(project, { recursive: true }));

async function webpack(settings = {}) {
  const report = `(error, stats) => console.log(String(error ?? stats.toString('errors-only')))`;
  const config = JSON.stringify({ entry: './main.js', ...settings });
  expect(await here('node', '-e', `require(${JSON.stringify(toolFile('webpack'))})(${config}, ${report})`)).toBe('\n');
}

describe('the tarball', () => {
  const read = (path: string) => readFileSync(join(installed, path), 'utf8');

  test('installs with no script and no warning, and has none of the optional ports', () => {
    expect(warnings).toBe('');
    expect(Object.keys(JSON.parse(read('package.json')).scripts).join()).not.toMatch(/install/);
    expect(readdirSync(join(installed, 'dist/programs')).join()).not.toMatch(/python|sqlite|node/);
  });

  test('carries the licences, the exact sources and our changes to them', async () => {
    const ours = await here('tar', '-tf', join(installed, 'dist/build-sources.tar.xz'));
    for (const { name, sources } of JSON.parse(read('dist/programs/manifest.json'))) {
      expect(read(`dist/programs/${name}/COPYRIGHT`), name).toMatch(/copyright|licen[cs]e/i);
      expect(Object.keys(sources), name).not.toEqual([]);
      expect(ours).toContain(`wasm/ports/${name}/recipe.ts`);
    }
    expect(read('dist/programs/bash/COPYRIGHT')).toContain('GNU GENERAL PUBLIC LICENSE');
    expect(read('dist/programs/libc/COPYRIGHT')).toContain('GNU LESSER GENERAL PUBLIC LICENSE');
    expect(read('dist/THIRD-PARTY')).toMatch(/==== strip-ansi .*\n\nMIT License/);
    expect(read('LICENSE')).toContain('MIT');
  });

  test('declares the licences of all that is built into it, and lists that for audit tools', () => {
    const { sources } = JSON.parse(read('dist/programs/bash/port.json'));
    const { version } = JSON.parse(readFileSync(join(ROOT, 'node_modules/pbf/package.json'), 'utf8'));
    expect(expectTrueLicence(installed)).toEqual(
      expect.arrayContaining([
        `pkg:npm/pbf@${version}`,
        `pkg:deb/debian/bash@${encodeURIComponent(sources.bash)}?arch=source`,
      ]),
    );
  });

  test('has the command', async () => {
    expect(await here('node_modules/.bin/hermitsh', '-c', 'echo $((6 * 7)) | rev')).toBe('24\n');
  });

  test.each([
    ['Node', `--module nodenext --lib es2022 --skipLibCheck --types node --typeRoots ${ROOT}node_modules/@types`],
    ['a bundler', '--module esnext --moduleResolution bundler --skipDefaultLibCheck'],
  ])('has types for %s, its entry points load with no peers, and `await using` works', async (_, flags) => {
    await here(ownTool('tsc'), '--strict', '--target', 'es2022', ...flags.split(' '), 'typed.ts');
    expect(await here('node', 'typed.js')).toBe('3\ntrue\n');
  });

  test.each(['--module commonjs', '--module nodenext'])('has types for CommonJS, with %s', async (flags) => {
    const source = readFileSync(join(project, 'typed.ts'), 'utf8').replace(
      /^let disposed.*/ms,
      '(async () => {$&})();',
    );
    writeFileSync(join(project, 'wrapped.cts'), source);
    await here(ownTool('tsc'), '--strict', '--skipLibCheck', '--target', 'es2022', ...flags.split(' '), 'wrapped.cts');
    expect(await here('node', 'wrapped.cjs')).toBe('3\ntrue\n');
  });
});

describe('on a server', () => {
  test.each([
    ['this Node', () => [process.execPath]],
    ...NODES.map((name) => [name, () => [toolFile(`${name}/bin/node`)]]),
    ['Bun', () => [tool('bun')]],
    ['Deno', () => [tool('deno'), 'run', '--allow-read']],
  ])('%s', async (_, command) => {
    expect(await run(project, ...(command() as [string]), 'main.js')).toBe(`${OUTPUT}\n`);
  });

  test.each(['node-20.19', 'node'])('in %s, require and import give the same copy', async (name) => {
    const script = `for (const id of ['hermitsh', 'hermitsh/box', 'hermitsh/programs/jq'])
      import(id).then((all) => console.log(Object.keys(all).every((key) => all[key] === require(id)[key])))`;
    expect(await here(toolFile(`${name}/bin/node`), '-e', script)).toBe('true\ntrue\ntrue\n');
  });

  test('bundled by webpack, away from node_modules', async () => {
    const elsewhere = newProject();
    onTestFinished(() => rmSync(elsewhere, { recursive: true }));
    await webpack({ target: 'node', mode: 'none', output: { path: elsewhere, filename: '[name].cjs' } });
    expect(await run(elsewhere, 'node', 'main.cjs')).toBe(`${OUTPUT}\n`);
  });

  test('bundled by esbuild, away from node_modules', async () => {
    const elsewhere = newProject();
    onTestFinished(() => rmSync(elsewhere, { recursive: true }));
    await here(
      ownTool('esbuild'),
      'main.js',
      '--bundle',
      '--platform=node',
      '--target=node20',
      `--outfile=${elsewhere}/main.cjs`,
    );
    expect(await run(elsewhere, 'node', 'main.cjs')).toBe(`${OUTPUT}\n`);
  });
});

describe('in a browser', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  async function serve(folder: string, options?: ServeOptions) {
    const server = await serveFolder(join(project, folder), options);
    onTestFinished(server.close);
    return server;
  }

  async function visit(url: string) {
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    page.setDefaultTimeout(100_000);
    await page.goto(url);
    return page;
  }

  const outcomeAt = async (url: string) => (await visit(url)).evaluate('globalThis.outcome');
  const outcomeOfBundle = async (folder: string) =>
    outcomeAt((await serve(folder, { pages: { '/index.html': PAGE } })).url);

  const viteDev = (vite: string, cwd: string) =>
    startServer(cwd, ['node', vite, '--force', '--host', '127.0.0.1', '--port', '0']);

  describe.each([
    [6, () => toolFile('vite-6/bin/vite.js')],
    [7, () => toolFile('vite-7/bin/vite.js')],
    [8, () => ownTool('vite')],
  ])('Vite %i', (version, vite) => {
    test('in development', async () => {
      expect(await outcomeAt(await viteDev(vite(), project))).toBe(OUTPUT);
    });

    test('built', async () => {
      await here('node', vite(), 'build', '--outDir', `vite-${version}`);
      expect(await outcomeAt((await serve(`vite-${version}`)).url)).toBe(OUTPUT);
    });
  });

  test('Vite 7, in development, names the setting to use where only a dependency can import hermitsh', async () => {
    const app = newProject();
    onTestFinished(() => rmSync(app, { recursive: true }));
    const library = join(app, 'node_modules/library');
    mkdirSync(library, { recursive: true });
    cpSync(join(project, 'main.js'), join(library, 'index.js'));
    cpSync(installed, join(library, 'node_modules/hermitsh'), { recursive: true });
    writeFileSync(join(library, 'package.json'), '{ "type": "module" }');
    writeFileSync(join(app, 'main.js'), "import 'library';");
    writeFileSync(join(app, 'index.html'), PAGE);
    const outcome = async () => outcomeAt(await viteDev(toolFile('vite-7/bin/vite.js'), app));
    expect(await outcome()).toMatch(/http:\S+\/bash.wasm: .*optimizeDeps.exclude/);
    writeFileSync(
      join(app, 'vite.config.js'),
      "export default { optimizeDeps: { exclude: ['library', 'hermitsh'] } };",
    );
    expect(await outcome()).toBe(OUTPUT);
  });

  test.each(['production', 'development'])('webpack, in %s', async (mode) => {
    await webpack({ mode });
    expect(await outcomeOfBundle('dist')).toBe(OUTPUT);
  });

  test.each([[[]], [['--splitting', '--format=esm']]])('esbuild %j', async (flags) => {
    const folder = `esbuild${flags.length}`;
    await here(ownTool('esbuild'), 'main.js', '--bundle', `--outdir=${folder}`, ...flags);
    expect(await outcomeOfBundle(folder)).toBe(OUTPUT);
    // esbuild would give a file that it wraps as CommonJS a getter for each byte.
    expect(readFileSync(join(project, folder, 'main.js'), 'utf8').includes('exports = Uint8Array')).toBe(false);
  });

  test('esbuild, leaving the programs out', async () => {
    const banner = `--banner:js=globalThis.locations = { assetsUrl: '/node_modules/hermitsh/dist/programs' };`;
    const main = await here(
      ownTool('esbuild'),
      'main.js',
      '--bundle',
      '--format=esm',
      '--conditions=production',
      banner,
    );
    expect(main.length).toBeLessThan(2_000_000);
    expect(await outcomeAt((await serve('', { pages: { '/main.js': main } })).url)).toBe(OUTPUT);
  });

  /** The main job, importing the package's files by URL. */
  const unbundled = (dist: string) =>
    readFileSync(join(project, 'main.js'), 'utf8')
      .replace("'hermitsh'", `'${dist}browser.js'`)
      .replace("'hermitsh/programs/jq'", `'${dist}programs/jq/index.js'`);

  test('a plain module script from another origin, which fetches only the programs that run', async () => {
    const cdn = await serve('node_modules/hermitsh/dist', { headers: { 'access-control-allow-origin': '*' } });
    const site = await serve('', { pages: { '/main.js': unbundled(cdn.url) } });
    expect(await outcomeAt(site.url)).toBe(OUTPUT);
    expect(cdn.requests).toContain('/programs/gawk/gawk.wasm');
    expect(cdn.requests).not.toContain('/programs/sed/sed.wasm');
  });

  const register = `navigator.serviceWorker.register('/inner.js', { type: 'module' })`;
  test.each([
    ['a worker', `new Worker('/inner.js', { type: 'module' })`, false],
    ['a service worker', register, false],
    ['a bundled service worker that may not use eval', register, true],
  ])('inside %s', async (_, start, isStrict) => {
    const engine = '/node_modules/hermitsh/dist/browser-engine.js';
    const bundling = ['--bundle', '--format=esm', '--external:./preview-view.js', join(project, engine)];
    const bundled = isStrict && { [engine]: await run(project, ownTool('esbuild'), ...bundling) };
    const headers = isStrict ? { 'content-security-policy': "script-src 'self' 'wasm-unsafe-eval'" } : {};
    const channel = `new BroadcastChannel('outcome')`;
    const pages = {
      '/main.js': `globalThis.outcome = new Promise((done) => (${channel}.onmessage = ({ data }) => done(data))); ${start}`,
      '/inner.js': `${unbundled('/node_modules/hermitsh/dist/')}
        const told = outcome.then((text) => ${channel}.postMessage(text));
        addEventListener('install', (event) => event.waitUntil(told));`,
      ...bundled,
    };
    expect(await outcomeAt((await serve('', { pages, headers })).url)).toBe(OUTPUT);
  });

  test('under a strict Content-Security-Policy, with its files where the caller says', async () => {
    mkdirSync(join(project, 'static'));
    cpSync(join(installed, 'dist/programs'), join(project, 'static/tools'), { recursive: true });
    cpSync(join(installed, 'dist/worker.js'), join(project, 'static/slot.js'));
    const policy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'; worker-src 'self'";
    const site = (locations: object) => {
      const main = `globalThis.locations = ${JSON.stringify(locations)};${unbundled('/node_modules/hermitsh/dist/')}`;
      return serve('', { pages: { '/main.js': main }, headers: { 'content-security-policy': policy } });
    };
    const strict = await site({ assetsUrl: '/static/tools', workerUrl: 'static/slot.js' });
    expect(await outcomeAt(strict.url)).toBe(OUTPUT);
    expect(strict.requests).toContain('/static/tools/bash/bash.wasm');
    expect(await outcomeAt((await site({})).url)).toMatch(/Content-Security-Policy.*workerUrl/);
    const misplaced = await site({ assetsUrl: '/nowhere/', workerUrl: 'static/slot.js' });
    expect(await outcomeAt(misplaced.url)).toMatch(/nowhere\/bash\/bash.wasm: the server answered 404/);
  });

  test('the browser example', async () => {
    await run(join(project, 'examples/browser'), ownTool('vite'), 'build');
    const page = await visit((await serve('examples/browser/dist')).url);
    expect(await page.getByText('[exit').textContent()).toBe('2:bread\n[exit 0]');
    await page.getByLabel('Script').fill('echo "<b>text</b>"; exit 3');
    await page.keyboard.press('Enter');
    expect(await page.getByText('[exit 3]').textContent()).toBe('<b>text</b>\n[exit 3]');
  });
});

test('the edge example, bundled by wrangler, answers each line before the next is sent', async () => {
  const example = join(project, 'examples/edge');
  await run(example, tool('wrangler'), 'deploy', '--dry-run', '--outdir', 'out');
  const programs = readdirSync(join(example, 'out')).flatMap((name) => /(\w+)\.wasm$/.exec(name)?.[1] ?? []);
  expect(programs).toEqual(expect.arrayContaining(['bash', 'coreutils', 'gawk', 'grep']));
  expect(programs).not.toContain('sed');

  const workerd = await startWorkerd(pathToFileURL(join(example, 'out/worker.js')));
  onTestFinished(workerd.close);
  const upload = new TextEncoderStream();
  const writer = upload.writable.getWriter();
  void writer.write('skipped\none $(x)\n');
  const response = await fetch(`${workerd.url}?find=$(x)`, { method: 'POST', body: upload.readable, duplex: 'half' });
  const answer = (response.body as ReadableStream).pipeThrough(new TextDecoderStream()).getReader();
  expect((await answer.read()).value).toBe('1: ONE $(X)\n');
  await writer.write('$(x) two\n');
  expect((await answer.read()).value).toBe('2: $(X) TWO\n');
  await writer.close();
  expect((await answer.read()).done).toBe(true);
});
