import { equal } from 'node:assert';
import { File, OpenFile, WASI } from '@bjorn3/browser_wasi_shim';
import { prepareProgram, Runtime } from 'hermitsh';
import { wasiC } from '../test/wasi/build.ts';
import { figure, medianMs, printTable } from './support/timing.ts';

const WORKLOADS = ['empty', 'sort', 'recursion', 'hash of 16 MB', 'writes of one byte, 10,000'];

const program = await wasiC('../../bench/support/plain-wasi.c');
const input = new Uint8Array(16_000_000).fill(7);
const module = new WebAssembly.Module(program);
const inputFile = new File(input);

/** The shim runs a program as it is, to its end: it can neither block nor be stopped. */
function onShim(workload: string): string {
  const output = new File([]);
  const wasi = new WASI(['tool', workload], [], [new OpenFile(inputFile), new OpenFile(output)], { debug: false });
  wasi.start(new WebAssembly.Instance(module, { wasi_snapshot_preview1: wasi.wasiImport }) as never);
  return new TextDecoder().decode(output.data);
}

await using runtime = new Runtime({ workers: false });
const sandbox = await runtime.create({ programs: { tool: program }, files: { input } });
const onOurs = async (workload: string): Promise<string> =>
  (await sandbox.exec('exec tool <input', { args: [workload] })).stdout;

const rows: string[][] = [];
for (const workload of WORKLOADS) {
  equal(await onOurs(workload), onShim(workload));
  rows.push([workload, figure(await medianMs(() => onOurs(workload))), figure(await medianMs(() => onShim(workload)))]);
}
rows.push([`preparing its ${program.length} bytes`, figure(await medianMs(() => prepareProgram(program))), '']);
printTable(['Milliseconds', 'hermitsh, through bash', 'browser_wasi_shim'], rows);
