import { setTimeout as delay } from 'node:timers/promises';
import { type Command, type Execution, Runtime, type Sandbox, type SandboxOptions } from 'hermitsh';
import { afterAll, describe, expect, test } from 'vitest';
import { failureOf } from '../support/runtimes.ts';

const runtimes = [new Runtime({ slots: 1 }), new Runtime({ workers: false })];
afterAll(() => Promise.all(runtimes.map((runtime) => runtime.dispose())));
const create = (options?: SandboxOptions) => runtimes[0].create({ deterministic: true, ...options });

/** The clock shows any difference in the work that was done, and in when it jumped. */
const STATE = 'echo $EPOCHREALTIME $RANDOM $$; cat log 2>/dev/null | cksum; grep MemFree /proc/meminfo';
const TICKER = 'for i in {1..400}; do echo $EPOCHREALTIME; sleep .001; done >> log';
type Dawdle = () => Promise<unknown>;

/** Gives the one outcome that there may be, however long the host dawdles. */
async function sameEveryTime(
  run: (sandbox: Sandbox, dawdle: Dawdle) => Promise<unknown>,
  options = (_: Dawdle): SandboxOptions => ({}),
) {
  const outcomes: unknown[] = [];
  for (const seed of [0, 3]) {
    const seen = new Set<string>();
    for (const [round, longest] of [0, 0, 5, 40].entries()) {
      const dawdle = async () => longest && delay(Math.random() * longest);
      await using sandbox = await runtimes[round % 2].create({ deterministic: { seed }, ...options(dawdle) });
      outcomes.push(await run(sandbox, dawdle));
      await dawdle();
      seen.add(JSON.stringify([outcomes.at(-1), (await sandbox.exec(STATE)).stdout]));
    }
    expect([...seen]).toHaveLength(1);
  }
  return outcomes[0];
}

describe('a faked fetch takes no virtual time', () => {
  const api = (dawdle: Dawdle): SandboxOptions => {
    let count = 0;
    const fetch = async (url, init) => {
      const parts = [`${url} ${++count} ${(await new Response(init.body).text()).length}\n`, 'x'.repeat(300_000), '\n'];
      await dawdle();
      const pull = async (controller) => {
        await dawdle();
        return parts.length > 0 ? controller.enqueue(Buffer.from(parts.shift() as string)) : controller.close();
      };
      return new Response(new ReadableStream({ pull }));
    };
    return { network: { allow: ['https://api.test'], fetch } };
  };

  test.each([
    'curl -s https://api.test/a | wc -c; mktemp',
    `${TICKER} & for n in a b c; do curl -s -m 1 https://api.test/$n | cut -c-30 & done; wait`,
    'curl -s -o f https://api.test/a & until [ -s f ]; do ((turns++)); done; echo $turns; wait',
    'seq 400000 | curl -s --data-binary @- https://api.test/up | head -n1',
    'curl -s https://api.test/a >> log 2>&1 & sleep 0',
  ])('%s', async (script) => {
    expect(await sameEveryTime((sandbox) => sandbox.exec(script), api)).toMatchObject({ exitCode: 0, stderr: '' });
  });

  test('one that never answers ends with its call, and holds up no later one', async () => {
    await using sandbox = await create({
      network: { allow: ['https://api.test'], fetch: () => new Promise(() => {}) },
    });
    expect((await failureOf(sandbox.exec('curl https://api.test', { timeoutMs: 500 }))).code).toBe('TIMEOUT');
    expect((await sandbox.exec('sleep 9; echo on')).stdout).toBe('on\n');
  });
});

describe('a command takes no virtual time', () => {
  test('however long it is silent', async () => {
    const run = async (milliseconds: number) => {
      await using sandbox = await create({ commands: { slow: () => delay(milliseconds, 0) } });
      return (await sandbox.exec(`${TICKER} & timeout 1 slow; echo $?; ${STATE}`)).stdout;
    };
    expect(await run(3300)).toBe(await run(0));
  });

  test('unless it sleeps', async () => {
    const nap: Command = ({ sleep, args }) => sleep(Number(args[0]));
    await using sandbox = await create({ commands: { nap } });
    const { stdout } = await sandbox.exec('nap 60000; date +%T; timeout 1h nap Infinity; echo $?; date +%T');
    expect(stdout).toBe('00:01:00\n124\n01:01:00\n');
  });

  test('and lets others run while its fs waits for them', async () => {
    const options = (dawdle: Dawdle): SandboxOptions => ({
      commands: {
        async save({ fs }) {
          const bytes = await fs.readFile('/dev/stdin');
          await dawdle();
          await fs.appendFile('log', bytes);
        },
      },
    });
    const script = `${TICKER} & { sleep .01; seq 300000; } | save; wait; wc -l < log`;
    expect(await sameEveryTime((sandbox) => sandbox.exec(script), options)).toMatchObject({ stdout: '300400\n' });
  });

  test('and may wait for another call on its own sandbox', async () => {
    const inner: Command = async () => (await (await sandbox.spawn('bash', ['-c', 'exit 7'])).wait()).exitCode;
    await using sandbox = await create({ commands: { inner } });
    expect((await sandbox.exec('inner')).exitCode).toBe(7);
  });
});

