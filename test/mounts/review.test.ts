import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { Runtime, Sandbox } from 'hermitsh';
import { describe, expect, test } from 'vitest';
import { memoryStore } from '../stores/memory-store.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import {
  changesOf,
  copyOf,
  DESCRIBE,
  FILES,
  folder,
  mounted,
  native,
  noRoom,
  output,
  script,
  watched,
} from './support.ts';

/** A patch has no empty folders, and of a mode only whether it is executable. */
const AS_GIT_SEES = `find . ! -type d -printf '%p %y %l\\n' | sort; find . -type f -perm -100 | sort; find . -type f -exec cksum {} + | sort`;
const scripts = fc.array(script, { minLength: 1, maxLength: 3 });

describe('after random changes to an ordinary mount', () => {
  const runtimes = [true, false].map((workers) => new Runtime({ workers }));
  const changed = (check) =>
    fc.asyncProperty(scripts, fc.constantFrom(...runtimes), script, async (all, runtime, later) => {
      const [root, twin] = [folder(FILES), folder(FILES)];
      const before = native(root, DESCRIBE);
      const store = memoryStore();
      await using sandbox = await mounted(root, false, { runtime, store });
      for (const steps of all) expect((await sandbox.exec(steps)).stdout).toBe(native(twin, steps));
      expect(await output(sandbox, DESCRIBE)).toBe(native(twin, DESCRIBE));
      expect(native(root, DESCRIBE)).toBe(before);
      await check({ sandbox, root, twin, store, later });
    });

  test(
    'diff and git apply give the tree that apply does, which is the native one',
    async () => {
      const check = async ({ sandbox, root, twin, later }) => {
        const patched = copyOf(root);
        expect(native(patched, 'git apply --allow-empty --whitespace=nowarn 2>&1', await sandbox.diff())).toBe('');
        await sandbox.apply();
        expect(native(root, DESCRIBE)).toBe(native(twin, DESCRIBE));
        expect(native(patched, AS_GIT_SEES)).toBe(native(root, AS_GIT_SEES));
        expect(await sandbox.changes()).toEqual([]);
        native(root, later);
        expect(await output(sandbox, DESCRIBE)).toBe(native(root, DESCRIBE));
      };
      await fc.assert(changed(check), fuzzSettings(25));
    },
    FUZZ_TIMEOUT,
  );

  test(
    'applying or discarding one change leaves the others',
    async () => {
      const check = async ({ sandbox, root, twin }) => {
        for (const { path } of await sandbox.changes()) {
          await using fork = await sandbox.fork();
          const isHalf = await fork.discard({ paths: [path] }).then(
            () => false,
            ({ message }) => /needs (both|all)/.test(message),
          );
          if (isHalf) continue;
          expect((await fork.changes()).map((change) => change.path)).not.toContain(path);
          await sandbox.apply({ paths: [path] });
          expect(await output(sandbox, DESCRIBE)).toBe(native(twin, DESCRIBE));
          expect((await sandbox.changes()).map((change) => change.path)).not.toContain(path);
        }
        await sandbox.discard();
        expect(await sandbox.changes()).toEqual([]);
        expect(await output(sandbox, DESCRIBE)).toBe(native(root, DESCRIBE));
      };
      await fc.assert(changed(check), fuzzSettings(15));
    },
    FUZZ_TIMEOUT,
  );

  test(
    'each kind of snapshot, and the store, give the same tree again',
    async () => {
      const check = async ({ sandbox, root, twin, store }) => {
        const [whole, changes] = [await sandbox.snapshot(), await sandbox.snapshot({ mounts: 'changes' })];
        const openings = [
          [undefined, { snapshot: whole }],
          [copyOf(root), { snapshot: whole }],
          [copyOf(root), { snapshot: changes }],
          [root, { store: memoryStore(store.records) }],
        ];
        for (const [host, options] of openings) {
          await using again = await (host ? mounted(host, false, options) : Sandbox.create({ ...options, cwd: '/m' }));
          expect(await output(again, DESCRIBE)).toBe(native(twin, DESCRIBE));
          if (!host || options.snapshot === whole) continue;
          await again.apply();
          expect(native(host, DESCRIBE)).toBe(native(twin, DESCRIBE));
        }
      };
      await fc.assert(changed(check), fuzzSettings(12));
    },
    FUZZ_TIMEOUT,
  );

  test(
    'apply never loses what the host has written meanwhile',
    async () => {
      const contents = (root) => new Set(native(root, 'find . -type f -exec cksum {} + | cut -d" " -f1,2').split('\n'));
      const check = async ({ sandbox, root, later }) => {
        const old = contents(root);
        native(root, later);
        const [before, fresh] = [native(root, DESCRIBE), [...contents(root)].filter((sum) => !old.has(sum))];
        const conflicts = (await sandbox.changes()).filter(({ conflict }) => conflict);
        if (conflicts.length > 0) {
          await expect(sandbox.apply()).rejects.toMatchObject({
            code: 'CONFLICT',
            message: expect.stringContaining(conflicts[0].path),
          });
          return expect(native(root, DESCRIBE)).toBe(before);
        }
        const shown = await output(sandbox, DESCRIBE);
        await sandbox.apply();
        expect(native(root, DESCRIBE)).toBe(shown);
        expect([...contents(root)]).toEqual(expect.arrayContaining(fresh));
      };
      await fc.assert(changed(check), fuzzSettings(25));
    },
    FUZZ_TIMEOUT,
  );
});

