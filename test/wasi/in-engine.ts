/** Runs in a browser or in workerd. */
import { Sandbox } from 'hermitsh';

export async function run(script: string, bytes: number[], tool = Uint8Array.from(bytes)) {
  await using sandbox = await Sandbox.create({
    deterministic: true,
    files: { 'file.wasm': Uint8Array.from(bytes) },
    programs: { tool },
    commands: { copy: ({ stdin, stdout }) => stdin.pipeTo(stdout) },
  });
  return await sandbox.exec(script);
}
