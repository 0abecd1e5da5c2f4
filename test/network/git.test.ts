import { execFileSync, spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Sandbox } from 'hermitsh';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { onLinux, onOurKernel } from '../support/oracle.ts';
import { listening, serve } from './servers.ts';

/** With these, equal work gives equal hashes. */
const env = {
  GIT_AUTHOR_NAME: 'A',
  GIT_AUTHOR_EMAIL: 'a@example.com',
  GIT_AUTHOR_DATE: '2024-01-01T00:00:00Z',
  GIT_COMMITTER_NAME: 'C',
  GIT_COMMITTER_EMAIL: 'c@example.com',
  GIT_COMMITTER_DATE: '2024-01-02T00:00:00Z',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_EDITOR: 'true',
};

const START = `git init -qb main repo; cd repo; mkdir src; seq 100 >src/numbers; echo hello >'é b'; seq 50000 | gzip -n >blob
  printf '#!/bin/sh\\n' >run; chmod +x run; ln -s run link; git add .; git commit -qm first
  change() { sed -i "$1" src/numbers; git commit -qam "$1"; }\n`;

let folder: string;
const native = (script: string) =>
  execFileSync('bash', ['--norc', '-ec', script], {
    cwd: folder,
    env: { ...env, PATH: '/usr/bin:/bin', HOME: folder },
    encoding: 'utf8',
  });

beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), 'git-'));
});
afterEach(() => fs.rmSync(folder, { recursive: true }));

test.each(
  Object.entries({
    'status, diff and log': `sed -i 5d src/numbers; git mv run walk; rm link; echo x >new; echo new >.gitignore; git status; git diff HEAD
      git add -A; git commit -m second; git log --stat --graph --decorate; git blame -L1,3 src/numbers; git grep -nP '^9\\d$'`,
    'branch and merge': `git switch -c side; change s/^9$/nine/; git switch main; change s/^50$/fifty/; git merge side; git branch -v
      git switch side; change s/^50$/L/; git merge main; git diff; git merge --abort; git tag -am note v1; git describe; git log --all --oneline`,
    'octopus and resolve': `for n in 1 2 3; do git switch -qc b$n main; change "s/^\${n}0$/x/"; done; git merge b1 b2
      git switch -q b1; git merge -s resolve b2; git log --oneline --all`,
    'rebase, cherry-pick and revert': `git switch -qc side; change 1d; change 20d; git switch -q main; change 90d
      git cherry-pick side; git revert HEAD; GIT_SEQUENCE_EDITOR='sed -i 2s/pick/squash/' git rebase -i main side; git log --oneline`,
    'stash and apply': `echo more >>src/numbers; echo u >untracked; git diff >../patch; git stash -u; git stash list; git apply ../patch
      git apply ../patch; git restore .; git stash pop; change 3d; git format-patch -1 -o ..; git reset --hard @^; git am ../0001*`,
    'bisect and hooks': `for n in 1 2 3 4; do change "$n s/$/x/"; done; git bisect start HEAD HEAD~4; git bisect run sh -c '! grep -q 3x src/numbers'
      git bisect reset; ls .git/hooks; printf '#!/bin/sh\\necho no; exit 1' >.git/hooks/pre-commit; chmod +x .git/hooks/*; change 1d`,
    'packs, clones and worktrees': `change 1d; git gc -q; git fsck; git count-objects; git clone -q --depth 1 file://$PWD ../shallow
      git clone -q --bare . ../bare; change 2d; git push -q ../bare main; git -C ../shallow pull -q; git -C ../shallow log --oneline
      git worktree add ../tree; git archive HEAD | sha1sum; git -c protocol.file.allow=always submodule add ../bare sub; git submodule status`,
    mistakes: 'git frobnicate; git checkout nothing; git commit; cd /; git status',
  }),
)('as native git: %s', async (_, script) => {
  const given = { script: START + script, env };
  expect(await onOurKernel(given)).toEqual(onLinux(given));
});

test('native git accepts what it writes', async () => {
  await using sandbox = await Sandbox.create({ env });
  const script = `${START} change 1d; git gc -q; change 2d; echo x >staged; git add staged; tar c .`;
  fs.writeFileSync(join(folder, 'repo.tar'), (await sandbox.exec(script, { encoding: 'bytes' })).stdout);
  expect(
    native('mkdir r; tar xoC r <repo.tar; cd r; git fsck --strict --full; git status -s; git rev-list --count @'),
  ).toBe('A  staged\n3\n');
});

