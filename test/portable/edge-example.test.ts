import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startWorkerd } from '../support/workerd.ts';

async function start(worker: string) {
  const workerd = await startWorkerd(worker, { flags: ['enable_request_signal'] });
  onTestFinished(workerd.close);
  return (body: BodyInit, query = '') => fetch(workerd.url + query, { method: 'POST', body });
}

test("the docs' first example answers with jq's output, or with its failure", async () => {
  const post = await start(/```js\n(.*?)```/s.exec(readFileSync('docs/edge.md', 'utf8'))[1]);
  expect(await (await post('[{"name":"b"},{"name":"a"}]')).text()).toBe('a\nb\n');
  for (const body of ['{', `[${'{"name":"a"},'.repeat(500_000)}{}]`]) {
    const response = await post(body);
    expect([response.status, await response.text()]).toEqual([422, expect.stringMatching(/parse error|memory/)]);
  }
});

test('examples/edge ends its answer only if the pipeline has succeeded', async () => {
  const post = await start(readFileSync('examples/edge/worker.js', 'utf8'));
  expect(await (await post('one\ntwo\0\n', '?find=w')).text()).toBe('1: TWO\0\n');
  expect(await (await post('one\n', '?find=w')).text()).toBe('');
  const tooLong = post(`w\n${'w'.repeat(40_000_000)}`, '?find=w');
  await expect(tooLong.then((response) => response.text())).rejects.toThrow();
});
