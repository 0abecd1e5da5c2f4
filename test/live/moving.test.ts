import { Runtime, Sandbox } from 'hermitsh';
import { expect, onTestFinished, test } from 'vitest';
import { say, until, untilAsleep } from './support.ts';

test('a sandbox with processes leaves a busy slot, and its calls go on', async () => {
  const runtime = new Runtime({ slots: 2 });
  onTestFinished(() => runtime.dispose());
  const [hog, mover] = [await Sandbox.create({ runtime }), await Sandbox.create({ runtime })];
  // With no process, it would be the one to move.
  await hog.session('stays');
  await say(mover, 'x=1; exec 5>gone; echo nameless >&5; rm gone; sleep 999 &');
  const echo = await mover.spawn('cat');
  const [stdin, lines] = [await echo.stdin(), await echo.stdout()];
  await untilAsleep(mover, 'sleep');
  const session = await mover.session('a');
  const processes = await mover.processes();
  void hog.exec('while :; do :; done').catch(() => {});
  await until(async () => (await hog.processes()).length === 2);
  expect(runtime.status().slots[0].sandboxes).toBe(2);
  await until(async () => {
    await Promise.all([session.exec(':'), stdin.write('line\n')]);
    expect(await lines.next()).toBe('line');
    return runtime.status().slots.every(({ sandboxes }) => sandboxes === 1);
  });
  expect(await mover.processes()).toEqual(processes);
  expect(await say(mover, 'echo $x; cat /dev/fd/5')).toBe('1\nnameless\n');
  await stdin.write('last\n').then(stdin.close);
  expect([await lines.next(), await echo.wait()]).toEqual(['last', { exitCode: 0, errorMessage: null }]);
});

test("a command that waits behind a copy's earlier one is not lost in a move", async () => {
  const runtime = new Runtime({ slots: 2 });
  onTestFinished(() => runtime.dispose());
  const hog = await Sandbox.create({ runtime });
  say(hog, 'until [ -e go ]; do sleep 0.05; done').catch(() => {});
  await untilAsleep(hog, 'sleep');
  await using copy = await hog.fork({ live: true });
  await (await hog.session('a')).close();
  await hog.session('stays');
  const waiting = say(copy, 'echo next');
  await copy.processes();
  void hog.exec('while :; do :; done').catch(() => {});
  await until(async () => (await hog.processes()).length === 2);
  await new Promise((resolve) => setTimeout(resolve, 300));
  await copy.exec('touch go');
  expect(await waiting).toBe('next\n');
});
