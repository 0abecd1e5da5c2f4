import { expect, test } from 'vitest';
import { failureOf, inBothModes } from '../support/runtimes.ts';

inBothModes((create) => {
  test('lines arrive while it runs, and then null for ever', async () => {
    const execution = await (await create()).spawn('cat');
    const [stdin, stdout] = [await execution.stdin(), await execution.stdout()];
    await stdin.writeString('one\r\n\ntw');
    expect([await stdout.next(), await stdout.next()]).toEqual(['one', '']);
    await stdin.write(Uint8Array.of(0x6f, 0xc3));
    await stdin.write(Uint8Array.of(0xa9));
    await stdin.close();
    expect(await Promise.all([stdout.next(), stdout.next(), stdout.next()])).toEqual(['twoé', null, null]);
    expect(await execution.wait()).toEqual({ exitCode: 0, errorMessage: null });
    expect((await failureOf(stdin.writeString('late'))).message).toContain('closed');
  });

  test('it has no shell, stands outside the queue, and its id is its pid', async () => {
    const sandbox = await create();
    const blocked = sandbox.exec('until [ -e "a; b" ]; do sleep .01; done');
    await (await sandbox.spawn('touch', ['a; b'])).wait();
    await blocked;
    const sleeper = await sandbox.spawn('sleep', ['100']);
    await sandbox.exec(`kill ${await sleeper.id()}`);
    expect(await sleeper.wait()).toEqual({ exitCode: 143, errorMessage: 'killed by SIGTERM' });
  });

  test('kill takes a signal, and a second one is harmless', async () => {
    const execution = await (await create()).spawn('bash', [
      '-c',
      'trap "echo caught >&2" USR1; echo ready; while :; do :; done',
    ]);
    await (await execution.stdout()).next();
    await execution.kill('SIGUSR1');
    expect(await (await execution.stderr()).next()).toBe('caught');
    await Promise.all([execution.kill(), execution.kill()]);
    expect((await execution.wait()).exitCode).toBe(137);
    await execution.kill();
    expect((await failureOf(execution.kill('SIGNOPE'))).message).toContain('SIGNOPE');
  });

  test('a reader lifts the limit, and holds the process back', async () => {
    const sandbox = await create({ limits: { outputBytes: 1000 } });
    const execution = await sandbox.spawn('bash', ['-c', 'read; head -c 20M /dev/zero; touch done']);
    const stream = (await execution.stdout()).bytes();
    await (await execution.stdin()).close();
    expect((await sandbox.exec('sleep .2; ls')).stdout).toBe('');
    expect((await new Response(stream).arrayBuffer()).byteLength).toBe(20 << 20);
    expect((await execution.wait()).exitCode).toBe(0);
  });

  test('a reader that is asked for at once misses nothing, whatever the limit', async () => {
    const execution = await (await create({ limits: { outputBytes: 1000 } })).spawn('seq', ['100000']);
    let count = 0;
    for await (const _ of await execution.stdout()) count++;
    expect(count).toBe(100_000);
  });

  test('a writer waits for the process', async () => {
    const sandbox = await create();
    const execution = await sandbox.spawn('bash', ['-c', 'until [ -e go ]; do sleep .01; done; wc -c']);
    const stdin = await execution.stdin();
    let written = false;
    const writing = stdin.write(new Uint8Array(5e6)).then(() => (written = true));
    await sandbox.exec('sleep .1');
    expect(written).toBe(false);
    await sandbox.fs.writeFile('go', '');
    await writing;
    await stdin.close();
    expect(await (await execution.stdout()).next()).toBe('5000000');
  });

  test('without a reader, output is kept up to the limit', async () => {
    const sandbox = await create({ limits: { outputBytes: 3e6 } });
    const fits = await sandbox.spawn('head', ['-c', '2M', '/dev/zero']);
    await fits.wait();
    expect((await new Response((await fits.stdout()).bytes()).arrayBuffer()).byteLength).toBe(2 << 20);
    expect(await failureOf((await sandbox.spawn('yes')).wait())).toMatchObject({
      code: 'LIMIT',
      message: expect.stringContaining('outputBytes'),
    });
  });

  test('cancelling the stream gives SIGPIPE', async () => {
    const execution = await (await create()).spawn('yes');
    await (await execution.stdout()).bytes().cancel();
    expect((await execution.wait()).exitCode).toBe(141);
  });

  test('what cannot run is named', async () => {
    const sandbox = await create({ files: { plain: 'text' } });
    expect(await failureOf(sandbox.spawn('nonesuch'))).toMatchObject({
      code: 'NOT_FOUND',
      message: expect.stringContaining('nonesuch'),
    });
    expect((await failureOf(sandbox.spawn('./plain'))).message).toContain('Permission denied');
  });
});
