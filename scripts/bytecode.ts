import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { engineName } from '../src/platform/node-engine-name.ts';

/** Added to what starts the worker: when its sandbox closes, it writes all that V8 has compiled of `script`, deflated. */
const REPORT = `require('node:worker_threads').parentPort.on('message', ([kind]) => {
  if (kind !== 'close') return;
  require('node:fs').writeFileSync(process.argv.at(-1), require('node:zlib').deflateRawSync(script.createCachedData()));
  process.exit();
});`;

/** Does what most first calls do. */
const TRAINING = `
const threads = require('node:worker_threads');
let worker;
threads.Worker = class extends threads.Worker {
  constructor(boot, options) {
    worker = super(boot + ${JSON.stringify(REPORT)}, { ...options, argv: [process.argv[1]] });
  }
};
import('./dist/node.js').then(async ({ Sandbox }) => {
  const sandbox = await Sandbox.create({ files: { 'd/f': 'a' } });
  await sandbox.fs.writeFile('g', await sandbox.fs.readFile('d/f'));
  await sandbox.exec('x=$(cat d/f - | sort); mkdir e; echo $x >> e/f 2> /dev/null; ls -l e; cp g h; rm -r e', { stdin: 'b' });
  await (await sandbox.session('s')).exec('cd d');
  await sandbox.dispose();
  worker.ref();
});`;

/** Where in dist the bytecode of a script goes. V8 would take that of any other source with the same length. */
export const bytecodeFile = (source: string): string =>
  `./node/worker-${createHash('sha256').update(source).digest('hex').slice(0, 12)}.bin`;

/** The value of `hermitsh:bytecode`, given an expression for a function that locates the file. */
export const describeBytecode = (locate: string): string =>
  `{ engine: ${JSON.stringify(engineName)}, locate: ${locate} }`;

/** In a process of its own, since the bytecode holds only for the flags that V8 had. */
export function writeBytecode(file: string): void {
  execFileSync(process.execPath, ['-e', TRAINING, `dist/${file}`], { env: {}, stdio: 'inherit' });
}
