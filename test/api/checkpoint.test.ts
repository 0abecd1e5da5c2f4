import { type Checkpoint, Runtime, Sandbox } from 'hermitsh';
import { expect, onTestFinished, test, vi } from 'vitest';
import { output } from '../mounts/support.ts';
import { memoryStore } from '../stores/memory-store.ts';
import { failureOf, inBothModes } from '../support/runtimes.ts';

inBothModes((create) => {
  test('goes back and forth between checkpoints, any number of times', async () => {
    const sandbox = await create({ files: { a: '1' }, user: 'root', cwd: '/home/user' });
    const look = () => output(sandbox, 'cat *; type -p tac; ls -d /srv 2>/dev/null');
    const first = await sandbox.checkpoint();
    await sandbox.exec('printf 2 > a; printf 3 > b; rm /usr/bin/tac; rmdir /srv');
    const second = await sandbox.checkpoint();
    for (let round = 0; round < 8; round++) {
      await sandbox.restore(first);
      expect(await look()).toBe('1/usr/bin/tac\n/srv\n');
      await sandbox.exec('mkdir b; echo junk >> a');
      await sandbox.restore(second);
      expect(await look()).toBe('23');
    }
  });

  test('calls under way and in the queue are aborted, and later ones wait', async () => {
    const sandbox = await create({ files: { a: 'kept' } });
    const checkpoint = await sandbox.checkpoint();
    const onStdout = vi.fn();
    const running = failureOf(sandbox.exec('rm a; echo on; sleep 99', { onStdout }));
    const queued = failureOf(sandbox.exec('touch queued'));
    const spawned = await sandbox.spawn('sleep', ['99']);
    await vi.waitFor(() => expect(onStdout).toHaveBeenCalled(), 10_000);
    const restored = sandbox.restore(checkpoint);
    const later = Promise.all([output(sandbox, 'ls'), sandbox.fs.readFile('a', 'utf8'), sandbox.spawn('cat', ['a'])]);
    await restored;
    expect(await running).toMatchObject({
      code: 'ABORTED',
      message: expect.stringContaining('restored'),
      result: { stdout: 'on\n' },
    });
    expect((await queued).code).toBe('ABORTED');
    expect((await failureOf(spawned.wait())).code).toBe('ABORTED');
    const [listed, read, cat] = await later;
    expect([listed, read, (await cat.wait()).exitCode]).toEqual(['a\n', 'kept', 0]);
  });

  test('restores that follow each other happen in order', async () => {
    const sandbox = await create({ files: { a: '1' } });
    const first = await sandbox.checkpoint();
    await sandbox.fs.writeFile('a', '2');
    const second = await sandbox.checkpoint();
    const all = Promise.all([sandbox.restore(second), sandbox.restore(first), sandbox.fs.readFile('a', 'utf8')]);
    first.dispose();
    expect((await all)[2]).toBe('1');
  });

  test('a deterministic sandbox repeats from a checkpoint', async () => {
    const sandbox = await create({ deterministic: { seed: 3 } });
    const script = 'echo $$ $RANDOM; sleep 5; date +%s.%N; head -c4 /dev/urandom | od; touch "$(mktemp)"; ls -i /tmp';
    await sandbox.exec(script);
    const checkpoint = await sandbox.checkpoint();
    const expected = await output(sandbox, script);
    await sandbox.restore(checkpoint);
    expect(await output(sandbox, script)).toBe(expected);
  });

  test('lazy files still load', async () => {
    const sandbox = await create({ files: { lazy: () => 'late' } });
    const checkpoint = await sandbox.checkpoint();
    await sandbox.exec('cat lazy; rm lazy');
    await sandbox.restore(checkpoint);
    expect(await output(sandbox, 'cat lazy')).toBe('late');
  });

  test('the store has the restored files, and follows on from them', async () => {
    const store = memoryStore();
    const sandbox = await create({ store, files: { a: '1' }, user: 'root', cwd: '/tmp' });
    const stored = async () =>
      output(await create({ store: memoryStore(store.records), cwd: '/tmp' }), 'tail -v *; type -p tac');
    const checkpoint = await sandbox.checkpoint();
    await sandbox.exec('rm a /usr/bin/tac; echo 2 > b');
    await sandbox.restore(checkpoint);
    expect(await stored()).toBe('==> a <==\n1/usr/bin/tac\n');
    await sandbox.exec('mv a c');
    expect(await stored()).toBe('==> c <==\n1/usr/bin/tac\n');

    store.broken = true;
    expect((await failureOf(sandbox.restore(checkpoint))).code).toBe('WRITE_FAILED');
    store.broken = false;
    await sandbox.exec('printf 1 >> a');
    expect(await stored()).toBe('==> a <==\n11/usr/bin/tac\n');
  });

  test('onChange hears what a restore changes, and what follows', async () => {
    const sandbox = await create({ files: { a: '1', 'd/b': '2', same: '' } });
    const checkpoint = await sandbox.checkpoint();
    await sandbox.exec('echo >> a; rm -r d; mkdir -p n/n');
    const heard = [];
    sandbox.onChange((paths) => heard.push(paths.join(' ').replaceAll('/home/user/', '')));
    await sandbox.exec(':');
    await Promise.all([sandbox.restore(checkpoint), sandbox.exec('touch later')]);
    expect(heard).toEqual(['a d n n/n', 'later']);
  });

  test("changes since a checkpoint cover links, lazy files and the system's files, and leave out times", async () => {
    const files = { read: () => 'r', edited: () => 'old\n', same: 's', linked: 'l' };
    const sandbox = await create({ files, user: 'root', cwd: '/home/user' });
    await sandbox.exec('mkdir /tmp/d; ln linked /tmp/d/twin; ln linked gone; rm gone');
    const since = await sandbox.checkpoint();
    await sandbox.exec(`cat read; echo new >> edited; printf s > same; echo >> linked; mkfifo pipe; chown user /opt
      echo 1.2.3.4 host >> /etc/hosts; rm /usr/bin/tac; cd /usr/share/zoneinfo; rm Zulu; echo >> Europe/Paris`);
    expect((await sandbox.changes({ since })).map(({ kind, path }) => `${kind} ${path}`)).toEqual([
      'modified /etc/hosts',
      'modified /home/user/edited',
      'modified /home/user/linked',
      'added /home/user/pipe',
      'modified /opt',
      'modified /tmp/d/twin',
      'deleted /usr/bin/tac',
      'modified /usr/share/zoneinfo/Europe/Paris',
      'deleted /usr/share/zoneinfo/Zulu',
    ]);
    const patch = await sandbox.diff({ since });
    expect(patch.match(/^diff .*/gm)).toEqual(['diff --git a/edited b/edited', 'diff --git a/linked b/linked']);
    expect(patch).toContain('\n old\n+new\n');
    expect(await sandbox.diff({ since, path: '/etc/hosts' })).toMatch(/^diff --git a\/hosts .*\n\+1.2.3.4 host\n$/s);
    expect((await failureOf(sandbox.changes({ since: null }))).code).toBe('INVALID_ARGUMENT');
  });

  test('a checkpoint that is disposed, foreign or none is refused', async () => {
    const [sandbox, other] = [await create(), await create()];
    const refusal = async (checkpoint) => {
      const { code, message } = await failureOf(sandbox.restore(checkpoint));
      return `${code} ${message}`;
    };
    let gone: Checkpoint;
    {
      using checkpoint = await sandbox.checkpoint();
      gone = checkpoint;
      expect(checkpoint.disposed).toBe(false);
    }
    expect(gone.disposed).toBe(true);
    expect(await refusal(gone)).toBe('DISPOSED the checkpoint has been disposed');
    expect(await refusal(await other.checkpoint())).toBe('INVALID_ARGUMENT the checkpoint is of another sandbox');
    expect(await refusal({})).toBe('INVALID_ARGUMENT the checkpoint must be one that sandbox.checkpoint() gave');
  });

  test('disposing of the sandbox during a restore settles every call', async () => {
    const sandbox = await create({ store: memoryStore() });
    const checkpoint = await sandbox.checkpoint();
    const calls = [sandbox.restore(checkpoint), sandbox.exec('true'), sandbox.fs.readdir('.'), sandbox.fork()];
    const codes = Promise.all(calls.map(async (call) => (await failureOf(call)).code));
    await sandbox.dispose();
    expect(await codes).toEqual(['DISPOSED', 'DISPOSED', 'DISPOSED', 'DISPOSED']);
    expect(checkpoint.disposed).toBe(true);
  });
});

test('a checkpoint outlasts its worker, and so does a fork with other commands', async () => {
  const workers = [];
  const note = (worker) => workers.push(worker);
  process.on('worker', note);
  onTestFinished(() => void process.off('worker', note));
  await using runtime = new Runtime({ slots: 1 });
  const sandbox = await Sandbox.create({ runtime, files: { a: '1', '/usr/bin/own': '' } });
  const fork = await sandbox.fork({ commands: { seven: () => 7 }, files: { b: '2' } });
  const checkpoint = await sandbox.checkpoint();
  await sandbox.exec('rm a');
  await workers[0].terminate();
  await sandbox.restore(checkpoint);
  expect(await output(sandbox, 'cat a')).toBe('1');
  expect(await output(fork, 'cat a b /usr/bin/own; seven; echo $?')).toBe('127\n');
});
