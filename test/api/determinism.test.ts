import { createHash } from 'node:crypto';
import { Runtime, Sandbox, type SandboxOptions } from 'hermitsh';
import { describe, expect, test } from 'vitest';

/** Each prints the time to the microsecond, which any difference in the work done before it would move. */
const SCRIPTS = [
  `echo $$ $PPID $RANDOM $RANDOM $SRANDOM $EPOCHREALTIME; head -c16 /dev/urandom | od -An -tx1; shuf -i1-99 -n5
   mktemp; mktemp -d; cat /proc/sys/kernel/random/uuid; gawk 'BEGIN { srand(); print rand() }'; seq 9 | sort -R`,
  `for job in a b c; do (for i in {1..1500}; do ((i % 100)) || echo $job$i $BASHPID $EPOCHREALTIME | tee -a log; done) & done
   for zone in Europe/Paris Asia/Tokyo; do stat -c %h /usr/share/zoneinfo; TZ=$zone date +%T.%N; done &
   file -b log & which bash & seq 20000 | gzip | copy | zcat | sed s/1/x/ | cksum & wait; times; date +%N`,
  `touch z y x; mkdir d; ls -fi . d; stat -c '%i %y' * /tmp; readlink /proc/self/fd/0 < <(:); find /usr/share -maxdepth 2 -printf '%i %n %b\\n' | cksum
   (sleep 5; echo late $EPOCHREALTIME >>log) &>/dev/null & seq 8 | xargs -P3 -n1 sh -c 'echo $0 $$'; time tar -cf all.tar log`,
  `sleep 10; tail -n1 log | copy; wait; ps -eo pid,etimes,time,comm; echo $SECONDS $RANDOM $EPOCHREALTIME`,
  ...Array(2).fill('nc -nvl 127.0.0.1 7000 & sleep 1; echo hello >/dev/tcp/127.0.0.1/7000; wait; ls -l /proc/self/fd'),
];

/** `between` may go on in another sandbox. */
async function transcript(first: Sandbox, between = async (sandbox: Sandbox) => sandbox) {
  const parts: string[] = [];
  let sandbox = first;
  for (const [index, script] of SCRIPTS.entries()) {
    // The third script leaves a job behind, which a fork would not have.
    if (index !== 3) sandbox = await between(sandbox);
    const { stdout, stderr } = await sandbox.exec(script);
    parts.push(stdout, stderr);
  }
  const digest = createHash('sha256').update(await sandbox.snapshot());
  await sandbox.dispose();
  return [...parts, digest.digest('hex')].join('\n');
}

describe('the same seed and calls give the same bytes', async () => {
  const options: SandboxOptions = {
    deterministic: { seed: 7 },
    commands: { copy: ({ stdin, stdout }) => stdin.pipeTo(stdout) },
  };
  const expected = (async () => {
    await using runtime = new Runtime({ slots: 1 });
    return [await transcript(await runtime.create(options)), await transcript(await runtime.create(options))];
  })();

  test('whether programs and their files have been loaded before or not', async () => {
    const [cold, warm] = await expected;
    expect(cold).toMatch(/c1500.*late/s);
    expect(warm).toBe(cold);
  });

  test('without workers, beside a busy sandbox', async () => {
    await using runtime = new Runtime({ workers: false });
    await (await runtime.create()).spawn('bash', ['-c', 'while :; do sleep 0.002; done']);
    expect(await transcript(await runtime.create(options))).toBe((await expected)[0]);
  });

  test('in a chain of forks, with snapshots taken on the way', async () => {
    await using runtime = new Runtime();
    const forked = (sandbox: Sandbox) => sandbox.snapshot().then(() => sandbox.fork());
    expect(await transcript(await runtime.create(options), forked)).toBe((await expected)[0]);
  });

  test('when the sandbox moves between slots', async () => {
    await using runtime = new Runtime({ slots: 2 });
    const sandbox = await runtime.create(options);
    // A fork opens in the same slot, so work in it drives the original out.
    const crowd = async () => {
      const neighbour = await sandbox.fork();
      await neighbour.spawn('cat');
      await new Promise((resolve) => setTimeout(resolve, 50));
      setTimeout(() => neighbour.dispose());
      return sandbox;
    };
    expect(await transcript(sandbox, crowd)).toBe((await expected)[0]);
    expect(runtime.status().slots).toHaveLength(2);
  });

  test('from one snapshot', async () => {
    await using original = await Sandbox.create({ files: { b: '', 'c/d': '', a: '' } });
    const snapshot = await original.snapshot();
    const run = async () => transcript(await Sandbox.create({ ...options, snapshot }));
    expect(await run()).toBe(await run());
  });
});

test('another seed gives other numbers', async () => {
  const draws = new Set<string>();
  for (const seed of [0, 1, -1, 2 ** 32]) {
    await using sandbox = await Sandbox.create({ deterministic: { seed } });
    const { stdout } = await sandbox.exec('echo $RANDOM$RANDOM $SRANDOM $(mktemp) $(head -c8 /dev/urandom | base64)');
    for (const draw of stdout.trim().split(' ')) draws.add(draw);
  }
  expect(draws.size).toBe(16);
});

test('waiting takes no time, and moves the clock', async () => {
  await using sandbox = await Sandbox.create({ deterministic: { epoch: '2001-02-03T04:05:06Z' } });
  const script = 'sleep 3600; date +%FT%T; timeout 1d sleep infinity; read -t 60 < <(sleep 99); date +%FT%T';
  expect((await sandbox.exec(script)).stdout).toBe('2001-02-03T05:05:06\n2001-02-04T05:06:06\n');
});
