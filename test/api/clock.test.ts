import { setTimeout as delay } from 'node:timers/promises';
import { Sandbox } from 'hermitsh';
import { stub } from 'hermitsh/testing';
import { describe, expect, test } from 'vitest';
import { failureOf, inBothModes } from '../support/runtimes.ts';

const START = Date.parse('2025-01-01T00:00Z');
const DAY = 86_400_000;

inBothModes((open) => {
  const create: typeof open = (options) => open({ deterministic: true, ...options });

  describe('the clock', () => {
    test('advance runs a loop for a day', async () => {
      await using sandbox = await create();
      expect(sandbox.clock.now()).toBe(START);
      await sandbox.exec('while sleep 1h; do date +%d.%H >> log; done &>/dev/null &');
      await sandbox.clock.advance(DAY - 1000);
      expect((await sandbox.fs.readFile('log', 'utf8')).split('\n').slice(-3)).toEqual(['01.22', '01.23', '']);
      await sandbox.clock.advance(2000);
      expect(await sandbox.fs.readFile('log', 'utf8')).toMatch(/02\.00\n$/);
      expect(sandbox.clock.now() - START - DAY).toBeCloseTo(1000, -2);
      await using copy = await sandbox.fork();
      expect(copy.clock.now()).toBe(sandbox.clock.now());
    });

    test('a sleep that ends with the advance has its effect', async () => {
      await using sandbox = await create();
      await sandbox.exec('(sleep 5; touch a) &>/dev/null &');
      await sandbox.clock.advance(5000);
      await sandbox.spawn('sh', ['-c', 'sleep 5; touch b']);
      await sandbox.clock.advance(4999);
      expect(await sandbox.fs.readdir('.')).toEqual(['a']);
      await sandbox.clock.sleep(1);
      expect(await sandbox.fs.readdir('.')).toEqual(['a', 'b']);
    });

    test('a command may advance the clock', async () => {
      const sandbox: Sandbox = await create({ commands: { later: () => sandbox.clock.advance(60_000) } });
      expect((await sandbox.exec('later; date +%R')).stdout).toBe('00:01\n');
    });

    const slowServer = (realMs: (path: string) => number) => ({
      allow: ['https://api.test'],
      async fetch(url: string, _init, _send, { clock }) {
        const path = new URL(url).pathname.slice(1);
        await delay(realMs(path));
        if (path !== '0') await clock.sleep(1000 * Number(path));
        return new Response(`${path} `);
      },
    });

    test('a slow fetch trips --max-time, and the next is not affected', async () => {
      await using sandbox = await create({ network: slowServer((path) => (path === '0' ? 30 : 0)) });
      const { stdout } = await sandbox.exec(`get() { curl -s --max-time $1 https://api.test/$2; echo $? $(date +%S); }
        get 1 5; get 1 0; get 9 5; get 2 Infinity; get 1 0`);
      expect(stdout).toBe('28 01\n0 0 01\n5 0 06\n28 08\n0 0 08\n');
    });

    test('fakes that overlap each take their own time, whatever the real time', async () => {
      const runs = [];
      for (const realMs of [() => 0, (path) => 10 * Number(path), (path) => 40 - 10 * Number(path)]) {
        const sandbox: Sandbox = await create({
          network: slowServer(realMs),
          commands: { slow: () => sandbox.clock.sleep(2000).then(() => ({ stdout: 'slow ' })) },
        });
        const each =
          'for n in 3 0 1; do echo $(curl -s https://api.test/$n; date +%S) & done; echo $(slow; date +%S); wait';
        runs.push((await sandbox.exec(each)).stdout);
        await sandbox.dispose();
      }
      expect(runs).toEqual(Array(3).fill('0 00\n1 01\nslow 02\n3 03\n'));
    });

    test('a body can come slowly, and a command can be timed out', async () => {
      const fetch = (_url, _init, _send, { clock }) => {
        const pull = async (stream) => {
          await clock.sleep(1000);
          stream.enqueue(new Uint8Array([46]));
        };
        return new Response(new ReadableStream({ pull }));
      };
      const sandbox: Sandbox = await create({
        network: { allow: ['https://api.test'], fetch },
        commands: { slow: () => sandbox.clock.sleep(5000) },
      });
      const { stdout } = await sandbox.exec(
        'curl -s -m 3.5 https://api.test; echo $?; timeout 1 slow; echo $?; slow; date +%S',
      );
      expect(stdout).toBe('...28\n124\n09\n');
      await sandbox.dispose();
    });
  });

  describe('a hang', () => {
    test('that times out lists the processes and the output', async () => {
      await using sandbox = await open();
      await sandbox.exec('sleep 0; cat /dev/null');
      const error = await failureOf(sandbox.exec('echo started; echo oops >&2; sleep 100 | cat', { timeoutMs: 1000 }));
      expect(error.code).toBe('TIMEOUT');
      expect(error.message.replace(/\d+(\.\d)?/g, 'N')).toBe(`it ran for longer than timeoutMs (N ms)

Processes:
  N \`bash -c echo started; echo oops >&N; sleep N | cat\` waits for a child to end (N, N)
  N \`sleep N\` waits for a timer (N s more)
  N \`cat\` waits for input from pipe:[N] (the other end is open in N)

stdout so far:
  started

stderr so far:
  oops`);
      expect(error.stack).toContain(error.message);
    });

    test.each([
      ['mkfifo a b; cat a > b & cat b > a', 'to open a FIFO'],
      ['exec 3> l; flock 3; flock l true', 'a lock on a file'],
      ['kill -STOP $$', 'is stopped'],
      ['sleep infinity | note', '`note` waits for input from pipe'],
      ['mkfifo f; exec 3<> f; yes >&3', 'room in /home/user/f'],
      ['coproc cat; read -u ${COPROC[0]}', 'input from pipe'],
    ])('that can never end fails at once: %s', async (script, wait) => {
      await using sandbox = await create({ commands: { note: stub() } });
      const session = await sandbox.session('idle');
      const error = await failureOf(sandbox.exec(`echo so far; ${script}`));
      expect(error).toMatchObject({ code: 'TIMEOUT', result: { stdout: 'so far\n' } });
      expect(error.message).toMatch(/^deadlock: .*nothing can ever run again/);
      expect(error.message).toContain(wait);
      await expect(session.exec('mkfifo z; cat z')).rejects.toThrow('deadlock');
      expect((await session.exec('echo on')).stdout).toBe('on\n');
    });

    test('is not a wait for the host', async () => {
      await using sandbox = await create({ commands: { slow: () => delay(300) } });
      const stdin = (async function* () {
        yield await delay(300, 'late');
      })();
      expect((await sandbox.exec('cat; slow', { stdin })).stdout).toBe('late');
      await sandbox.exec('mkfifo f');
      const [{ stdout }] = await Promise.all([sandbox.exec('cat f'), sandbox.fs.writeFile('f', 'freed')]);
      expect(stdout).toBe('freed');
    });
  });
});

test('the clock refuses bad input', async () => {
  await using real = await Sandbox.create();
  expect(() => real.clock.now()).toThrow('needs the option deterministic');
  await expect(real.clock.advance(1)).rejects.toThrow('needs the option deterministic');
  await using sandbox = await Sandbox.create({ deterministic: true });
  for (const time of [-1, Number.NaN, '1', Infinity])
    await expect(sandbox.clock.advance(time)).rejects.toThrow('the time');
  await expect(sandbox.clock.sleep(-1)).rejects.toThrow('the time to sleep');
});
