import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { Runtime, Sandbox } from 'hermitsh';
import { Volume } from 'memfs';
import { afterAll, describe, expect, test } from 'vitest';
import { memoryStore } from '../stores/memory-store.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { failureOf } from '../support/runtimes.ts';
import {
  changesOf,
  copyOf,
  DESCRIBE,
  ENV,
  FILES,
  folder,
  mounted,
  native,
  noRoom,
  output,
  script,
  step,
  watched,
} from './support.ts';

const inline = new Runtime({ workers: false });
afterAll(() => inline.dispose());

/** What a patch can hold. */
const AS_GIT_SEES = `find . -type l -printf '%p %l\\n' -o -type f -perm -100 -print | LC_ALL=C sort
  find . -type f -exec cksum {} + | LC_ALL=C sort`;
const TIMES = `find . -type f -printf '%p %T@\\n' | sed -E 's/(\\.[0-9]{3})[0-9]*$/\\1/' | LC_ALL=C sort`;

const since = async (sandbox, checkpoint) => changesOf({ changes: () => sandbox.changes({ since: checkpoint }) });

/** Path to description, for the native tree. */
function treeOf(root) {
  const lines = native(
    root,
    `find . -mindepth 1 -printf '/m/%P %y %m %l' -type f -exec sh -c 'cksum < "$0"' {} \\; -o -printf '\\n'`,
  );
  return new Map(
    lines
      .split('\n')
      .filter(Boolean)
      .map((line) => [line.split(' ')[0], line]),
  );
}

function changesBetween(first, second) {
  const [before, after] = [treeOf(first), treeOf(second)];
  const isImplied = (path) =>
    !after.has(path) && !/^\/m\/[^/]*$/.test(path) && !after.has(path.replace(/\/[^/]*$/, ''));
  return [...new Set([...before.keys(), ...after.keys()])]
    .sort()
    .filter((path) => before.get(path) !== after.get(path) && !isImplied(path))
    .map((path) => `${!after.has(path) ? 'deleted' : before.has(path) ? 'modified' : 'added'} ${path}`);
}

const PLACES = {
  'its own files': () => Sandbox.create({ cwd: '/m', files: FILES, env: { ...ENV, ELSEWHERE: '/tmp/x' } }),
  'its own files, without workers': () =>
    Sandbox.create({ runtime: inline, cwd: '/m', files: FILES, env: { ...ENV, ELSEWHERE: '/tmp/x' } }),
  'an ordinary mount': (root) => mounted(root),
  'a writable mount': (root) => mounted(root, true),
};

describe.each(Object.entries(PLACES))('random changes to %s', (place, open) => {
  const applies = place === 'an ordinary mount' ? fc.boolean() : fc.constant(false);

  test('are listed, patched and undone, as native bash and git see them', { timeout: FUZZ_TIMEOUT }, async () => {
    const property = fc.asyncProperty(script, script, script, applies, async (early, late, last, isApplied) => {
      const root = folder(FILES);
      await using sandbox = await open(root);
      const first = folder(FILES);
      native(first, `${early}\nrm -rf "$ELSEWHERE"`);
      await sandbox.exec(`${early}\nrm -rf "$ELSEWHERE"`);
      const [one, times] = [await sandbox.checkpoint(), await output(sandbox, TIMES)];
      const second = copyOf(first);
      native(second, `${late}\nrm -rf "$ELSEWHERE"`);
      await sandbox.exec(`${late}\nrm -rf "$ELSEWHERE"`);
      if (isApplied) await sandbox.apply();

      expect(await since(sandbox, one)).toEqual(changesBetween(first, second));
      const patched = copyOf(first);
      const patch = await sandbox.diff({ since: one });
      if (patch) expect(native(patched, 'git apply 2>&1 | grep -i "^error"; echo done', patch)).toBe('done\n');
      expect(native(patched, AS_GIT_SEES)).toBe(native(second, AS_GIT_SEES));

      const two = await sandbox.checkpoint();
      for (const [checkpoint, expected] of [
        [one, first],
        [two, second],
        [one, first],
      ]) {
        await sandbox.restore(checkpoint);
        const described = native(expected, DESCRIBE);
        expect(await output(sandbox, DESCRIBE)).toBe(described);
        if (checkpoint === one) expect(await output(sandbox, TIMES)).toBe(times);
        if (place === 'a writable mount') expect(native(root, DESCRIBE)).toBe(described);
        expect(await since(sandbox, checkpoint)).toEqual([]);
        if (checkpoint === two) await sandbox.exec(last);
      }
      if (place !== 'an ordinary mount') return;
      await sandbox.apply();
      expect(native(root, DESCRIBE)).toBe(native(first, DESCRIBE));
    });
    await fc.assert(property, fuzzSettings(8));
  });
});

