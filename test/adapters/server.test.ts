import { spawnSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, request as httpRequest } from 'node:http';
import os, { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { createHandler, openapi } from 'hermitsh/server';
import { execTool } from 'hermitsh/tools';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { startWorkerd } from '../support/workerd.ts';
import { clientOf, startServe, token } from './servers.ts';

const MAX_BODY = 6_000_000;

const WORKER = `
  import { createHandler, SandboxObject } from 'hermitsh/server';
  import sed from 'hermitsh/programs/sed';
  export class Sandboxes extends SandboxObject {
    sandboxOptions = { programs: { sed }, env: { GIVEN: 'server' } };
  }
  export default {
    fetch: (request, env) =>
      createHandler({ token: env.TOKEN, objects: env.SANDBOXES, maxBodyBytes: ${MAX_BODY}, maxSandboxes: 4 })(request),
  };`;

const inWorkerd = (storage?: string) =>
  startWorkerd(WORKER, { vars: { TOKEN: token }, durableObjects: { SANDBOXES: 'Sandboxes' }, storage });

const onCommandLine = (...flags) =>
  startServe('--max-body', `${MAX_BODY}`, '--max-sandboxes', '4', '--env', 'GIVEN=server', ...flags);

const data = mkdtempSync(join(tmpdir(), 'data-'));
afterAll(() => rmSync(data, { recursive: true }));

describe.each([
  ['hermitsh serve', onCommandLine],
  ['hermitsh serve --data', () => onCommandLine('--data', data)],
  ['Durable Objects', inWorkerd],
])('%s', (_, start) => {
  let server: Awaited<ReturnType<typeof start>>;
  let client: ReturnType<typeof clientOf>;
  beforeAll(async () => {
    server = await start();
    client = clientOf(server.url);
    await client.json('PUT', '/main', { files: { note: 'hello\n' }, env: { MINE: 'client' } });
  });
  afterAll(() => server.close());

  test('runs scripts, programs and sessions', async () => {
    expect(await client.exec('main', 'sed s/h/H/ note; echo $GIVEN $MINE >&2; exit 3')).toEqual({
      status: 200,
      stdout: 'Hello\n',
      stderr: 'server client\n',
      exitCode: 3,
      duration: expect.any(Number),
    });
    expect((await client.json('POST', '/main/exec', { argv: ['cat', '-', 'note'], stdin: '$x ' })).stdout).toBe(
      '$x hello\n',
    );
    await client.exec('main', 'cd /tmp; x=1', { session: 's' });
    expect(await client.exec('main', 'cat; echo $x', { session: 's' })).toMatchObject({ stdout: '1\n', cwd: '/tmp' });
  });

  test('a session outlives set -e and exit, and says when it is gone', async () => {
    const run = (script, more = {}) => client.exec('main', script, { session: 'strict', ...more });
    expect(await run('set -e; cd /tmp; x=1; false')).toMatchObject({ exitCode: 1 });
    expect(await run('echo $x; exit 3')).toMatchObject({ stdout: '1\n', exitCode: 3, cwd: '/tmp' });
    await run('exec true');
    expect(await run('rm note')).toMatchObject({ status: 410, error: { code: 'NO_SHELL' } });
    expect(await run('cat note; x=2; exit', { keepShell: false })).toMatchObject({ stdout: 'hello\n' });
    expect(await run('echo "[$x]"')).toMatchObject({ stdout: '[]\n' });
  });

  test('creates, lists, snapshots and removes, up to its limit', async () => {
    const bytes = randomBytes(300);
    expect((await client.request('PUT', '/main/file?path=/app/a%20b', bytes)).status).toBe(204);
    const snapshot = await (await client.request('GET', '/main/snapshot')).arrayBuffer();
    const created = await client.json('PUT', '/copy', snapshot, { 'content-type': 'application/octet-stream' });
    expect(created).toEqual({ status: 201, name: 'copy' });
    expect(Buffer.from(await (await client.request('GET', '/copy/file?path=/app/a%20b')).arrayBuffer())).toEqual(bytes);

    const statuses = [];
    for (const name of ['copy', 'c', 'd', 'e']) statuses.push((await client.json('PUT', `/${name}`)).status);
    expect(statuses).toEqual([409, 201, 201, 429]);
    expect((await client.json('GET', '')).sandboxes).toEqual(['c', 'copy', 'd', 'main']);
    for (const name of ['c', 'copy', 'd']) expect((await client.json('DELETE', `/${name}`)).status).toBe(204);
    expect((await client.json('GET', '')).sandboxes).toEqual(['main']);
    await client.json('PUT', '/copy');
    expect((await client.exec('copy', 'ls /app')).exitCode).toBe(2);
    await client.json('DELETE', '/copy');
  });

  test('streams output while the script runs', async () => {
    const script = 'echo one; until [ -e go ]; do sleep 0.02; done; echo two >&2';
    const response = await client.request('POST', '/main/exec', { script }, { accept: 'application/x-ndjson' });
    const events = [];
    for await (const line of createInterface(Readable.fromWeb(response.body))) {
      if (events.push(JSON.parse(line)) === 1) await client.request('PUT', '/main/file?path=go', '');
    }
    expect(events).toEqual([{ stdout: 'one\n' }, { stderr: 'two\n' }, { exitCode: 0, duration: expect.any(Number) }]);
  });

  test('sends a file with holes, and long output, unchanged', async () => {
    const sum = (bytes) => createHash('md5').update(Buffer.from(bytes)).digest('hex');
    const made = await client.exec('main', 'echo a >holes; truncate -s 40M holes; echo z >>holes; md5sum <holes');
    expect(`${sum(await (await client.request('GET', '/main/file?path=holes')).arrayBuffer())}  -\n`).toBe(made.stdout);
    const script = 'rm holes; head -c 65535 /dev/zero; yes 😀 | head -n 50000';
    expect((await client.exec('main', script)).stdout).toBe('\0'.repeat(65535) + '😀\n'.repeat(50000));
  });

  test('lists exactly the sandboxes that exist, however creating and removing race', async () => {
    for (let round = 0; round < 24; round++) {
      const methods = [0, 1, 2].map((bit) => ((round >> bit) & 1 ? 'PUT' : 'DELETE'));
      await Promise.all(methods.map((method) => client.json(method, '/raced')));
      const exists = (await client.json('GET', '/raced')).status === 200;
      expect([methods, (await client.json('GET', '')).sandboxes.includes('raced')]).toEqual([methods, exists]);
    }
    await client.json('DELETE', '/raced');
  });

  test('refuses with the right status and a reason', async () => {
    for (const authorization of ['', 'Bearer wrong', `Basic ${token}`, `Bearer ${token}x`])
      expect((await client.json('GET', '', undefined, { authorization })).status).toBe(401);
    for (const [method, path] of [
      ['GET', '/no'],
      ['DELETE', '/no'],
      ['POST', '/no/exec'],
      ['GET', '/:index'],
      ['GET', '/main/file?path=no'],
    ])
      expect((await client.json(method, path)).status).toBe(404);
    const bad = [
      '{',
      '[]',
      {},
      { script: 1 },
      { script: '', shell: 'sh' },
      { argv: [] },
      { script: '', timeoutMs: 1e9 },
      { script: '', cwd: '/no' },
    ];
    for (const body of bad)
      expect(await client.json('POST', '/main/exec', body)).toMatchObject({ status: 400, error: {} });
    expect((await client.json('PUT', '/a%20b')).status).toBe(400);
    expect((await client.json('PUT', '/x', { mounts: {} })).error.message).toContain('no field mounts');
    expect((await client.json('PUT', '/x', 'junk', { 'content-type': 'application/octet-stream' })).status).toBe(400);
    expect((await client.json('GET', '')).sandboxes).toEqual(['main']);
    expect(await client.exec('main', 'echo so far; sleep 1000', { timeoutMs: 1000 })).toMatchObject({
      status: 422,
      error: { code: 'TIMEOUT' },
      result: { exitCode: 137 },
    });
  });

  test('execTool is its client', async () => {
    const run = (remote, input) => execTool({ url: server.url, token, ...remote }).execute({ name: 'main', ...input });
    expect(await run({}, { cmd: 'cat "-"', stdin: 'é' })).toEqual({
      exitCode: 0,
      stdout: 'é',
      stderr: '',
      duration: expect.any(Number),
    });
    await expect(run({}, { cmd: 'true', name: 'a/../main' })).rejects.toMatchObject({
      code: 'NOT_FOUND',
      message: expect.stringContaining('404'),
    });
    await expect(run({}, { cmd: 'sleep 1000', timeoutMs: 50 })).rejects.toMatchObject({ code: 'TIMEOUT' });
    await expect(run({ token: 'wrong' }, { cmd: 'true' })).rejects.toMatchObject({
      code: 'UNAUTHORIZED',
      message: expect.stringContaining('401'),
    });
    await expect(run({ token: undefined }, { cmd: 'true' })).rejects.toThrow('needs the option token');
  });

  test('a body past the limit gets 413', async () => {
    const headers = { authorization: `Bearer ${token}`, 'content-length': MAX_BODY + 1 };
    const upload = httpRequest(`${server.url}sandboxes/main/file?path=big`, { method: 'PUT', headers });
    upload.write('the answer does not wait for the rest');
    const [{ statusCode }] = await once(upload, 'response');
    upload.on('error', () => {}).destroy();
    expect(statusCode).toBe(413);
  });
});

describe('the handler', () => {
  const send = (handler, path, init) =>
    handler(
      new Request(`http://test${path}`, {
        duplex: 'half',
        ...init,
        headers: { authorization: `Bearer ${token}`, ...init.headers },
      }),
    );

  test('does not start without a token', () => {
    expect(() => createHandler({ token: '' })).toThrow('needs a token');
    const { status, stderr } = spawnSync(process.execPath, ['dist/cli.js', 'serve', '--port', '0'], {
      env: {},
      encoding: 'utf8',
    });
    expect([status, stderr]).toEqual([2, expect.stringContaining('needs a token')]);
  });

  test('stops reading an endless body', async () => {
    const body = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(100)) });
    expect(
      (await send(createHandler({ token, maxBodyBytes: 1000 }), '/sandboxes/a', { method: 'PUT', body })).status,
    ).toBe(413);
  });

  test('stops the script of a client that leaves', async () => {
    const handler = createHandler({ token });
    await send(handler, '/sandboxes/a', { method: 'PUT' });
    const exec = (script, accept) =>
      send(handler, '/sandboxes/a/exec', {
        method: 'POST',
        body: JSON.stringify({ script, timeoutMs: 600_000 }),
        headers: { accept },
      });
    const reader = (await exec('echo; sleep 1000', 'application/x-ndjson')).body.getReader();
    await reader.read();
    await reader.cancel();
    expect((await (await exec('echo free', '*/*')).json()).stdout).toBe('free\n');
  });

  test.each([{}, { session: 's' }])('makes a script wait for a client that does not read: %j', async (more) => {
    const handler = createHandler({ token });
    await send(handler, '/sandboxes/a', { method: 'PUT' });
    const script = 'for i in {1..60}; do head -c 1000000 /dev/zero | tr "\\0" x; echo $i >progress; done';
    const init = {
      method: 'POST',
      body: JSON.stringify({ script, ...more }),
      headers: { accept: 'application/x-ndjson' },
    };
    const response = await send(handler, '/sandboxes/a/exec', init);
    const progress = async () => Number(await (await send(handler, '/sandboxes/a/file?path=progress', {})).text());
    for (let before = -1; before !== ((await progress()) || 0) && before < 60; await setTimeout(500))
      before = (await progress()) || 0;
    expect((await progress()) || 0).toBeLessThan(40);
    const events = (await response.text()).trim().split('\n').map(JSON.parse);
    expect([events.pop().exitCode, events.reduce((sum, { stdout }) => sum + stdout.length, 0)]).toEqual([
      0, 60_000_000,
    ]);
  });

  test('reads a file no faster than the client, and breaks off if it is replaced', async () => {
    const handler = createHandler({ token });
    await send(handler, '/sandboxes/a', { method: 'PUT' });
    const exec = (script) => send(handler, '/sandboxes/a/exec', { method: 'POST', body: JSON.stringify({ script }) });
    await exec('truncate -s 3G f');
    const reader = (await send(handler, '/sandboxes/a/file?path=f', {})).body.getReader();
    expect((await reader.read()).value.length).toBe(1 << 20);
    await exec('truncate -s 3G g; mv g f');
    await expect(reader.read()).rejects.toThrow('f changed while it was being sent');
  });

  test('answers every operation of its OpenAPI description with a status that is listed', async () => {
    const handler = createHandler({ token });
    expect(await (await handler(new Request('http://test/openapi.json'))).json()).toEqual(openapi);
    for (const [path, { parameters: _, ...operations }] of Object.entries(openapi.paths)) {
      for (const [method, { responses, operationId }] of Object.entries(operations)) {
        await send(
          handler,
          '/sandboxes/a',
          operationId === 'createSandbox' ? { method: 'DELETE' } : { method: 'PUT', body: '{"files":{"f":""}}' },
        );
        const body = method === 'post' ? '{"script":":"}' : undefined;
        const { status } = await send(handler, `${path.replace('{name}', 'a')}?path=f`, { method, body });
        expect(`${operationId} ${status}`).toBe(`${operationId} ${Object.keys(responses)[0]}`);
      }
    }
  });
});

