import { networkInterfaces } from 'node:os';
import { Sandbox, type SandboxOptions } from 'hermitsh';
import { beforeAll, describe, expect, test } from 'vitest';
import { onLinux, onOurKernel } from '../support/oracle.ts';
import { buildProbe } from '../support/probes.ts';

const forBoth = ['unconnected', 'transfers', 'endings'].flatMap((name) => [`${name} tcp`, `${name} unix`]);
const hasIpv6 = networkInterfaces().lo?.some(({ address }) => address === '::1');

describe.each([
  ['socket-calls', [...forBoth, 'ports', 'names', 'passing']],
  [
    'datagram-calls',
    ['datagrams 127.0.0.1', 'datagrams name', 'pairs', ...(hasIpv6 ? ['datagrams ::1', 'families'] : [])],
  ],
])('%s answer as on Linux', (program, parts) => {
  let probe: SandboxOptions;
  beforeAll(async () => {
    probe = await buildProbe(new URL(`${program}.c`, import.meta.url));
  });

  test.each(parts)('%s', async (part) => {
    const script = `${program} ${part}`;
    const expected = onLinux({ script });
    expect(expected.exitCode).toBe(0);
    expect(await onOurKernel({ script }, probe)).toEqual(expected);
  });
});

test('curl, git and the host reach a server at ::1', async () => {
  await using sandbox = await Sandbox.create({ files: { 'index.html': 'page' } });
  const script = `mini_httpd -h ::1 -p 8000 &>/dev/null; curl -sS 'http://[::1]:8000/' http://localhost:8000/
    git ls-remote 'http://[::1]:8000/none' 2>&1`;
  expect((await sandbox.exec(script)).stdout).toMatch(/^pagepagefatal: repository .* not found/);
  expect(await (await sandbox.fetch(8000, '/')).text()).toBe('page');
});

test("bash's /dev/udp talks to nc", async () => {
  const script = `nc -ulW1 7000 >got & until echo ping >/dev/udp/localhost/7000; [ -s got ]; do sleep 0.01; done; cat got`;
  expect(await onOurKernel({ script })).toEqual({ stdout: 'ping\n', stderr: '', exitCode: 0 });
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
  ['/dev/tcp/::1/80', 'Connection refused'],
  ['/dev/udp/2001:db8::1/53', 'Network is unreachable'],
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
