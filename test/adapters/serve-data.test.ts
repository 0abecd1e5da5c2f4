import { spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { clientOf, startServe, token } from './servers.ts';

const scratch = mkdtempSync(join(tmpdir(), 'data-'));
afterAll(() => rmSync(scratch, { recursive: true }));
const newFolder = () => mkdtempSync(join(scratch, 'folder-'));
const PATIENTLY = { timeout: 30_000 };

async function serve(data, ...flags) {
  const server = await startServe('--data', data, ...flags);
  onTestFinished(server.kill);
  const client = clientOf(server.url);
  return { ...server, ...client, run: (name, script) => client.exec(name, script, { session: 's' }) };
}

const refusal = (...flags) =>
  spawnSync(process.execPath, ['dist/cli.js', 'serve', '--port', '0', '--token', token, ...flags], {
    encoding: 'utf8',
    timeout: 30_000,
  });

/** Makes enough others for those before them to leave memory. */
async function crowd(server) {
  for (let n = 0; n < 70; n++) await server.json('PUT', `/crowd${n}`);
}

test('killed under load and restarted, it has every acknowledged write, and each session as it was', async () => {
  const data = newFolder();
  const acknowledged = { a: 0, b: 0, c: 0 };
  for (let life = 0; life < 4; life++) {
    const server = await serve(data);
    for (const name of Object.keys(acknowledged)) {
      expect((await server.json('PUT', `/${name}`, { env: { NAME: name } })).status).toBe(life === 0 ? 201 : 409);
      if (life === 0) await server.run(name, 'cd /tmp; n=0; : > log');
      const result = await server.run(name, 'echo $n $(wc -l < log) $PWD');
      expect(result).toMatchObject({ status: 200, stdout: expect.stringMatching(/^(\d+) \1 \/tmp\n$/) });
      expect(Number.parseInt(result.stdout, 10)).toBeGreaterThanOrEqual(acknowledged[name]);
      expect((await server.exec(name, 'echo $NAME')).stdout).toBe(`${name}\n`);
    }
    let left = 40;
    const write = async (name) => {
      // Rewriting `churn` makes the stores start afresh as they go.
      const script = 'echo >> log; head -c 100000 /dev/zero > churn; echo $((++n))';
      for (;;) {
        const result = await server.run(name, script).catch(() => undefined);
        if (!result) return;
        expect(result).toMatchObject({ status: 200, exitCode: 0 });
        acknowledged[name] = Math.max(acknowledged[name], Number(result.stdout));
        if (--left === 0) void server.kill();
      }
    };
    await Promise.all([...'aabbcc'].map(write));
    expect([left <= 0, server.log()]).toEqual([true, '']);
  }
});

test.each(['kill', 'close'])('a job goes on after a restart with nobody asking (%s)', async (end) => {
  const [data, out] = [newFolder(), newFolder()];
  const first = await serve(data, '--mount', `${out}:/out:rw`);
  await first.json('PUT', '/a');
  await first.run('a', '{ until [ -e /out/go ]; do sleep 1.5; done; echo $$ > /out/done; exit 7; } &');
  await first[end]();
  writeFileSync(join(out, 'go'), '');
  const second = await serve(data, '--mount', `${out}:/out:rw`);
  await expect.poll(() => existsSync(join(out, 'done')), PATIENTLY).toBe(true);
  expect(await second.run('a', 'wait $!; echo $? $(($(< /out/done) - $$))')).toMatchObject({ stdout: '7 0\n' });
});

test('idle sandboxes leave memory, and come back when they are asked for or a job is due', async () => {
  const [data, out] = [newFolder(), newFolder()];
  const server = await serve(data, '--mount', `${out}:/out:rw`);
  for (const name of ['idle', 'ended', 'sleeper']) await server.json('PUT', `/${name}`);
  await server.run('idle', 'cd /tmp; x=1; cat <(sleep infinity) &');
  await server.run('ended', 'cd /tmp; exec true');
  await server.run('sleeper', '{ until [ -e /out/go ]; do sleep 4; done; : > /out/done; } &');
  await crowd(server);
  // Only a sandbox that is in memory, or has a job to wake, has an alarm.
  await expect.poll(() => existsSync(join(data, 'sandbox-ended.alarm')), PATIENTLY).toBe(false);
  expect(await server.run('idle', 'echo $x; jobs -r | wc -l')).toMatchObject({ stdout: '1\n1\n', cwd: '/tmp' });
  expect(await server.run('ended', 'rm -r *')).toMatchObject({ status: 410, error: { code: 'NO_SHELL' } });
  writeFileSync(join(out, 'go'), '');
  await expect.poll(() => existsSync(join(out, 'done')), PATIENTLY).toBe(true);
  expect(server.log()).toBe('');
});

test('names that a disk would confuse stay apart, and no name leads out of the folder', async () => {
  const around = newFolder();
  const data = join(around, 'made');
  const names = ['a', 'A', 'a.', 'a..', 'a.store', 'a.store.new', 'a.alarm', 'con', 'server', 'Z'.repeat(64)];
  const first = await serve(data);
  for (const name of names) expect((await first.json('PUT', `/${name}`, { files: { name } })).status).toBe(201);
  for (const name of ['..%2Fx', '%2Fx', '.x', '+a', 'a%00', 'a%0A', 'a%5Cb', 'é', 'z'.repeat(65)]) {
    const statuses = [];
    for (const method of ['PUT', 'GET', 'DELETE']) statuses.push((await first.json(method, `/${name}`)).status);
    expect([name, ...statuses]).toEqual([name, 400, 404, 404]);
  }
  await first.kill();
  const files = readdirSync(data);
  expect([readdirSync(around), files]).toEqual([['made'], files.map((file) => file.toLowerCase())]);
  for (const file of ['', ...files]) expect(statSync(join(data, file)).mode & 0o077).toBe(0);
  const second = await serve(data);
  expect((await second.json('GET', '')).sandboxes).toEqual(names.toSorted());
  for (const name of names) {
    expect((await second.exec(name, 'cat name')).stdout).toBe(name);
    await second.json('DELETE', `/${name}`);
  }
  expect(readdirSync(data)).toEqual([]);
});

test('a second server, and a folder that cannot be used, are refused', async () => {
  const data = newFolder();
  await serve(data);
  expect(refusal('--data', `${data}/../${data.split('/').at(-1)}`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('another server has it'),
  });
  expect(refusal('--data', 'package.json').stderr).toMatch(/^hermitsh: cannot keep sandboxes in package.json: EEXIST/);
  expect(refusal('--data', '').stderr).toContain('--data needs a folder');
  expect(refusal('--data', data, '--mount', `${data}:/data`).stderr).toContain('cannot be mounted');
});

test('a damaged sandbox is kept as it is and harms no other, and leftovers are cleared', async () => {
  const data = newFolder();
  const first = await serve(data);
  for (const name of ['bad', 'good']) await first.json('PUT', `/${name}`);
  expect((await first.json('PUT', '/failed', 'junk', { 'content-type': 'application/octet-stream' })).status).toBe(400);
  await first.close();
  const damaged = readFileSync(join(data, 'sandbox-bad.store'));
  damaged[100] ^= 1;
  writeFileSync(join(data, 'sandbox-bad.store'), damaged);
  for (const file of [
    'sandbox-empty.store',
    'sandbox-half.store.new',
    'sandbox-none.alarm',
    'sandbox-good.alarm',
    'notes',
  ])
    writeFileSync(join(data, file), '');
  const second = await serve(data);
  for (const name of ['bad', 'empty']) {
    const { status, error } = await second.exec(name, ':');
    expect([status, error.message]).toEqual([500, expect.stringContaining(`cannot open the sandbox "${name}"`)]);
    expect((await second.json('PUT', `/${name}`)).status).toBe(409);
  }
  expect(readFileSync(join(data, 'sandbox-bad.store'))).toEqual(damaged);
  expect((await second.exec('good', 'echo ok')).stdout).toBe('ok\n');
  for (const name of ['bad', 'empty', 'good']) expect((await second.json('DELETE', `/${name}`)).status).toBe(204);
  expect(readdirSync(data)).toEqual(['notes']);
});

test('a write that the disk refuses is not acknowledged, and is stored once it can be', async () => {
  const data = newFolder();
  const first = await serve(data);
  await first.json('PUT', '/a');
  // A store is started afresh under this name, when enough of it is out of date.
  mkdirSync(join(data, 'sandbox-a.store.new'));
  const write = () => first.exec('a', 'head -c 1000000 /dev/urandom > big; echo >> log');
  let [answer, count] = [await write(), 1];
  for (; answer.status === 200 && count < 20; count++) answer = await write();
  expect(answer).toMatchObject({ status: 500, error: { code: 'WRITE_FAILED' } });
  rmSync(join(data, 'sandbox-a.store.new'), { recursive: true });
  await expect.poll(async () => (await first.exec('a', ': > more')).status).toBe(200);
  await first.kill();
  expect((await (await serve(data)).exec('a', 'wc -l < log')).stdout).toBe(`${count}\n`);
});

test('a mount around the folder does not show it', async () => {
  const root = newFolder();
  const server = await serve(join(root, 'sub', '[d]a ta*'), '--mount', `${root}:/m:rw`);
  await server.json('PUT', '/a');
  expect((await server.exec('a', 'find /m; mv /m/sub /m/moved; rm -rf /m/sub; find /m -name "sandbox*"')).stdout).toBe(
    '/m\n/m/sub\n',
  );
  expect(readdirSync(join(root, 'sub', '[d]a ta*'))).toContain('sandbox-a.store');
});
