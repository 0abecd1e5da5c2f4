import { execFileSync } from 'node:child_process';
import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type ProgramPackage, Sandbox } from 'hermitsh';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { contentOf } from '../../wasm/driver/cache.ts';
import { installPackages } from '../../wasm/driver/debian.ts';
import { packaged } from '../../wasm/driver/package.ts';
import { inBin } from '../../wasm/driver/recipe.ts';
import { TOOLCHAIN_PACKAGES } from '../../wasm/driver/toolchain.ts';
import netcat from '../../wasm/ports/netcat/recipe.ts';
import { onLinux, onOurKernel } from '../support/oracle.ts';

describe('socket calls answer as on Linux', () => {
  const source = fileURLToPath(new URL('socket-calls.c', import.meta.url));
  const folder = mkdtempSync(join(tmpdir(), 'socket-calls-'));
  let calls: ProgramPackage;

  beforeAll(async () => {
    await installPackages(TOOLCHAIN_PACKAGES);
    chmodSync(folder, 0o755);
    execFileSync('gcc', ['-w', '-o', join(folder, 'socket-calls'), source]);
    // A recipe needs a source package, and any small one will do.
    const recipe = {
      name: 'socket-calls',
      source: netcat.source,
      build: [`$CC -o socket-calls '${source}' # ${contentOf(source)}`],
      programs: inBin('socket-calls', 'socket-calls'),
    };
    const built = packaged(recipe, { keepNames: false });
    await built.ready();
    const read = (name: string) => readFileSync(join(built.path, name));
    calls = {
      manifest: JSON.parse(`${read('port.json')}`),
      assets: { 'socket-calls.wasm': read('socket-calls.wasm') },
    };
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  const forBoth = ['unconnected', 'transfers', 'endings'].flatMap((name) => [`${name} tcp`, `${name} unix`]);
  test.each([...forBoth, 'ports', 'names'])('%s', async (part) => {
    const expected = onLinux({ script: `${folder}/socket-calls ${part}` });
    expect(expected.exitCode).toBe(0);
    expect(await onOurKernel({ script: `socket-calls ${part}` }, { programs: { calls } })).toEqual(expected);
  });
});

const untilListening = (port: number) => `until nc -z localhost ${port}; do sleep 0.01; done`;

test("bash's /dev/tcp talks to nc in both directions", async () => {
  const script = `printf 'pong\\n' | nc -l 7000 >got &
    until exec 3<>/dev/tcp/localhost/7000; do sleep 0.01; done 2>/dev/null
    echo ping >&3; read -r line <&3; readlink /proc/$$/fd/3 | tr -d 0-9; exec 3>&-; wait; echo "$line $(<got)"`;
  expect(await onOurKernel({ script })).toEqual({ stdout: 'socket:[]\npong ping\n', stderr: '', exitCode: 0 });
});

test('bytes pass unchanged, far past the size of the buffers', async () => {
  const script = `head -c 5000000 /dev/urandom >sent
    nc -lU s >got & until nc -NU s <sent 2>/dev/null; do sleep 0.01; done; wait; cmp sent got`;
  expect(await onOurKernel({ script })).toEqual({ stdout: '', stderr: '', exitCode: 0 });
});

test('a server at 0.0.0.0 has every loopback address, and one at 127.0.0.1 only that', async () => {
  const script = `nc -kl 80 & nc -kl 127.0.0.1 81 & ${untilListening(80)}; ${untilListening(81)}
    for port in 80 81; do nc -z "$(hostname)" $port; echo $?; done; kill %1 %2`;
  expect((await onOurKernel({ script })).stdout).toBe('0\n1\n');
});

test.each([
  ['/dev/tcp/localhost/1', 'Connection refused'],
  ['/dev/tcp/192.0.2.1/80', 'Network is unreachable'],
  ['/dev/tcp/nowhere.invalid/80', 'Temporary failure in name resolution'],
  ['/dev/tcp/::1/80', 'Address family not supported by protocol'],
  ['/dev/udp/localhost/53', 'Socket type not supported'],
])('%s fails with: %s', async (path, message) => {
  expect(await onOurKernel({ script: `echo >${path}` })).toMatchObject({
    stderr: expect.stringContaining(message),
    exitCode: 1,
  });
});

test('connections count against memoryBytes, and closing them gives it back', async () => {
  const script = `for round in 1 2; do
      nc -kl 80 & ${untilListening(80)}; kill -STOP $!
      for ((n = 0; n < 900; n++)); do exec {fds[n]}<>/dev/tcp/localhost/80 || break; done; echo $n
      for fd in "\${fds[@]}"; do exec {fd}>&-; done; kill -9 $!; wait
    done`;
  const { stdout, stderr } = await onOurKernel({ script }, { limits: { memoryBytes: 32 << 20 } });
  expect(stderr).toContain('connect: No buffer space available');
  // Each holds 128 KiB.
  expect(stdout.split('\n', 2).map((count) => Number(count) > 200 && Number(count) < 256)).toEqual([true, true]);
});

test("sandboxes do not see each other's ports", async () => {
  await using one = await Sandbox.create();
  await one.exec(`nc -kl 80 &>/dev/null & ${untilListening(80)}`);
  await using other = await one.fork();
  expect((await other.exec('nc -z localhost 80')).exitCode).toBe(1);
});