/** Native git's smart HTTP, for the repositories in `folder`. */
const serveRepositories = () =>
  serve(async (request, response) => {
    const { pathname, search } = new URL(request.url, 'http://localhost');
    const backend = spawn('git', ['http-backend'], {
      env: {
        PATH: '/usr/bin:/bin',
        GIT_PROJECT_ROOT: folder,
        GIT_HTTP_EXPORT_ALL: '1',
        REMOTE_USER: 'tester',
        REQUEST_METHOD: request.method,
        PATH_INFO: pathname,
        QUERY_STRING: search.slice(1),
        CONTENT_TYPE: request.headers['content-type'],
        HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
        HTTP_GIT_PROTOCOL: request.headers['git-protocol'] as string,
      },
    });
    request.pipe(backend.stdin).on('error', () => {});
    const output = Buffer.concat(await backend.stdout.toArray());
    const bodyAt = output.indexOf('\r\n\r\n');
    const headers = Object.fromEntries(`${output.subarray(0, bodyAt)}`.split('\r\n').map((line) => line.split(': ')));
    response.writeHead(Number.parseInt(headers.Status ?? '200', 10), headers).end(output.subarray(bodyAt + 4));
  });

test('clone, fetch and push over HTTPS, under the policy', async () => {
  native(`${START} git clone -q --bare . ../open.git; git clone -q --bare . ../closed.git`);
  await using server = await serveRepositories();
  const toServer = (url, init) => fetch(url.replace('https://git.test', server.url), init);
  await using sandbox = await Sandbox.create({
    env,
    network: { allow: ['https://git.test/open.git'], fetch: toServer },
  });
  const run = async (script: string) => {
    const { stdout, ...rest } = await sandbox.exec(`set -e; ${script}`);
    expect(rest).toEqual({ stderr: '', exitCode: 0 });
    return stdout;
  };
  const head = () => native('git -C open.git rev-parse main');

  expect(await run('git clone -q https://git.test/open.git; git -C open rev-parse @')).toBe(head());
  native(
    'cd repo; for n in $(seq 40); do git commit -qm $n --allow-empty; git tag t$n; done; git push -q --tags ../open.git main',
  );
  expect(await run('cd open; git fetch -q; git merge -q; git fsck; git rev-parse @')).toBe(head());
  // Past http.postBuffer, so that the pack is sent in chunks.
  const pushed = await run(
    'cd open; head -c 3000000 /dev/urandom >big; git add .; git commit -qm big; git push -q; git rev-parse @',
  );
  expect(native('cd open.git; git fsck --strict; git rev-parse main')).toBe(pushed);

  const { stderr, exitCode } = await sandbox.exec('git clone https://git.test/closed.git');
  expect([stderr, exitCode]).toEqual([expect.stringMatching(/closed\.git.*network\.allow/), 128]);
  expect(server.requests.filter(({ url }) => url.includes('closed'))).toEqual([]);
});

test('clones from a server in the sandbox', async () => {
  await using sandbox = await Sandbox.create({ env });
  await listening(sandbox, `${START} git gc -q; change 1d; git update-server-info; exec mini_httpd -D -p 80 -d .git`);
  expect(await sandbox.exec('git clone -q http://localhost copy; git -C copy log --format=%s')).toEqual({
    stdout: '1d\nfirst\n',
    stderr: '',
    exitCode: 0,
  });
});

test.each([false, true])('works on a mounted repository (writable: %s)', async (writable) => {
  native(`${START} git gc -q; change 1d; echo more >>src/numbers`);
  await using sandbox = await Sandbox.create({
    env,
    mounts: { '/repo': { fs, root: join(folder, 'repo'), writable } },
  });
  const script = 'git status -s; git commit -qam inside; git switch -qc side; git gc -q; git log --format=%s';
  expect(await sandbox.exec(script, { cwd: '/repo' })).toEqual({
    stdout: ' M src/numbers\ninside\n1d\nfirst\n',
    stderr: '',
    exitCode: 0,
  });
  expect(native('cd repo; git fsck --strict --full; git status -sb; git log -1 --format=%s')).toBe(
    writable ? '## side\ninside\n' : '## main\n M src/numbers\n1d\n',
  );
});
