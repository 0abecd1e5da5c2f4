import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { launchChromium, launchFirefox } from './browsers.ts';
import { serveFolder } from './static-server.ts';
import { launchWebKit } from './webkit.ts';
import { startWorkerd } from './workerd.ts';

export const ENGINES = ['node', 'chromium', 'firefox', 'workerd'] as const;
const LAUNCHERS = { chromium: launchChromium, firefox: launchFirefox, webkit: launchWebKit };
export type EngineName = (typeof ENGINES)[number] | keyof typeof LAUNCHERS;

export interface Engine {
  /** Calls one of the module's exports. Arguments and the result travel as JSON. */
  call(name: string, ...args: unknown[]): Promise<unknown>;
  close(): Promise<void>;
}

const DIST = fileURLToPath(new URL('../../dist', import.meta.url));

async function inBrowser(name: keyof typeof LAUNCHERS, module: URL): Promise<Engine> {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(module)],
    bundle: true,
    format: 'esm',
    target: 'es2022',
    write: false,
    tsconfigRaw: {},
    plugins: [
      {
        name: 'served-package',
        setup: (bundler) =>
          bundler.onResolve({ filter: /^hermitsh(\/core)?$/ }, ({ path }) => ({
            path: path === 'hermitsh' ? '/browser.js' : '/core-browser.js',
            external: true,
          })),
      },
    ],
  });
  const pages = { '/index.html': '<!doctype html><title>test</title>', '/module.js': outputFiles[0].text };
  const server = await serveFolder(DIST, { pages });
  const browser = await LAUNCHERS[name]();
  const page: { goto(url: string): Promise<unknown>; evaluate(source: string): Promise<unknown> } =
    await browser.newPage();
  await page.goto(server.url);
  return {
    async call(exported, ...args) {
      const calling = `import('/module.js').then((module) => module.${exported}(...${JSON.stringify(args)}))`;
      return JSON.parse((await page.evaluate(`${calling}.then((value) => JSON.stringify([value]))`)) as string)[0];
    },
    async close() {
      await browser.close();
      await server.close();
    },
  };
}

async function inWorkerd(module: URL): Promise<Engine> {
  const ports: { name: string }[] = JSON.parse(readFileSync(`${DIST}/programs/manifest.json`, 'utf8'));
  const workerd = await startWorkerd(`
    import * as module from ${JSON.stringify(fileURLToPath(module))};
    ${ports.map(({ name }, index) => `import port${index} from 'hermitsh/programs/${name}';`).join('\n')}
    globalThis.edgePrograms = { ${ports.map(({ name }, index) => `'${name}': port${index}`)} };
    export default {
      async fetch(request) {
        const [name, ...args] = await request.json();
        try {
          return Response.json([await module[name](...args)]);
        } catch (error) {
          return new Response(error.stack, { status: 500 });
        }
      },
    };`);
  return {
    async call(...call) {
      const response = await fetch(workerd.url, { method: 'POST', body: JSON.stringify(call) });
      if (!response.ok) throw new Error(`${await response.text()}\n${workerd.log()}`);
      return (await response.json())[0];
    },
    close: workerd.close,
  };
}

/**
 * Loads a module, which may import 'hermitsh', in a real engine. A browser's page has no isolation headers. In workerd
 * each call is a request, and the global `edgePrograms` holds every port, for the `programs` option.
 */
export async function startEngine(name: EngineName, module: URL): Promise<Engine> {
  if (name === 'workerd') return inWorkerd(module);
  if (name !== 'node') return inBrowser(name, module);
  const exports = await import(fileURLToPath(module));
  return {
    call: async (exported, ...args) => JSON.parse(JSON.stringify([await exports[exported](...args)]))[0],
    close: async () => {},
  };
}
