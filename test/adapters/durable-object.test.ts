import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startWorkerd } from '../support/workerd.ts';
import { clientOf, token } from './servers.ts';

/** `/timers` counts those that are pending, and `say` writes to the log. Neither sends the object a request. */
const workerWith = (members = '') => `
  import { createHandler, SandboxObject } from 'hermitsh/server';
  const pending = new Set();
  const { setTimeout: set, clearTimeout: clear } = globalThis;
  globalThis.setTimeout = (callback, delay) => {
    const id = set(() => (pending.delete(id), callback()), delay);
    pending.add(id);
    return id;
  };
  globalThis.clearTimeout = (id) => (pending.delete(id), clear(id));
  export class Sandboxes extends SandboxObject {
    born = crypto.randomUUID();
    sandboxOptions = { commands: { say: ({ args }) => console.log(...args, this.born) } };
    ${members}
  }
  export default {
    fetch: (request, env) => request.url.endsWith('/timers')
      ? Response.json(pending.size)
      : createHandler({ token: env.TOKEN, objects: env.SANDBOXES })(request),
  };`;

async function start(storage?: string, members?: string) {
  const options = { vars: { TOKEN: token }, durableObjects: { SANDBOXES: 'Sandboxes' }, storage };
  const workerd = await startWorkerd(workerWith(members), options);
  onTestFinished(workerd.close);
  const client = clientOf(workerd.url);
  return {
    ...workerd,
    client,
    run: (script) => client.exec('a', script, { session: 's' }),
    heard: (word) => vi.waitUntil(() => RegExp(`${word} (\\S+)`).exec(workerd.log())?.[1], { timeout: 60_000 }),
  };
}

test('an idle object holds no timer and is evicted, and an alarm wakes its job', async () => {
  const { client, run, heard, url } = await start();
  await client.json('PUT', '/a');
  await run('cd /tmp; x=1; f() { echo f$x; }; say first; { sleep 23; say woke; exit 7; } &');
  await expect.poll(async () => (await fetch(`${url}timers`)).json(), { timeout: 4000 }).toBe(0);
  expect(await heard('woke')).not.toBe(await heard('first'));
  expect(await run('f; wait $!')).toMatchObject({ stdout: 'f1\n', cwd: '/tmp', exitCode: 7 });
}, 120_000);

test('a job that sleeps or listens outlives a crash, and one that has been removed does not come back', async () => {
  const storage = mkdtempSync(join(tmpdir(), 'objects-'));
  onTestFinished(() => rmSync(storage, { recursive: true }));
  const first = await start(storage);
  for (const name of ['gone', 'a']) await first.client.json('PUT', `/${name}`);
  await first.client.exec('gone', '{ sleep 2; say ghost; } &', { session: 's' });
  await first.client.json('DELETE', '/gone');
  await first.run(
    'mkfifo p; { read line < p; say $line; } & { until [ -e go ]; do sleep .1; done; sleep 2; say slept; } &',
  );
  await first.close();
  const second = await start(storage);
  await second.run('echo listened > p; : > go');
  await Promise.all([second.heard('listened'), second.heard('slept')]);
  expect(second.log()).not.toMatch(/ghost|rror/);
}, 120_000);

test('a session of version 0.1 says once that it is gone', async () => {
  const { client, run } = await start(
    undefined,
    `async fetch(request) {
      const response = await super.fetch(request);
      if (response.status === 201) this.ctx.storage.sql.exec("CREATE TABLE hermitsh_sessions (name); INSERT INTO hermitsh_sessions VALUES ('s')");
      return response;
    }`,
  );
  await client.json('PUT', '/a');
  expect([(await run(':')).status, (await run(':')).status]).toEqual([410, 200]);
});