describe('when both sides change a file', () => {
  test("opening it fails once, and the sandbox's version stands until discard", async () => {
    const root = folder({ ...FILES, lines: 'a\nb\nc\nd\ne\nf\ng\nh\ni\n' });
    await using sandbox = await mounted(root);
    await sandbox.exec('sed -i s/a/A/ lines; echo mine > new; rm d/b; echo free > a');
    native(root, 'sed -i s/i/I/ lines; echo theirs > new');
    const patch = await sandbox.diff({ path: 'lines' });
    native(root, 'echo edited > d/b');
    expect(await changesOf(sandbox)).toEqual([
      'modified /m/a',
      'deleted /m/d/b !',
      'modified /m/lines !',
      'modified /m/new !',
    ]);
    await expect(sandbox.exec('echo more >> new')).rejects.toMatchObject({
      code: 'CONFLICT',
      message: expect.stringContaining('/m/new'),
    });
    await expect(sandbox.fs.readFile('lines')).rejects.toMatchObject({ code: 'CONFLICT' });
    expect(await output(sandbox, 'cat new; tail -1 lines')).toBe('mine\ni\n');
    await expect(sandbox.apply()).rejects.toThrow('/m/d/b, /m/lines, /m/new');
    await expect(sandbox.diff()).rejects.toMatchObject({ code: 'CONFLICT' });
    expect(native(root, "cat a; git apply; tr -d '\\n' < lines", patch)).toBe('one\nAbcdefghI');
    await sandbox.discard({ paths: ['new', 'lines', '/m/d'] });
    expect(await output(sandbox, 'cat new d/b a')).toBe('theirs\nedited\nfree\n');
  });

  test('a file that is open but unwritten follows the host, and keeps what is written later', async () => {
    const root = folder(FILES);
    await using sandbox = await mounted(root);
    const session = await sandbox.session('s');
    await session.exec('exec 3>> a');
    native(root, 'chmod 600 a; echo host >> a');
    expect(await output(session, 'stat -c %a a; echo mine >&3; cat a')).toBe('600\none\nhost\nmine\n');
  });

  test('a change that changes nothing, on either side, is none', async () => {
    const root = folder({ a: 'a\n', b: 'b\n', c: 'c\n', d: 'd\n', e: 'e\n', f: 'f\n', g: 'g\n' });
    await using sandbox = await mounted(root);
    await sandbox.exec('sed -i s/x/y/ a; touch b; echo c > c; rm d; echo d > d; : <> e; echo same > f; echo mine > g');
    expect(await changesOf(sandbox)).toEqual(['modified /m/f', 'modified /m/g']);
    native(root, 'echo same | tee a b c d f; rm e; cp g x; mv x g');
    expect(await changesOf(sandbox)).toEqual(['modified /m/g']);
    expect(await output(sandbox, 'cat *')).toBe(`${'same\n'.repeat(5)}mine\n`);
  });

  test.each(['', '-c index.version=4'])(
    "looking at a repository pins nothing, and a commit never reverts the host's %s",
    async (flags) => {
      const root = folder(FILES);
      native(root, `git init -q; git ${flags} add .; git commit -qm one`);
      await using sandbox = await mounted(root);
      await sandbox.exec('git status; git diff; git log; git describe --always --dirty');
      expect(await sandbox.changes()).toEqual([]);
      native(root, 'echo h > theirs; git add .; git commit -qm two');
      expect(
        await output(sandbox, 'echo n > ours; git add ours; git commit -qm three; git show --name-only --format='),
      ).toBe('ours\n');
      expect(await sandbox.diff()).toMatch(/^diff --git a\/ours b\/ours\n(?!.*diff --git)/s);
      await using fork = await sandbox.fork();
      await sandbox.apply();
      expect(native(root, 'git fsck 2>&1; git status -s; git log --format=%s')).toBe('three\ntwo\none\n');
      await sandbox.exec('echo s > staged; git add staged');
      native(root, 'echo h >> theirs; git commit -qam four');
      await expect(sandbox.exec('git commit -qm five')).rejects.toMatchObject({ code: 'CONFLICT' });
      await expect(fork.apply()).rejects.toMatchObject({ code: 'CONFLICT' });
    },
  );
});

