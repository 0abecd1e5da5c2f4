import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const WORKERD: string = createRequire(import.meta.url)('workerd').default;
const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const MODULE_KINDS: Record<string, string> = { '.js': 'esModule', '.wasm': 'wasm', '.bin': 'data' };

export interface WorkerdOptions {
  /** Compatibility flags. */
  flags?: string[];
  /** Text bindings. */
  vars?: Record<string, string>;
  /** Binding name to exported class. Each has SQLite storage. */
  durableObjects?: Record<string, string>;
  /** Where Durable Objects keep their storage. Give the same folder again to test a restart. */
  storage?: string;
}

function configFor(modules: string[], { flags = [], vars = {}, durableObjects = {}, storage }: WorkerdOptions) {
  const quote = JSON.stringify;
  const classes = [...new Set(Object.values(durableObjects))];
  const bindings = [
    ...Object.entries(vars).map(([name, text]) => `(name = "${name}", text = ${quote(text)})`),
    ...Object.entries(durableObjects).map(([name, type]) => `(name = "${name}", durableObjectNamespace = "${type}")`),
  ];
  return `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
  services = [
    (name = "storage", disk = (path = ${quote(storage)}, writable = true)),
    (name = "internet", network = (allow = ["local"])),
    (name = "main", worker = (
      compatibilityDate = "2026-01-01",
      compatibilityFlags = ${quote(flags)},
      modules = [${modules.map((name) => `(name = "${name}", ${MODULE_KINDS[extname(name)]} = embed "modules/${name}")`)}],
      bindings = [${bindings}],
      durableObjectNamespaces = [${classes.map((type) => `(className = "${type}", uniqueKey = "${type}", enableSql = true)`)}],
      durableObjectStorage = (localDisk = "storage"),
    )),
  ],
);`;
}

/** Bundles a Worker as wrangler does, from a file or from source text, and runs it in real workerd on loopback. */
export async function startWorkerd(worker: URL | string, options: WorkerdOptions = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'workerd-'));
  const storage = options.storage ?? join(folder, 'storage');
  mkdirSync(storage, { recursive: true });
  await build({
    ...(worker instanceof URL
      ? { entryPoints: [fileURLToPath(worker)] }
      : { stdin: { contents: worker, resolveDir: ROOT, loader: 'ts' } }),
    outfile: join(folder, 'modules/main.js'),
    bundle: true,
    format: 'esm',
    target: 'es2022',
    conditions: ['workerd', 'worker', 'browser'],
    external: ['cloudflare:*'],
    loader: { '.wasm': 'copy', '.bin': 'copy' },
    // Otherwise 'hermitsh' would mean its source.
    tsconfigRaw: {},
  });
  const modules = new Set(['main.js', ...readdirSync(join(folder, 'modules'))]);
  writeFileSync(join(folder, 'config.capnp'), configFor([...modules], { ...options, storage }));

  const child = spawn(WORKERD, ['serve', '--verbose', '--control-fd=3', 'config.capnp'], {
    cwd: folder,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (text) => (log += text));
  const exited = once(child, 'close').finally(() => rmSync(folder, { recursive: true, force: true }));
  const listening = once(createInterface(child.stdio[3] as Readable), 'line');
  const port = await Promise.race([listening.then(([line]) => JSON.parse(line).port), exited.then(() => undefined)]);
  if (!port) throw new Error(`workerd did not start:\n${log}`);
  return {
    url: `http://127.0.0.1:${port}/`,
    pid: child.pid as number,
    /** What it has printed so far. */
    log: () => log,
    async close() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