test('execTool names a server that hangs up, or is something else', async () => {
  const other = createServer((request, response) =>
    request.url?.startsWith('/rude') ? request.destroy() : response.end('hi'),
  );
  await once(other.listen(0, '127.0.0.1'), 'listening');
  const run = (path) =>
    execTool({ url: `http://127.0.0.1:${other.address().port}${path}`, token }).execute({ name: 'a', cmd: 'ls' });
  await expect(run('/rude')).rejects.toMatchObject({
    code: 'NETWORK',
    message: expect.stringContaining('no answer from'),
  });
  await expect(run('/')).rejects.toThrow('did not answer as a hermitsh server');
  other.close();
});

test('in workerd, a handler without objects is refused', async () => {
  const workerd = await startWorkerd(`import { createHandler } from 'hermitsh/server';
    export default { fetch() { try { createHandler({ token: 't' }); } catch ({ message }) { return new Response(message); } } };`);
  const answer = await (await fetch(workerd.url)).text();
  await workerd.close();
  expect(answer).toContain('give createHandler the option objects');
});

test('a DELETE that overtakes a PUT leaves the sandbox listed', async () => {
  const slowed = `{ getByName: (name) => ({ async fetch(forwarded) {
    if (forwarded.method === 'PUT') await createHandler({ token: env.TOKEN, objects: env.SANDBOXES })(new Request(forwarded.url, { method: 'DELETE', headers: { authorization: 'Bearer ${token}' } }));
    return env.SANDBOXES.getByName(name).fetch(forwarded);
  } }) }`;
  const workerd = await startWorkerd(WORKER.replace('env.SANDBOXES', slowed), {
    vars: { TOKEN: token },
    durableObjects: { SANDBOXES: 'Sandboxes' },
  });
  const client = clientOf(workerd.url);
  const answers = [await client.json('PUT', '/a'), await client.json('GET', '')];
  await workerd.close();
  expect(answers).toEqual([
    { status: 201, name: 'a' },
    { status: 200, sandboxes: ['a'] },
  ]);
});