describe('apply', () => {
  test('leaves every file whole, wherever the host refuses, and can be tried again', async () => {
    const steps = 'seq 9999 > a; mv d moved; mkdir n; echo new > n/f; ln -s a link';
    const twin = folder(FILES);
    native(twin, steps);
    for (let refused = 0, count = 1; refused < count; refused++) {
      const root = folder(FILES);
      const host = watched(fs.promises, root);
      await using sandbox = await mounted(host.mount);
      await sandbox.exec(steps);
      const before = native(root, DESCRIBE);
      let call = '';
      count = 0;
      host.beforeChange = (name) => {
        if (count++ !== refused) return;
        call = name;
        throw noRoom();
      };
      const failure = await sandbox.apply().catch((error) => error);
      if (!failure) break;
      expect(failure.code).toBe('WRITE_FAILED');
      if (call === 'write') expect(native(root, DESCRIBE)).toBe(before);
      expect(native(root, 'cat d/b moved/b d/e/c moved/e/c | sort -u; find . -name ".hermitsh*"')).toBe('three\ntwo\n');
      await sandbox.apply();
      expect(native(root, DESCRIBE), `refusing ${call}, number ${refused}`).toBe(native(twin, DESCRIBE));
      count = refused + 2;
    }
  });

  test('names all that a refusal leaves under a temporary name', async () => {
    let named = 0;
    for (let allowed = 0; ; allowed++) {
      const root = folder(FILES);
      const host = watched(fs.promises, root);
      await using sandbox = await mounted(host.mount);
      await sandbox.exec('rm -r d a; echo file > d; mkdir a; echo new > n');
      let count = 0;
      host.beforeChange = () => {
        if (count++ >= allowed) throw noRoom();
      };
      const failure = await sandbox.apply().catch((error) => error);
      const left = fs.readdirSync(root).filter((name) => name.startsWith('.hermitsh'));
      for (const name of left) expect(failure.message).toContain(`is left as /m/${name}`);
      named += left.length;
      if (!failure) break;
    }
    expect(named).toBeGreaterThan(0);
  });

  test('keeps a working directory and an open file in use', async () => {
    const root = folder(FILES);
    await using sandbox = await mounted(root);
    const session = await sandbox.session('s');
    await session.exec('mkdir -p n/m; cd n/m; exec 3> log; echo one >&3; mkdir empty; cd empty');
    await sandbox.apply();
    expect(await output(session, 'echo two >&3; touch f; cat ../log')).toBe('one\ntwo\n');
    expect(await changesOf(sandbox)).toEqual(['added /m/n/m/empty/f', 'modified /m/n/m/log']);
  });

  test('a snapshot of no changes still needs its mount, which a store does not', async () => {
    const store = memoryStore();
    await using sandbox = await mounted(folder(FILES), false, { store });
    await expect(Sandbox.create({ snapshot: await sandbox.snapshot({ mounts: 'changes' }) })).rejects.toThrow(
      'a mount at /m',
    );
    await using again = await Sandbox.create({ store: memoryStore(store.records) });
    expect(await output(again, 'ls /m; touch /m/f; ls /m')).toBe('f\n');
  });

  test('a mistyped path is refused, but not an unchanged file or a repeated call', async () => {
    const root = folder({ kept: 'k', 'd/gone': 'g' });
    await using sandbox = await Sandbox.create({ mounts: { '/m': { fs, root } }, cwd: '/m' });
    await sandbox.exec('rm -r d; echo s > secret; ln -s . here');
    for (const path of ['secrt', 'no/such', 'kept/x', 'here/secret'])
      for (const call of ['apply', 'discard'])
        await expect(sandbox[call]({ paths: ['d', path] })).rejects.toMatchObject({
          code: 'NOT_FOUND',
          message: `cannot ${call} /m/${path}: there is no such file or change`,
        });
    expect(await sandbox.changes()).toHaveLength(3);
    for (const paths of [['kept', 'd'], ['d'], ['d/gone']]) await sandbox.apply({ paths });
    expect(fs.readdirSync(root)).toEqual(['kept']);
  });

  test('bad arguments name the cause', async () => {
    const mounts = { '/m': { fs, root: folder(FILES) }, '/w': { fs, root: folder(), writable: true } };
    await using sandbox = await Sandbox.create({ mounts, cwd: '/m' });
    await sandbox.exec('mv d e; touch /w/f "odd \\"é\\t*"');
    await expect(sandbox.apply({ paths: ['d'] })).rejects.toThrow('/m/d was moved to /m/e, so apply needs both');
    await expect(sandbox.discard({ paths: ['/tmp'] })).rejects.toThrow('/tmp is in no mount');
    await expect(sandbox.discard({ paths: ['/w/f'] })).rejects.toThrow('is a writable mount');
    await expect(sandbox.diff()).rejects.toThrow('needs the option path');
    await expect(sandbox.diff({ path: '/w' })).rejects.toThrow('is a writable mount');
    await expect(sandbox.apply({ path: 'a' })).rejects.toThrow('no option path');
    await expect(sandbox.snapshot({ mounts: 'all' })).rejects.toThrow("'files' or 'changes'");
    await expect(Sandbox.create({ snapshot: await sandbox.snapshot({ mounts: 'changes' }) })).rejects.toThrow(
      'changes to a mount at /m',
    );
    expect(await sandbox.diff({ path: 'e/e' })).toMatch(/^diff --git a\/c b\/c\nnew file/);
    expect(native(folder(), 'git apply; ls odd*', await sandbox.diff({ path: '/m/odd "é\\t*' }))).toBe('odd "é\\t*\n');
  });
});