test("a restore among another writer's random changes keeps them all", { timeout: FUZZ_TIMEOUT }, async () => {
  const property = fc.asyncProperty(step, step, step, async (first, theirs, last) => {
    const root = folder(FILES);
    await using sandbox = await mounted(root, true);
    const [original, checkpoint] = [treeOf(root), await sandbox.checkpoint()];
    await sandbox.exec(first);
    const before = treeOf(root);
    native(root, `${theirs.replace('more', 'theirs')}\nrm -rf "$ELSEWHERE"`);
    const after = treeOf(root);
    await sandbox.exec(last);
    const present = treeOf(root);
    const expected = new Map();
    for (const path of [...original.keys(), ...after.keys()]) {
      const line = (before.get(path) === after.get(path) ? original : after).get(path);
      if (line) expected.set(path, line);
    }
    const failure = await sandbox.restore(checkpoint).catch((error) => error);
    expect(failure?.code ?? 'CONFLICT').toBe('CONFLICT');
    expect(treeOf(root)).toEqual(failure ? present : expected);
  });
  await fc.assert(property, fuzzSettings(15));
});

describe('restore on a writable mount', () => {
  async function changed(change, options = {}, mount = undefined) {
    const root = mount?.root ?? folder(FILES);
    const sandbox = await mounted(mount ?? root, true, options);
    const checkpoint = await sandbox.checkpoint();
    expect(await output(sandbox, change)).toBe('');
    return Object.assign(sandbox, {
      root,
      back: () => sandbox.restore(checkpoint),
      since: () => since(sandbox, checkpoint),
      patch: () => sandbox.diff({ since: checkpoint }),
    });
  }

  test('leaves alone what others have changed elsewhere', async () => {
    await using sandbox = await changed('echo ours > a; mkdir n; rm d/e/c');
    native(sandbox.root, 'echo theirs > d/b; touch d/e/new');
    expect(await sandbox.since()).toEqual(['modified /m/a', 'deleted /m/d/e/c', 'added /m/n']);
    await sandbox.back();
    expect(native(sandbox.root, 'cat a d/b; ls -A . d/e')).toBe('one\ntheirs\n.:\na\nd\n\nd/e:\nc\nnew\n');
  });

  test.each([
    ['afterwards', 'echo ours > a', 'echo them > a', '', '/m/a'],
    ['in between', 'echo ours >> a', 'echo theirs >> a', 'echo ours >> a', '/m/a'],
    ['first', ':', 'echo theirs >> a', 'echo ours > a', '/m/a'],
    ['first, in a folder that goes', ':', 'touch d/new', 'rm -r d', '/m/d/new'],
    ['by removing it', 'echo ours > a', 'rm a', '', '/m/a'],
    ['by making it again', 'rm a', 'echo theirs > a', '', '/m/a'],
    ['by its mode', 'mkdir n', 'chmod 700 n', '', '/m/n'],
    ['in a new folder', 'mkdir n', 'touch n/theirs', '', '/m/n/theirs'],
    ['in a folder that moved', 'mv d n', 'echo theirs > n/e/c', '', '/m/n/e/c'],
    ['by removing its folder', 'rm d/e/c', 'rmdir d/e', '', '/m/d/e'],
  ])('changes nothing if another writer has changed a path %s', async (_, ours, theirs, again, path) => {
    await using sandbox = await changed(`touch /tmp/own other; ${ours}`);
    native(sandbox.root, theirs);
    await sandbox.exec(again);
    const before = native(sandbox.root, DESCRIBE);
    const cat = await sandbox.spawn('cat');
    const [failure, later] = await Promise.all([failureOf(sandbox.back()), output(sandbox, 'ls /tmp')]);
    expect(failure).toMatchObject({
      code: 'CONFLICT',
      message: `nothing was restored: the host and the sandbox have both changed ${path}`,
    });
    expect([later, native(sandbox.root, DESCRIBE)]).toEqual(['own\n', before]);
    await (await cat.stdin()).close();
    expect((await cat.wait()).exitCode).toBe(0);
  });

  test("marks another writer's change, and makes no patch that would undo it", async () => {
    await using sandbox = await changed('echo ours >> a');
    native(sandbox.root, 'echo theirs > a');
    expect(await sandbox.since()).toEqual(['modified /m/a !']);
    expect((await failureOf(sandbox.patch())).code).toBe('CONFLICT');
  });

  test("counts a fork's apply as another writer's, and keeps its own undoing from the fork", async () => {
    await using sandbox = await changed('echo ours > a');
    await using fork = await sandbox.fork();
    await fork.exec('echo forks > d/b');
    await fork.apply();
    await sandbox.back();
    expect([native(sandbox.root, 'cat a d/b'), await output(fork, 'cat a')]).toEqual(['one\nforks\n', 'ours\n']);
    await sandbox.exec('echo ours > d/b');
    expect((await failureOf(sandbox.back())).message).toMatch(/changed \/m\/d\/b$/);
  });

  test('names the files whose old contents could not be kept', async () => {
    const root = folder({ big: 'x'.repeat(5000), small: 's' });
    await using sandbox = await changed('rm big small', { limits: { fsBytes: 4000 } }, { fs, root });
    for (const failure of [await failureOf(sandbox.back()), await failureOf(sandbox.patch())])
      expect(failure).toMatchObject({ code: 'CONFLICT', message: expect.stringMatching(/fsBytes.* \/m\/big$/) });
    expect(fs.readdirSync(root)).toEqual([]);
  });

  test('can be retried, whichever call the host refuses', async () => {
    const change = 'echo ours > a; mv d n; mkdir d; touch d/e; chmod 700 n';
    for (let refused = 0, isDone = false; !isDone; refused++) {
      const root = folder(FILES);
      const original = native(root, DESCRIBE);
      const host = watched(fs.promises, root);
      await using sandbox = await changed(change, {}, host.mount);
      let count = 0;
      host.beforeChange = () => {
        if (count++ === refused) throw noRoom();
      };
      isDone = await sandbox.back().then(
        () => count <= refused,
        (error) => {
          expect(error).toMatchObject({ code: 'WRITE_FAILED', message: expect.stringContaining('no room') });
          return sandbox.back().then(() => false);
        },
      );
      expect(native(root, DESCRIBE), `with call ${refused} refused`).toBe(original);
      expect(host.openFiles).toBe(0);
    }
  });

  test('stops a program that is still writing', async () => {
    await using sandbox = await changed(':');
    const writing = failureOf(sandbox.exec('for ((i = 0; ; i++)); do echo $i >> a; echo > n$((i % 9)); done'));
    await expect.poll(() => fs.existsSync(join(sandbox.root, 'n8')), { timeout: 20_000 }).toBe(true);
    await sandbox.back();
    expect((await writing).code).toBe('ABORTED');
    expect([await output(sandbox, 'ls; cat a'), native(sandbox.root, 'ls -A; cat a')]).toEqual(
      Array(2).fill('a\nd\none\n'),
    );
  });

  test("a session's open files and folder go back with it", async () => {
    await using sandbox = await mounted(folder(FILES), true);
    const session = await sandbox.session('s');
    await session.exec('cd d; exec 3>>b 4<e/c 5<>/tmp/gone; rm /tmp/gone; echo kept >&5');
    const checkpoint = await sandbox.checkpoint();
    await session.exec('echo late >&3; cat <&4; cd; mv /m/d /m/n; exec 5>&-');
    await sandbox.restore(checkpoint);
    const { stdout, stderr } = await session.exec('echo again >&3; cat b - /dev/fd/5 <&4; pwd -P');
    expect(stdout + stderr).toBe('two\nagain\nthree\nkept\n/m/d\n');
  });

  test('tells the store and onChange', async () => {
    const store = memoryStore();
    await using sandbox = await changed('mv a /tmp; chmod 700 d; touch n', { store });
    const heard = [];
    sandbox.onChange((paths) => heard.push(paths));
    await sandbox.back();
    expect(heard).toEqual([['/m/a', '/m/d', '/m/n', '/tmp/a']]);
    await using reopened = await mounted(sandbox.root, true, { store: memoryStore(store.records) });
    expect(await output(reopened, 'ls /tmp; cat a')).toBe('one\n');
  });

  test('works on memfs, in a deterministic sandbox whose clock is ahead, and around what is excluded', async () => {
    const volume = Volume.fromJSON({ '/r/a': 'one', '/r/d/.env': 'secret', '/r/d/b': 'two' });
    await using sandbox = await mounted({ fs: volume, root: '/r', exclude: ['.env'] }, true, {
      deterministic: { epoch: '2090-01-01' },
    });
    await sandbox.exec('printf 1 >> a');
    const [checkpoint, before] = [await sandbox.checkpoint(), volume.toJSON()];
    await sandbox.exec('printf 2 >> a; rm -r d; mkdir -p n/n');
    await sandbox.restore(checkpoint);
    expect(volume.toJSON()).toEqual(before);
  });

  test('opens the folders that the sandbox has closed, for a host that is not root', async () => {
    const root = folder(FILES);
    const original = native(root, DESCRIBE);
    const host = watched(fs.promises, root);
    await using sandbox = await changed('mkdir -p n/n; touch n/n/f; echo ours > d/b; chmod -R a-w n d', {}, host.mount);
    host.beforeChange = (call, path) => {
      if (/^(unlink|rmdir|rename|open|mkdir)$/.test(call) && !(fs.statSync(join(path, '..')).mode & 0o200))
        throw Object.assign(new Error('permission denied'), { code: 'EACCES' });
    };
    await sandbox.back();
    expect(native(root, DESCRIBE)).toBe(original);
  });
});

