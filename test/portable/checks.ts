/** Runs in every engine. Each export does something with the public API and returns what it saw. */
import { Runtime, Sandbox, type SandboxOptions } from 'hermitsh';

let runtime: Runtime;

export async function useWorkers(workers: boolean) {
  await runtime?.dispose();
  runtime = new Runtime({ workers, slots: 2 });
}

const create = (options: SandboxOptions = {}) =>
  Sandbox.create({ runtime, programs: globalThis.edgePrograms, ...options });

export async function run({ script, files, stdin }) {
  await using sandbox = await create({ files });
  return await sandbox.exec(script, { stdin });
}
