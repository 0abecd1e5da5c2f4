import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { afterAll, expect, test } from 'vitest';
import { startMcp } from './mcp-client.ts';

const scratch = mkdtempSync(join(tmpdir(), 'state-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const CLI = resolve('dist/cli.js');
const hermitsh = (...args) =>
  spawnSync(process.execPath, [CLI, ...args], { cwd: scratch, encoding: 'utf8', input: '' });

function newProject() {
  const folder = mkdtempSync(join(scratch, 'project-'));
  const [repo, state] = [join(folder, 'repo'), join(folder, 'state')];
  mkdirSync(repo);
  for (const name of ['a', 'b']) writeFileSync(join(repo, name), `${name}\n`);
  const flags = ['--state', state, '--mount', `${repo}:/repo`, '--cwd', '/repo'];
  return { repo, state, flags, read: (name) => readFileSync(join(repo, name), 'utf8') };
}

test('the shell, its jobs and its changes outlast the server, and are reviewed and applied', async () => {
  const { repo, state, flags, read } = newProject();
  const first = await startMcp(...flags);
  await first.bash('x=kept; echo more >> a; rm b; mkdir new; cd new; echo c > c; sleep 1000 &');
  const { stdout: patch } = hermitsh('diff', state);
  expect(patch).toBe(await first.text('diff', {}));
  expect(
    spawnSync('git', ['apply', '--check', '--stat'], { cwd: repo, input: patch, encoding: 'utf8' }).stdout,
  ).toContain('3 files changed');
  for (const args of [
    ['apply', state],
    ['mcp', ...flags],
  ])
    expect(hermitsh(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining('is in use') });
  await first.kill('SIGKILL');

  const stored = readFileSync(state);
  expect(hermitsh('diff', state, 'new').stdout).toMatch(/^diff --git a\/c b\/c\n/);
  expect(readFileSync(state).equals(stored)).toBe(true);
  expect(hermitsh('apply', state, 'a')).toMatchObject({ status: 0, stdout: 'modified /repo/a\n' });
  expect([read('a'), read('b')]).toEqual(['a\nmore\n', 'b\n']);
  expect(hermitsh('apply', state).stdout).toBe('deleted /repo/b\nadded /repo/new\nadded /repo/new/c\n');
  expect([readdirSync(repo), hermitsh('diff', state).stdout, hermitsh('apply', state).status]).toEqual([
    ['a', 'new'],
    '',
    0,
  ]);

  const second = await startMcp(...flags);
  expect(await second.text('read_file', { path: 'c' })).toBe('c\n');
  expect(await second.bash('echo $x; kill $!; wait $!; echo $?; echo again >> ../a')).toMatchObject({
    stdout: 'kept\n143\n',
    cwd: '/repo/new',
  });
  await second.client.close();
  expect([hermitsh('apply', state).stdout, read('a')]).toEqual(['modified /repo/a\n', 'a\nmore\nagain\n']);
});

test('no job runs during a review, so what is applied is what was shown', async () => {
  const { repo, state, flags } = newProject();
  const first = await startMcp(...flags);
  await first.bash('echo c > c; { read -t 2 <> <(:); : > unseen; } &');
  await first.kill('SIGTERM');
  await setTimeout(2000);
  expect(hermitsh('diff', state).stdout).not.toContain('unseen');
  expect([hermitsh('apply', state).stdout, readdirSync(repo)]).toEqual(['added /repo/c\n', ['a', 'b', 'c']]);
  expect(hermitsh('diff', state).stdout).toBe('');
  expect((await (await startMcp(...flags)).bash('wait; ls')).stdout).toContain('unseen');
});

test('a conflict applies nothing, and diff names what a patch cannot hold', async () => {
  const { repo, state, flags, read } = newProject();
  const server = await startMcp(...flags);
  await server.bash("echo ours | tee a b; mkdir -p .git/hooks; echo x > .git/hooks/$'pre\\ecommit'");
  await server.client.close();
  expect(hermitsh('diff', state).stderr).toContain('applied too: added /repo/.git/hooks/pre<U+001b>commit\n');
  writeFileSync(join(repo, 'b'), 'theirs\n');
  expect(hermitsh('diff', state).stderr).toContain('/repo/b');
  expect(hermitsh('apply', state)).toMatchObject({
    status: 125,
    stdout: '',
    stderr: expect.stringContaining('/repo/b'),
  });
  expect([read('a'), read('b')]).toEqual(['a\n', 'theirs\n']);
});

test('changes stay with the folder that they were made to', async () => {
  const [{ state, flags, repo }, other] = [newProject(), newProject()];
  const server = await startMcp(...flags, '--mount', `${other.repo}:/other`);
  await server.bash('echo x | tee x /other/x');
  await server.client.close();
  expect(hermitsh('mcp', '--state', state, '--mount', `${other.repo}:/repo`).stderr).toContain(
    `made with --mount ${repo}:/repo`,
  );
  expect(hermitsh('mcp', ...flags).stderr).toContain('changes to a mount at /other');
  expect(hermitsh('diff', state).stderr).toContain('/repo and /other have changes; give one as PATH');
  expect(hermitsh('apply', state, 'x').stderr).toContain('must be an absolute path');
  expect(hermitsh('apply', state, '/other/typo').stderr).toContain('no such file or change');
  expect(hermitsh('apply', state, '/other').stdout).toBe('added /other/x\n');
  expect([existsSync(join(repo, 'x')), other.read('x')]).toEqual([false, 'x\n']);
  expect(hermitsh('diff', state).stdout).toContain('+++ b/x');
});

test('the sandbox cannot reach its own file', async () => {
  const { repo } = newProject();
  const { bash } = await startMcp('--state', join(repo, '.state'), '--mount', `${repo}:/repo:rw`, '--cwd', '/repo');
  const script =
    'for f in .state .state.new; do echo > $f || ln -s a $f || mv b $f || echo refused; done 2> /dev/null; ls -A';
  expect((await bash(script)).stdout).toBe('refused\nrefused\na\nb\n');
});

test('a file that is missing, damaged or of another kind is refused, and left as it is', async () => {
  const { state, flags, repo } = newProject();
  expect(hermitsh('mcp', ...flags).status).toBe(0);
  const damaged = readFileSync(state);
  damaged[damaged.indexOf('HSHJ') + 60] ^= 1;
  writeFileSync(state, damaged);
  for (const command of [['diff'], ['apply'], ['mcp', '--state']]) {
    expect(hermitsh(...command, state).stderr).toMatch(/^hermitsh: cannot open record 1 of the store/);
    expect(hermitsh(...command, join(repo, 'a')).stderr).toContain(`${repo}/a: it is some other kind of file`);
  }
  expect([readFileSync(state), readFileSync(join(repo, 'a'), 'utf8')]).toEqual([damaged, 'a\n']);
  for (const command of ['diff', 'apply']) {
    expect(hermitsh(command, 'none/state').stderr).toBe('hermitsh: none/state: No such file or directory\n');
    expect(hermitsh(command).status).toBe(2);
  }
  expect(existsSync(join(scratch, 'none'))).toBe(false);
});
