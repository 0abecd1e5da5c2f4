import { Sandbox } from 'hermitsh';
import { expect, test } from 'vitest';
import { expectSameAsLinux, failing } from '../support/oracle.ts';

test('a command that shares its program is itself under any name', () =>
  expectSameAsLinux(
    failing(
      /unknown predicate|missing operand|Try '/,
      `cp /usr/bin/find xargs; ./xargs . -name xargs; ./xargs --command=xargs; find --command=xargs echo
      echo a >a; echo b >b; ln -s /usr/bin/diff cmp; ./cmp a b; ./cmp a; (exec -a diff cmp -l a b)
      hd a; cp /usr/bin/hexdump rev; ./rev a; (exec -a locale getconf CHAR_BIT); cp /usr/bin/iconv i; ./i -t UTF-16LE a
      cp /usr/bin/ps free; ./free -o comm= -p $$`,
    ),
  ));

/** Each waits for input, and then needs both its constants and its variables. */
const FILTERS = [
  String.raw`rg -j2 -io '\p{Greek}+'`,
  String.raw`grep -Po '\p{Greek}+'`,
  String.raw`jq -Rr 'scan("\\p{Greek}+")'`,
  `xargs printf '%.0s%s\\n'`,
];

test.each(FILTERS)('%s goes on in a live copy', async (script) => {
  await using sandbox = await Sandbox.create();
  const running = await sandbox.spawn('bash', ['-c', script]);
  const isWaiting = async () =>
    (await sandbox.processes()).some(({ argv, state }) => script.startsWith(argv[0]) && state === 'sleeping');
  await expect.poll(isWaiting, { timeout: 60_000 }).toBe(true);
  await using fork = await sandbox.fork({ live: true });
  await using resumed = await Sandbox.create({ snapshot: await sandbox.snapshot({ live: true }) });
  for (const copy of [fork, resumed]) {
    const attached = await copy.attach(await running.id());
    const stdin = await attached.stdin();
    await stdin.write('one δύο\n');
    await stdin.close();
    expect(await (await attached.stdout()).next()).toBe('δύο');
  }
});

test.each([`dash -c 'while :; do :; done'`, `bc <<<'while (1) {}'`, `jq -n 'last(repeat(1))'`, 'yes | rg -j2 a'])(
  'a timeout stops %s',
  async (script) => {
    await using sandbox = await Sandbox.create();
    await expect(sandbox.exec(script, { timeoutMs: 500 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  },
);
