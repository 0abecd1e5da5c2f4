import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startMcp } from './mcp-client.ts';

const scratch = mkdtempSync(join(tmpdir(), 'mcp-'));
afterAll(() => rmSync(scratch, { recursive: true }));

test("hermitsh mcp serves a sandbox to the SDK's client", async () => {
  const { client, call, bash } = await startMcp(
    '--mount',
    `${scratch}:/work:rw`,
    '--mount',
    'docs:/docs',
    '--cwd',
    '/work',
  );
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['bash', 'read_file', 'write_file', 'edit_file', 'diff']);
  expect(tools[0].description).toMatch(/ \/work, and changes there reach.*\n.* \/docs, but changes there do not reach/);
  expect(tools[0].inputSchema.properties.timeoutMs.description).toContain('By default 50000, and at most 50000');
  await bash('x=kept; echo hi > made');
  expect(readFileSync(join(scratch, 'made'), 'utf8')).toBe('hi\n');
  await expect(call('bash', { command: 'sleep 1000', timeoutMs: 1e6 }, { timeout: 300 })).rejects.toThrow('timed out');
  expect((await bash('exit 3')).exitCode).toBe(3);
  const { content, isError } = await call('bash', { command: 'echo $x; false' });
  expect([JSON.parse(content[0].text), isError]).toEqual([
    { stdout: 'kept\n', stderr: '', exitCode: 1, cwd: '/work' },
    false,
  ]);
  const escaped = (await call('bash', { command: `yes '"\\"' | head -n 100000` })).content[0].text;
  expect([escaped.includes('characters left out'), escaped.length < 30_200]).toEqual([true, true]);
  await bash('kill -9 $$');
  expect(await call('bash', { command: 'rm made' })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('did not run') }],
  });
  expect(await call('bash', {})).toMatchObject({ isError: true, content: [{ text: 'command must be a string' }] });
  await expect(call('nothing', {})).rejects.toThrow('there is no tool nothing');
});

test('a slow command sends progress and keeps its output, and the time of a call behind it counts from when it came', async () => {
  const { call, bash } = await startMcp('--timeout', '2.5s');
  await bash(':');
  const progress = [];
  const slow = { command: 'echo one; echo two; sleep 1000', timeoutMs: 1e6 };
  const [first, second] = await Promise.all([
    call('bash', slow, { onprogress: (notice) => progress.push(notice) }),
    call('bash', slow),
  ]);
  expect(first).toMatchObject({ isError: true, structuredContent: { stdout: 'one\ntwo\n' } });
  expect(progress).toContainEqual({ progress: 2, message: 'two' });
  expect(second.content[0].text).toMatch(/did not run|timeoutMs \(\d{1,3} ms\)/);
});

test('files are written, edited and read from where the shell is, and diff shows that', async () => {
  writeFileSync(join(scratch, 'old'), '\ufeffa a\r\nb\r\n');
  const { text, bash } = await startMcp('--mount', `${scratch}:/repo`);
  expect(await text('diff', {})).toBe('Nothing has changed.');
  await bash('cd /repo');
  const odd = "new/$(x) 'y'";
  expect(await text('write_file', { path: odd, content: 'é\n' })).toBe(`Wrote 3 bytes to /repo/${odd}.`);
  const edit = (oldText, more?) => text('edit_file', { path: 'old', oldText, newText: '$&', ...more });
  expect(await edit('a')).toMatch(/^error: .*more than once/);
  expect(await edit('a\nb')).toMatch(/^error: oldText is not in \/repo\/old, whose lines end in/);
  expect(await edit('')).toMatch(/^error: oldText is empty/);
  expect(await edit('a', { replaceAll: true })).toBe('Replaced it 2 times in /repo/old.');
  expect(await edit('b', { newText: '' })).toBe('Replaced it in /repo/old.');
  expect(await text('read_file', { path: '/repo/old' })).toBe('\ufeff$& $&\r\n\r\n');
  expect(await text('diff', {})).toMatch(/\n\+é\n.*\n-b\r\n/s);
  expect(await text('diff', { path: 'new' })).not.toContain('old');
  expect(await text('diff', { path: '/tmp' })).toMatch(/^error: /);
  expect(readFileSync(join(scratch, 'old'), 'utf8')).toBe('\ufeffa a\r\nb\r\n');
});

test('read_file pages through text, shows pictures, and refuses what it cannot read', async () => {
  const { call, text, bash } = await startMcp('--mount', 'docs:/docs');
  await bash(
    "seq 20000 > n; mkfifo pipe; : > empty; printf 'caf\\351' > latin; gzip -k n; cp /docs/playground.png big; truncate -s 5M big",
  );
  let whole = '';
  for (let offset = '1'; offset; ) {
    const [lines, next] = (await text('read_file', { path: 'n', offset: Number(offset) })).split(/\[.* offset (\d+).*/);
    expect(JSON.stringify(lines).length).toBeLessThanOrEqual(30_002);
    [whole, offset] = [whole + lines, next];
  }
  expect(whole).toBe(Array.from({ length: 20000 }, (_, n) => `${n + 1}\n`).join(''));
  expect(await text('read_file', { path: 'n', offset: 7, limit: 2 })).toMatch(/^7\n8\n\[.* offset 9 /);
  expect((await call('read_file', { path: '/docs/playground.png' })).content).toEqual([
    { type: 'image', mimeType: 'image/png', data: readFileSync('docs/playground.png', 'base64') },
  ]);
  for (const [tool, input, answer] of [
    ['read_file', { path: 'empty' }, /^\[The file is empty/],
    ['read_file', { path: 'n.gz' }, /bytes of binary/],
    ['read_file', { path: 'big' }, /^error: .*a picture may have/],
    ['read_file', { path: 'none' }, /^error: ENOENT/],
    ['read_file', { path: '' }, /^error: path must be/],
    ['read_file', { path: 'pipe' }, /^error: .*not a regular file/],
    ['read_file', { path: '/dev/zero' }, /^error: .*not a regular file/],
    ['read_file', { path: 'n', offset: 0 }, /^error: offset must be/],
    ['read_file', { path: 'n', offset: 20001 }, /^error: .*has 20000 lines/],
    ['write_file', { path: 'pipe', content: '' }, /^error: .*not a regular file/],
    ['write_file', { path: '/etc/passwd', content: '' }, /^error: EACCES/],
    ['edit_file', { path: 'latin', oldText: 'c', newText: '' }, /^error: .*not UTF-8/],
  ])
    expect(await text(tool, input)).toMatch(answer);
});