test("a SandboxObject's own store is refused, and not ignored", async () => {
  const workerd = await startWorkerd(WORKER.replace('programs:', 'store: {}, programs:'), {
    vars: { TOKEN: token },
    durableObjects: { SANDBOXES: 'Sandboxes' },
  });
  const { status } = await clientOf(workerd.url).json('PUT', '/a');
  await workerd.close();
  expect([status, workerd.log()]).toEqual([500, expect.stringContaining('can have no store')]);
});

test('the names that version 0.1 stored are listed, and can be removed', async () => {
  const seeded = WORKER.replace(
    'sandboxOptions =',
    `seeded = this.ctx.storage.sql.exec("CREATE TABLE hermitsh_names (name, count); INSERT INTO hermitsh_names VALUES ('old', 1)");
    sandboxOptions =`,
  );
  const workerd = await startWorkerd(seeded, { vars: { TOKEN: token }, durableObjects: { SANDBOXES: 'Sandboxes' } });
  const client = clientOf(workerd.url);
  const lists = [await client.json('GET', ''), await client.json('DELETE', '/old'), await client.json('GET', '')];
  await workerd.close();
  expect([lists[0].sandboxes, lists[2].sandboxes]).toEqual([['old'], []]);
});

test('workerd is killed under load and restarted, and every acknowledged write is there', async () => {
  const storage = mkdtempSync(join(tmpdir(), 'objects-'));
  const big = randomBytes(5_000_000);
  const acknowledged = { a: [], b: [], c: [] };
  let next = 0;
  for (let life = 0; life < 4; life++) {
    const workerd = await inWorkerd(storage);
    const client = clientOf(workerd.url);
    try {
      for (const [name, numbers] of Object.entries(acknowledged)) {
        expect((await client.json('PUT', `/${name}`, { env: { NAME: name } })).status).toBe(life === 0 ? 201 : 409);
        const { stdout } = await client.exec(name, 'echo $NAME; cat log; ls');
        expect(stdout.split('\n')).toEqual(
          expect.arrayContaining([name, ...numbers.flatMap((n) => [`${n}`, `f${n}`])]),
        );
      }
      expect((await client.exec('a', 'echo $((lives++))', { session: 's' })).stdout).toBe(`${life}\n`);
      if (life === 0) await client.request('PUT', '/a/file?path=big', big);
      expect(big.equals(Buffer.from(await (await client.request('GET', '/a/file?path=big')).arrayBuffer()))).toBe(true);
      if (life === 3) break;

      // Rewriting `churn` makes the objects compact their storage as they go.
      let left = 45;
      const write = async (name) => {
        for (;;) {
          const n = next++;
          const script = `echo ${n} >> log; : > f${n}; head -c 100000 /dev/zero > churn`;
          const result = await client.exec(name, script).catch(() => undefined);
          if (!result) return;
          expect(result).toMatchObject({ status: 200, exitCode: 0 });
          acknowledged[name].push(n);
          if (--left === 0) process.kill(workerd.pid, 'SIGKILL');
        }
      };
      await Promise.all([...'aabbcc'].map(write));
      expect(left, workerd.log()).toBeLessThanOrEqual(0);
    } finally {
      await workerd.close();
    }
  }
  rmSync(storage, { recursive: true });
}, 300_000);

test.each([
  ['machine', 96 << 20, 0],
  ['container', 2 ** 40, 96 << 20],
])("by default, all of a server's sandboxes share a third of its %s's memory", async (_, total, allowed) => {
  using _total = vi.spyOn(os, 'totalmem').mockReturnValue(total);
  using _allowed = vi.spyOn(process, 'constrainedMemory').mockReturnValue(allowed);
  const handler = createHandler({ token });
  const send = (method: string, path: string, body?: object) => {
    const init = { method, headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(body) };
    return handler(new Request(`http://localhost/sandboxes/${path}`, init));
  };
  const fill = async (name: string) => {
    await send('PUT', name);
    return (await send('POST', `${name}/exec`, { script: 'yes | head -c 16M > f' })).json();
  };
  expect(await fill('first')).toMatchObject({ exitCode: 0 });
  expect(await fill('second')).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('memoryBytes') });
  for (const name of ['first', 'second']) await send('DELETE', name);
});
