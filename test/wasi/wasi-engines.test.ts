import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { prepareProgram } from 'hermitsh';
import { expect, onTestFinished, test } from 'vitest';
import { startEngine } from '../support/engines.ts';
import { onLinux } from '../support/oracle.ts';
import { startWorkerd } from '../support/workerd.ts';
import { wasiC } from './build.ts';

const IN_ENGINE = new URL('in-engine.ts', import.meta.url);
const SCRIPT = 'seq 50000 | tool cat | copy | cksum; timeout 0.001 tool yes >/dev/null; echo $?; tool recurse 50000';
const expected = () => `${onLinux({ script: 'seq 50000 | cksum' }).stdout}124\ndepth(atol(argv[2])) = 50000\n`;

test.each(['chromium', 'firefox'] as const)('plain programs and commands run in %s', async (name) => {
  const engine = await startEngine(name, IN_ENGINE);
  onTestFinished(() => engine.close());
  const script = `${SCRIPT}; chmod +x file.wasm; ./file.wasm abort`;
  const result = await engine.call('run', script, [...(await wasiC('tool.c'))]);
  expect(result).toMatchObject({ stdout: expected(), exitCode: 134 });
});

test('workerd runs commands and a prepared module, and says why it cannot run a file', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'hermitsh-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const bytes = await wasiC('tool.c');
  writeFileSync(join(folder, 'tool.wasm'), await prepareProgram(bytes));
  const workerd = await startWorkerd(`
    import tool from ${JSON.stringify(join(folder, 'tool.wasm'))};
    import { run } from ${JSON.stringify(fileURLToPath(IN_ENGINE))};
    export default { fetch: async (request) => Response.json(await run(...(await request.json()), tool)) };`);
  onTestFinished(workerd.close);
  const body = JSON.stringify([`${SCRIPT}; chmod +x file.wasm; ./file.wasm`, [...bytes]]);
  expect(await (await fetch(workerd.url, { method: 'POST', body })).json()).toEqual({
    stdout: expected(),
    stderr: expect.stringContaining('use hermitsh prepare'),
    exitCode: 126,
  });
});
