import { expect, onTestFinished, test } from 'vitest';
import { changesOf, FILES, folder, mounted, native, output } from '../mounts/support.ts';
import { failureOf, inBothModes } from '../support/runtimes.ts';

const saying =
  (text) =>
  async ({ stdout }) =>
    stdout.getWriter().write(`${text}\n`);

async function forkOf(parent, options?) {
  const fork = await parent.fork(options);
  onTestFinished(() => fork.dispose());
  return fork;
}

inBothModes((create) => {
  test('env is merged, files are written over the copy, and the parent keeps its own', async () => {
    const parent = await create({ env: { A: 'a', B: 'b', C: 'c' }, files: { one: '1', two: '2' } });
    const files = { two: 'II', 'new/three': '3', '/etc/hostname': 'other\n' };
    const fork = await forkOf(parent, { env: { B: 'x', C: undefined }, files });
    const script = 'echo $A $B ${C-none}; cat one two new/three /etc/hostname 2>/dev/null';
    expect(await output(fork, script)).toBe('a x none\n1II3other\n');
    expect(await output(await forkOf(fork), script)).toBe('a x none\n1II3other\n');
    expect(await output(parent, script)).toBe('a b c\n12hermitsh\n');
    expect(await output(await create({ snapshot: await fork.snapshot() }), 'cat two new/*')).toBe('II3');
  });

  test('a lazy file that has moved keeps its function when a fork gives another at its old path', async () => {
    const parent = await create({ files: { lazy: () => 'old' } });
    await parent.exec('mv lazy moved');
    const fork = await forkOf(parent, { files: { lazy: () => 'new' } });
    const second = await forkOf(fork, { files: { more: () => '!' } });
    expect(await output(second, 'cat moved lazy more')).toBe('oldnew!');
  });

  test('commands are replaced, added and removed by name', async () => {
    const parent = await create({ commands: { one: saying(1), two: saying(2), sort: saying('fake') } });
    const script = 'one; two; three 2>/dev/null; echo real | sort';
    expect(await output(await forkOf(parent, { commands: { two: saying('II') } }), script)).toBe('1\nII\nfake\n');
    const other = await forkOf(parent, { commands: { three: saying(3), sort: undefined } });
    expect(await output(other, script)).toBe('1\n2\n3\nreal\n');
    expect(await output(parent, script)).toBe('1\n2\nfake\n');
  });

  test('a fork may hide a program, wrap one, and stand in for a file of its own', async () => {
    const parent = await create({ files: { '/app/tool': '#!/bin/sh\necho real' } });
    await parent.exec('chmod +x /app/tool');
    const fork = await forkOf(parent, {
      commands: { tac: null, rev: ({ real }) => real(), '/app/tool': saying('fake') },
    });
    const script = 'type -p tac; echo ab | rev; /app/tool';
    expect(await output(fork, script)).toBe('ba\nfake\n');
    const back = await forkOf(fork, { commands: { tac: undefined, rev: undefined, '/app/tool': undefined } });
    expect(await output(back, script)).toBe('/usr/bin/tac\nba\nreal\n');
  });

  test("with other commands, changes to the system's files and the numbers of its own stay", async () => {
    const parent = await create({ user: 'root', commands: { a: saying('a') } });
    await parent.exec(`echo x >> /etc/hosts; rm /usr/bin/tac; rmdir /srv; chmod 700 /opt; mkdir /usr/bin/d /tmp/e
      ln /usr/bin/a /tmp/e/linked; echo own > /usr/bin/d/f; mv /usr/bin/nl /usr/local/bin; touch /usr/share/zoneinfo/x
      rm /usr/share/zoneinfo/Zulu`);
    const script = `tail -1 /etc/hosts; ls /usr/bin/tac /srv /usr/share/zoneinfo/{x,Zulu,UTC}; stat -c '%a %h' /opt / /usr/bin
      stat -c '%i %h' /usr/bin/d /usr/bin/d/f; /tmp/e/linked; cd /usr/bin/d; pwd -P; type -p nl; df --output=used,iused /`;
    const fork = await forkOf(parent, { commands: { b: saying('b'), c: saying('c') } });
    const expected = await output(parent, script);
    expect(expected).toContain('/usr/local/bin/nl');
    expect(await output(fork, `b; ${script}`)).toBe(`b\n${expected}`);
    const reopened = await create({ user: 'root', snapshot: await fork.snapshot() });
    expect(await output(reopened, 'cat /usr/bin/d/f; test -e /usr/bin/b || test -e /srv || echo gone')).toBe(
      'own\ngone\n',
    );
  });

  test("files in the system's folders that load late leave the system's own beside them", async () => {
    const zones = '/usr/share/zoneinfo';
    const files = {
      [`${zones}/Europe/Mine`]: 'a',
      [`${zones}/America/Indiana/Deep/Mine`]: () => 'b',
      [`${zones}/Asia`]: { Mine: 'c' },
      [`${zones}/New/Mine`]: 'd',
      [`${zones}/Mine`]: 'e',
    };
    const survey = `cd ${zones}; find . -name Mine | sort | xargs cat; TZ=Europe/Paris date -d @0
      find . ! -path '*/Mine' ! -name New ! -name Deep -printf '%p %y %m %u %l\\n' | sort | cksum; cat Europe/P* Asia/T* | cksum`;
    const expected = `bcaed${await output(await create(), survey)}`;
    const given = await create({ files });
    expect(await output(given, survey)).toBe(expected);
    expect(await output(await create({ snapshot: await given.snapshot() }), survey)).toBe(expected);
    expect(await output(await forkOf(await create(), { files }), survey)).toBe(expected);

    const parent = await create({ user: 'root' });
    await parent.exec(`rm -r ${zones}/Europe`);
    expect(await output(await forkOf(parent, { files }), `ls ${zones}/Europe`)).toBe('Mine\n');
  });

  test("network takes the place of the parent's", async () => {
    const network = (text) => ({ allow: ['https://example.test'], fetch: () => new Response(text) });
    const parent = await create({ network: network('parent') });
    const get = async (sandbox) => (await sandbox.exec('curl -sf https://example.test/')).stdout;
    expect(await get(await forkOf(parent, { network: network('fork') }))).toBe('fork');
    expect(await get(await forkOf(parent, { network: { allow: [] } }))).toBe('');
    expect(await get(await forkOf(parent, { env: {} }))).toBe('parent');
  });

  test('limits are merged, and refused if the files do not fit', async () => {
    const parent = await create({ limits: { processes: 17 }, files: { a: 'x'.repeat(5000), b: '' } });
    const fork = await forkOf(parent, { limits: { fsBytes: 6000 } });
    expect(await output(fork, 'ulimit -u; cp a c')).toMatch(/^17\n.*No space left/s);
    for (const [options, limit] of [
      [{ limits: { fsBytes: 4999 } }, 'fsBytes'],
      [{ limits: { files: 1 } }, 'files'],
      [{ limits: { fsBytes: 6000 }, files: { c: 'x'.repeat(2000) } }, 'fsBytes'],
    ])
      expect(await failureOf(parent.fork(options))).toMatchObject({
        code: 'LIMIT',
        message: expect.stringContaining(`limits.${limit}`),
      });
  });

  const DRAW = 'echo $RANDOM; head -c8 /dev/urandom | od -An -tx8; mktemp -u';

  test('a fork follows its own seed, and its clock goes on', async () => {
    const parent = await create({ deterministic: { seed: 5, epoch: '2030-01-01' } });
    await parent.exec('sleep 100');
    const drawn = async (deterministic) => output(await forkOf(parent, { deterministic }), DRAW);
    const [one, again, two, same] = [
      await drawn({ seed: 1 }),
      await drawn({ seed: 1 }),
      await drawn({ seed: 2 }),
      await drawn(true),
    ];
    expect(again).toBe(one);
    for (const line of one.trim().split('\n')) expect(two).not.toContain(`${line}\n`);
    const date = async (deterministic) => output(await forkOf(parent, { deterministic }), 'date "+%F %T"');
    expect(await date({ seed: 0 })).toBe('2030-01-01 00:01:40\n');
    expect(await date({ epoch: '2040-05-05' })).toBe('2040-05-05 00:00:00\n');
    expect(await drawn(false)).not.toBe(await drawn(false));
    expect(await output(parent, DRAW)).toBe(same);
  });

  test('a deterministic fork of an ordinary sandbox repeats, and starts after its files', async () => {
    const parent = await create();
    await parent.exec('touch old');
    const script = `${DRAW}; date +%s.%N; touch new; test new -nt old && echo newer`;
    const run = async () => output(await forkOf(parent, { deterministic: true }), script);
    expect(await run()).toMatch(/newer\n$/);
    expect(await run()).toBe(await run());
  });

  test.each([
    [{ cwd: '/tmp' }, 'fork has no option cwd'],
    [{ env: { A: 1 } }, 'the option env of fork must be'],
    [{ limits: { disk: 1 } }, 'limits has no option disk'],
    [{ commands: { a: 1 } }, 'a in the option commands'],
    [{ deterministic: { seed: 0.5 } }, 'the option seed of deterministic'],
    [{ network: {} }, 'the option allow of network'],
    [{ files: { '/etc': 'text' } }, 'cannot make /etc'],
  ])('%j is refused', async (options, message) => {
    const parent = await create();
    expect(await failureOf(parent.fork(options))).toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringContaining(message),
    });
    expect(await output(parent, 'echo on')).toBe('on\n');
  });
});

test.each([false, true])('files over a mount are changes that can be applied (writable: %s)', async (writable) => {
  const root = folder(FILES);
  await using parent = await mounted(root, writable);
  const fork = await forkOf(parent, { files: { 'd/b': 'new\n', 'd/n': 'more\n' }, commands: { x: saying('x') } });
  expect(await output(fork, 'x; cat a d/b d/n d/e/c')).toBe('x\none\nnew\nmore\nthree\n');
  expect(await changesOf(fork)).toEqual(['modified /m/d/b', 'added /m/d/n']);
  expect(native(root, 'cat d/b')).toBe('two\n');
  await fork.apply();
  expect(native(root, 'cat d/b d/n')).toBe('new\nmore\n');
});