describe('restore on an ordinary mount', () => {
  test("leaves on the host what apply has written, and shows the checkpoint's files as changes to that", async () => {
    const root = folder(FILES);
    await using sandbox = await mounted(root);
    await sandbox.exec('echo early > a');
    const checkpoint = await sandbox.checkpoint();
    await sandbox.exec('echo late > d/b; touch n');
    await sandbox.apply();
    await sandbox.restore(checkpoint);
    expect(native(root, 'cat a d/b n')).toBe('early\nlate\n');
    expect(await output(sandbox, 'cat a d/b; ls')).toBe('early\ntwo\na\nd\n');
    expect(await changesOf(sandbox)).toEqual(['modified /m/d/b', 'deleted /m/n']);
    await sandbox.discard();
    expect(await output(sandbox, 'cat d/b')).toBe('late\n');
  });

  test('brings back what was discarded, and goes on following the host', async () => {
    const root = folder(FILES);
    await using sandbox = await mounted(root);
    await sandbox.exec('echo early > a; mv d n');
    const checkpoint = await sandbox.checkpoint();
    await sandbox.discard();
    native(root, 'echo theirs > d/b');
    await sandbox.restore(checkpoint);
    expect(await output(sandbox, 'cat a n/b; ls')).toBe('early\ntheirs\na\nn\n');
  });

  test('an apply that is under way ends first', async () => {
    const root = folder(FILES);
    const host = watched(fs.promises, root);
    await using sandbox = await mounted(host.mount);
    await sandbox.exec('echo early > a');
    const checkpoint = await sandbox.checkpoint();
    await sandbox.exec('echo late > a');
    const restores = [];
    host.beforeChange = () => {
      restores[0] ??= sandbox.restore(checkpoint);
    };
    await sandbox.apply().catch((error) => expect(error.code).toBe('ABORTED'));
    await restores[0];
    expect([native(root, 'cat a'), await output(sandbox, 'cat a')]).toEqual(['late\n', 'early\n']);
    expect(await changesOf(sandbox)).toEqual(['modified /m/a']);
  });

  test('a patch starts from the version that the sandbox changed, if the host has changed it too', async () => {
    const root = folder(FILES);
    await using sandbox = await mounted(root);
    const checkpoint = await sandbox.checkpoint();
    await sandbox.exec('echo ours >> a');
    native(root, 'echo theirs > a; echo theirs > d/b');
    expect(await since(sandbox, checkpoint)).toEqual(['modified /m/a !']);
    expect(await sandbox.diff({ since: checkpoint })).toMatch(/\n one\n\+ours\n$/);
  });
});

test('changes since a checkpoint ask the host only about what has changed', async () => {
  const root = folder(Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`d${n % 10}/f${n}`, 'x'])));
  for (const writable of [false, true]) {
    const host = watched(fs.promises, root);
    await using sandbox = await mounted(host.mount, writable);
    await sandbox.exec('for f in d[0-4]/*; do echo early > $f; done');
    const checkpoint = await sandbox.checkpoint();
    await sandbox.exec('cat */* > /dev/null; echo late > d7/f7');
    host.calls.length = 0;
    expect(await since(sandbox, checkpoint)).toEqual(['modified /m/d7/f7']);
    expect(host.calls.length).toBeLessThan(40);
  }
});