test('the option files stands over a mount, as a change', async () => {
  const root = folder(FILES);
  await using sandbox = await mounted(root, false, { files: { 'd/b': 'given\n', 'd/new': '' } });
  expect(await output(sandbox, 'cat d/b; ls d')).toBe('given\nb\ne\nnew\n');
  expect(await changesOf(sandbox)).toEqual(['modified /m/d/b', 'added /m/d/new']);
});

test('a walk passes over what was cached in a folder that is gone', async () => {
  const script = 'ls -R; mv d/e t; mv d "$ELSEWHERE"; mv "$ELSEWHERE" d';
  await using sandbox = await mounted(folder(FILES));
  await sandbox.exec(script);
  expect(await output(sandbox, DESCRIBE)).toBe(native(folder(FILES), `{ ${script}; } > /dev/null; ${DESCRIBE}`));
});

test('a lazy file over a mount can be moved, emptied and applied', async () => {
  const root = folder(FILES);
  await using sandbox = await mounted(root, false, { files: { a: () => 'a\n', b: () => 'b\n', c: () => 'c\n' } });
  await sandbox.exec('mv b d/moved; echo new > c');
  await sandbox.apply();
  expect(native(root, 'cat a d/moved c')).toBe('a\nb\nnew\n');
});

describe.each([false, true])('exclude, with writable: %s', (writable) => {
  const HIDDEN = {
    '.env': 'secret',
    'd/.env': 'secret',
    'keys/k': 'secret',
    'conf/prod.json': 'secret',
    'x.pem': 'secret',
  };
  const exclude = ['.env', 'keys/', '/conf/prod.json', '*.pem', '!public.pem'];

  test('hides what it matches from every route', async () => {
    const root = folder({ ...FILES, ...HIDDEN, 'conf/dev.json': '', 'public.pem': 'public\n', 'other/prod.json': '' });
    native(root, 'ln -s .env link');
    const before = native(root, DESCRIBE);
    await using sandbox = await mounted({ fs, root, exclude }, writable);
    expect(
      (await sandbox.exec('grep -R secret .; cat .env link keys/k d/../.env .ENV conf/prod.json; cat *.pem')).stdout,
    ).toBe('public\n');
    const attempts = [
      'echo x > .env',
      'echo x > link',
      'touch new.pem',
      'mkdir d/keys',
      'touch keys',
      'ln -s a y.pem',
      'mv a d/.env',
      'ln a z.pem',
      'mv conf elsewhere',
      'mv d elsewhere',
      'rm .env',
      'chmod 777 x.pem',
      'touch .ENV',
      'mkfifo d/e/.env',
    ];
    for (const attempt of attempts) expect((await sandbox.exec(attempt)).exitCode, attempt).not.toBe(0);
    await expect(sandbox.fs.writeFile('.env', '')).rejects.toMatchObject({ code: 'EACCES' });
    expect(Buffer.from(await sandbox.snapshot()).includes('secret')).toBe(false);
    expect(await sandbox.changes()).toEqual([]);
    expect(native(root, DESCRIBE)).toBe(before);

    await sandbox.exec('rm -r ./*; mv -T other conf');
    if (!writable) expect(await sandbox.diff()).not.toContain('secret');
    await sandbox.apply();
    for (const path of Object.keys(HIDDEN)) expect(fs.readFileSync(join(root, path), 'utf8')).toBe('secret');
  });

  test('a folder cannot be moved to where a member would be hidden', async () => {
    await using sandbox = await mounted({ fs, root: folder({ 'other/prod.json': '' }), exclude }, writable);
    expect(
      await output(sandbox, 'mkdir new; touch new/prod.json; mv other conf; mv new conf; mv other fine; ls'),
    ).toMatch(/^fine\nnew\n(.*denied\n){2}$/);
  });
});
