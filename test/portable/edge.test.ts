import { Runtime, Sandbox } from 'hermitsh';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startWorkerd, type WorkerdOptions } from '../support/workerd.ts';

/** Returns a function that posts to one of the Worker's routes. */
function useWorker(file: string, options?: WorkerdOptions) {
  let workerd: Awaited<ReturnType<typeof startWorkerd>>;
  beforeAll(async () => {
    workerd = await startWorkerd(new URL(file, import.meta.url), options);
  });
  afterAll(async () => {
    await workerd.close();
    expect(workerd.log()).not.toMatch(/different request|hung|uncaught/i);
  });
  return async (body: object, route = '', signal?: AbortSignal) => {
    const response = await fetch(workerd.url + route, { method: 'POST', body: JSON.stringify(body), signal });
    expect(response.status, workerd.log()).toBe(200);
    return response.json();
  };
}

describe('in workerd', () => {
  const post = useWorker('edge-worker.ts', { durableObjects: { KEEPER: 'Keeper' } });

  test("concurrent requests never see each other's files, variables or output", async () => {
    const script = 'echo $WHO > /tmp/$WHO; sleep .1; seq 20000 | sed "s/.*/$WHO/" | uniq -c; ls /tmp; cat /tmp/* -';
    const names = Array.from({ length: 24 }, (_, index) => `request${index}`);
    const results = await Promise.all(names.map((WHO) => post({ script, env: { WHO }, stdin: WHO })));
    expect(results).toEqual(
      names.map((who) => ({ stdout: `  20000 ${who}\n${who}\n${who}\n${who}`, stderr: '', exitCode: 0 })),
    );
  });

  test('without the package locales, en_US.UTF-8 reads text but refuses to order it', async () => {
    const env = { LANG: 'en_US.UTF-8' };
    expect(await post({ script: 'printf é | wc -m; printf "%\'d" 1234', env })).toMatchObject({ stdout: '1\n1,234' });
    expect(JSON.stringify(await post({ script: 'printf "b\\nA" | sort', env }))).toContain('hermitsh/programs/locales');
  });

  test('a request that ends with its processes running holds up no other', async () => {
    await post({ script: 'for i in {1..12}; do yes & sleep 100 & done &>/dev/null' }, 'abandoned');
    expect(await post({ script: 'sleep .01; echo fine | sed s/f/m/' })).toMatchObject({ stdout: 'mine\n' });
  });

  test.each([
    ['counted', 'sleep 1.5'],
    ['counted', 'while ((SECONDS < 2)); do :; done'],
    ['counted/idle', 'true'],
  ])('the sandbox of a client that leaves is disposed of: %s, %s', async (route, script) => {
    const client = new AbortController();
    const answer = post({ script }, route, client.signal).catch(() => 'left');
    await expect.poll(() => post({}, 'count'), { timeout: 20_000 }).toBe(1);
    client.abort();
    expect(await answer).toBe('left');
    await expect.poll(() => post({}, 'count'), { timeout: 20_000 }).toBe(0);
  });

  test('time zones need no import', async () => {
    expect(await post({ script: 'TZ=Asia/Tokyo date -d @0 +%H%Z' })).toMatchObject({ stdout: '09JST\n' });
  });

  test.each(['object/one', 'global'])('a sandbox kept in %s serves one request after another', async (route) => {
    await post(
      { script: 'mkfifo go; { read < go; while :; do echo kept > file; done; } &>/dev/null & echo $! > pid' },
      route,
    );
    await post({ script: 'echo > go' }, route);
    const script = 'until [ -s file ]; do sleep .01; done; kill $(< pid); ls';
    expect(await post({ script }, route)).toMatchObject({ stdout: 'file\ngo\npid\n' });
  });

  test('a Durable Object queues concurrent requests, apart from other objects', async () => {
    const add = () => post({ script: 'n=$(cat n 2>/dev/null); sleep .01; echo $((n + 1)) | tee n' }, 'object/two');
    const counts = await Promise.all([add(), add(), add(), add()]);
    expect(counts.map(({ stdout }) => Number(stdout)).sort()).toEqual([1, 2, 3, 4]);
    expect(await post({ script: 'ls' }, 'object/three')).toMatchObject({ stdout: '' });
  });

  test('a program that was not imported gives 127 and names the import', async () => {
    const hint = `to add awk, import gawk from 'hermitsh/programs/gawk' and give Sandbox.create the option programs: { gawk }`;
    expect(await post({ script: 'command -v awk || awk 1' })).toEqual({
      stdout: '',
      stderr: `bash: line 1: awk: command not found\nhermitsh: ${hint}\n`,
      exitCode: 127,
    });
    expect(await post({ command: 'awk' })).toEqual({ code: 'NOT_FOUND', message: expect.stringContaining(hint) });
    expect((await post({ script: 'PATH=/; sed; aw' })).stderr).not.toContain('hermitsh');
  });

  test('the default limits stop a script before the isolate is full', async () => {
    expect(await post({ script: 'yes' })).toMatchObject({ code: 'LIMIT' });
    expect((await post({ script: 'yes > file' })).stderr).toContain('No space left on device');
    expect((await post({ script: 'x=$(yes)' })).stderr).toContain('cannot allocate');
  });
});

describe('in workerd with a frozen clock', () => {
  const post = useWorker('frozen-worker.ts');

  test.each(['while :; do :; done', 'cat /dev/zero | cat > /dev/null'])('%s times out', async (script) => {
    expect(await post({ script, timeoutMs: 50 })).toMatchObject({ code: 'TIMEOUT' });
  });

  test('a second of the clock is no more work than a real second could be', async () => {
    const { stdout } = await post({ script: 'while ((++turns, SECONDS < 2)); do :; done; echo $turns' });
    expect(Number(stdout)).toBeGreaterThan(50_000);
    expect(Number(stdout)).toBeLessThan(2_000_000);
  });

  test('a sleep ends beside a busy process', async () => {
    const script = 'while :; do :; done & sleep .05; kill $!; wait $!; echo $?';
    expect(await post({ script })).toMatchObject({ stdout: '143\n' });
  });

  test('files keep the order in which they were written', async () => {
    expect(await post({ script: 'touch b; touch c; touch a; ls -tr' })).toMatchObject({ stdout: 'b\nc\na\n' });
  });
});

test.each([
  ['python3', 'python'],
  ['sqlite3', 'sqlite'],
  ['npx', 'node'],
])('on every platform, a missing %s names its npm package', async (command, name) => {
  await using sandbox = await Sandbox.create();
  expect(await sandbox.exec(`command -v ${command} || ${command}`)).toEqual({
    stdout: '',
    stderr: expect.stringMatching(`^bash: line 1: ${command}: command not found\nhermitsh: .* @hermitsh/${name},`),
    exitCode: 127,
  });
});

test('a location that is not a URL is refused', () => {
  expect(() => new Runtime({ assetsUrl: 'programs' })).toThrow(/assetsUrl .* absolute outside a browser, not programs/);
  expect(() => new Runtime({ workerUrl: 7 as never })).toThrow(/workerUrl of Runtime must be a URL/);
});
