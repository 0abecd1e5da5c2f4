/** Every script that `expectSameAsLinux` is given is stopped too. These are the portable checks, and states that others lack. */
import { describe, expect, test } from 'vitest';
import { AS_ON_LINUX, DETERMINISTIC, ENDLESS, ENDLESS_RECURSION, MANY_PROCESSES } from '../portable/scripts.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { recordedCases } from '../support/oracle.ts';
import type { Run } from './legs.ts';
import { callIn, ENGINES, expectSameWhenStopped, plansFor, relay, runOf } from './stopping.ts';

/** Each run takes several engines' time. */
const COUNT = Math.ceil(fuzzSettings(1).numRuns / 100);

const named = (scripts: Record<string, string>) => Object.entries(scripts).map(([id, script]) => [id, { script }]);

describe('a deterministic run ends as if it was never stopped', { timeout: FUZZ_TIMEOUT }, () => {
  test.each<[string, Run]>([
    ...recordedCases('work', 'field', 'machine').map((recorded) => [recorded.id, runOf(recorded)]),
    ...AS_ON_LINUX.map((script) => [script, { script }]),
    ...ENDLESS.map((script) => [
      `${script}, until the fuel is gone`,
      { script: `echo kept > file; ${script}`, options: { limits: { fuel: 2e7 } } },
    ]),
    ['endless recursion', ENDLESS_RECURSION],
    ['500 processes', MANY_PROCESSES],
    [
      "exec's options",
      {
        script: 'echo $A $B $PWD | cat; cat | od -c; printf "[%s]"',
        files: { '/app/x': '' },
        stdin: '\0\xff\r',
        options: { env: { A: 'sandbox' } },
        call: { env: { B: 'call' }, cwd: '/app', args: ['a b', '$(x)'] },
      },
    ],
    [
      'lazy files',
      {
        script: 'cd /app; cat é | cat - lazy | tee both',
        files: { '/app/é': 'é' },
        lazyFiles: { '/app/lazy': 'loaded\n' },
      },
    ],
    ...named({
      'all that differs between runs': DETERMINISTIC,
      'a removed folder': 'mkdir -p a/b; cd a/b; rmdir ../b; seq 200000 | cksum; touch ../f; ls ..; cd ..; pwd',
      'blocked writes': `seq 30000 ${'| cat '.repeat(8)}| xz -1 | xz -d | sha256sum`,
      'a signal handler': `trap 'seq 3000 | cksum; sleep 1' USR1; (for i in 1 2 3; do sleep .3; kill -USR1 $$; done) & until wait; do :; done`,
      'an unlinked file and a lock':
        'exec 3<>f; flock 3; flock f date +%s & rm f; seq 9999 >&3; sleep 2; tac /dev/fd/3 | cksum; flock -u 3; wait',
    }),
  ])('%s', (_, run) => expectSameWhenStopped(run, COUNT));
});

// Input comes whenever the host is ready, so these are not deterministic.
describe('a conversation goes on', { timeout: FUZZ_TIMEOUT }, () => {
  test.each<[string, Run, object]>([
    [
      'with a spawned program, which is killed',
      {
        script: "exec sed -u 's/^/got /'",
        via: 'spawn',
        cues: [
          ['', 'one\n'],
          ['got one\n', 'two\n'],
          ['got two\n', 15],
        ],
      },
      { stdout: 'got one\ngot two\n', ending: 143 },
    ],
    [
      'with the interactive shell, which runs a pipeline and takes Ctrl-C',
      {
        script: 'the interactive shell',
        via: 'shell',
        cues: [
          ['$ ', 'echo $((6 * 7)) | tr 4 x; echo loop$?; while :; do :; done\r'],
          ['loop0', '\x03'],
          ['^C', 'echo status $?\r'],
          ['status 130', ''],
        ],
      },
      { stdout: expect.stringContaining('x2\r\nloop0\r\n'), cuesDone: 4 },
    ],
  ])('%s', async (_, run, expected) => {
    // How long a loop runs until it is interrupted is not known, but its start is among the first steps.
    const steps = Math.min(20, (await relay(run, ['node'], [])).steps);
    let stopCount = 0;
    for (const { route, stopsIn } of plansFor(run, 4 * COUNT)) {
      const stopped = await relay(run, route, stopsIn(steps));
      expect(stopped, stopped.story).toMatchObject(expected);
      stopCount += stopped.stopCount;
    }
    expect(stopCount).toBeGreaterThan(COUNT);
  });

  test.each(ENGINES.map((name, at) => [name, ENGINES.at(at - 1)]))(
    'with a session, a program and a shell that began in %s, in %s',
    async (first, second) => {
      expect(await callIn(second, 'finishWork', await callIn(first, 'beginWork'))).toEqual({
        session: 'kept /tmp\nopen\n143\n',
        sum: '42',
        lost: [],
      });
    },
  );
});