describe('what is spawned runs while the host waits for it', () => {
  const spawn = (sandbox: Sandbox, script: string) => sandbox.spawn('bash', ['-c', script]);
  async function countBytes(execution: Execution, dawdle: Dawdle) {
    let count = 0;
    for await (const { length } of (await execution.stdout()).bytes()) {
      count += length;
      if (Math.random() < 0.05) await dawdle();
    }
    return count;
  }

  test.each([
    'while :; do date +%N >> log; sleep 1; done',
    'while :; do :; done',
    'seq 2000000',
    'sleep 1; date > log',
  ])('and else stands still: %s', (script) => sameEveryTime(async (sandbox) => void (await spawn(sandbox, script))));

  test('whether its output is read slowly, or not at all', async () => {
    const script = `seq 400000 & ${TICKER}; wait`;
    await sameEveryTime(async (sandbox) => (await spawn(sandbox, script)).wait());
    const both = async (sandbox: Sandbox, dawdle: Dawdle) => {
      const execution = await spawn(sandbox, script);
      return Promise.all([countBytes(execution, dawdle), execution.wait()]);
    };
    expect(await sameEveryTime(both)).toEqual([2688895, { exitCode: 0, errorMessage: null }]);
  });

  test('as far as each line that is asked for, and each input and signal', async () => {
    const talk = async (sandbox: Sandbox, dawdle: Dawdle) => {
      const script = 'trap "echo bye; exit" TERM; read name; while :; do sleep 60 & wait; date "+$name %R"; done';
      const execution = await spawn(sandbox, script);
      await dawdle();
      await (await execution.stdin()).write('hello\n');
      const lines = await execution.stdout();
      const heard = [await lines.next(), await dawdle().then(() => lines.next())];
      await dawdle();
      await execution.kill('TERM');
      return [...heard, await lines.next()];
    };
    expect(await sameEveryTime(talk)).toEqual(['hello 00:01', 'hello 00:02', 'bye']);
  });

  test('until it listens, if the host watches for that', async () => {
    const listen = async (sandbox: Sandbox, dawdle: Dawdle) => {
      await spawn(sandbox, `sleep 2; ${TICKER} & exec nc -l 127.0.0.1 7000`);
      await dawdle();
      return new Promise((resolve) => sandbox.onPortOpen(resolve));
    };
    expect(await sameEveryTime(listen)).toBe(7000);
  });

  test('and a reader that has stopped holds up no other call', async () => {
    await using sandbox = await create();
    const execution = await sandbox.spawn('yes');
    expect(await (await execution.stdout()).next()).toBe('y');
    void execution.wait().catch(() => {});
    expect((await sandbox.exec('sleep 9; echo on')).stdout).toBe('on\n');
  });
});

describe('the seed chooses the schedule', () => {
  async function outcomes(script: string, seeds: number[]) {
    const seen = new Set<string>();
    for (const seed of seeds) {
      await using sandbox = await create({ deterministic: { seed } });
      seen.add((await sandbox.exec(script)).stdout);
    }
    return [...seen].sort();
  }

  test.each([
    ['echo a & echo b & echo c & wait', 'a\nb\nc\n', 6],
    ['(date > ready) & /bin/true; [ -s ready ] && echo ok', 'ok\n', 2],
    ['job() { if [ ! -e lock ]; then : > lock; echo won; fi; }; job & job & wait', 'won\n', 2],
    ['echo 0 > n; add() { read v < n; echo $((v + 1)) > n; }; add & add & wait; cat n', '2\n', 2],
    ['echo 0 > n; add() { flock 3; read v < n; echo $((v + 1)) > n; } 3> lock; add & add & wait; cat n', '2\n', 1],
  ])('%s', async (script, plain, count) => {
    expect(await outcomes(script, [0])).toEqual([plain]);
    expect(await outcomes(script, [...Array(200).keys()])).toHaveLength(count);
  });
});
