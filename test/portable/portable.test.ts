import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ENGINES, type Engine, startEngine } from '../support/engines.ts';
import { onLinux, recordedCases } from '../support/oracle.ts';
import { AS_ON_LINUX, DETERMINISTIC, ENDLESS, ENDLESS_RECURSION, MANY_PROCESSES } from './scripts.ts';

const CHECKS = new URL('checks.ts', import.meta.url);
const WORKER_SETTINGS = {
  node: [true, false],
  chromium: [true, false],
  firefox: [true],
  webkit: [true],
  workerd: [false],
};

let reference: unknown;
beforeAll(async () => {
  const node = await startEngine('node', CHECKS);
  await node.call('useWorkers', false);
  reference = await node.call('runAndSnapshot', DETERMINISTIC, 7);
  expect(reference).toMatchObject({ exitCode: 0, stderr: expect.stringMatching(/^\nreal.*\nuser.*\nsys.*\n$/) });
  expect(await node.call('runAndSnapshot', DETERMINISTIC, 8)).not.toEqual(reference);
});

describe.each([...ENGINES, 'webkit'] as const)('%s', (name) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await startEngine(name, CHECKS);
  });
  afterAll(() => engine?.close());

  if (name !== 'node' && name !== 'workerd') {
    test('the page is not isolated', async () => {
      expect(await engine.call('surroundings')).toEqual({ isolated: false, sharedMemory: false });
    });
  }

  describe.each(WORKER_SETTINGS[name])('workers: %s', (workers) => {
    beforeAll(() => engine.call('useWorkers', workers));

    test.each(recordedCases('work', 'field', 'machine'))('$id', async ({ script, files, stdin, stdout, exitCode }) => {
      expect(await engine.call('run', { script, files, stdin })).toMatchObject({ stdout, exitCode });
    });

    test.each(AS_ON_LINUX)('as on Linux: %s', async (script) => {
      expect(await engine.call('run', { script })).toEqual(onLinux({ script }));
    });

    test('endless recursion ends one process with SIGSEGV', async () => {
      expect(await engine.call('run', ENDLESS_RECURSION)).toMatchObject({ stdout: '139\nwhole\n', exitCode: 0 });
    });

    test("exec's options", async () => {
      expect(await engine.call('execOptions')).toEqual({
        place: 'sandbox call /app\n',
        args: '[a b][$(x)]',
        stream: '€',
        bytes: [0, 255, 13],
        stripped: 'red',
        live: '\x1b[31mred\x1b[0m',
        missingCwd: 'NOT_FOUND',
      });
    });

    test.each(ENDLESS)('%s times out', async (script) => {
      expect(await engine.call('timeOut', script)).toEqual(['TIMEOUT', 'kept\n']);
    });

    test('an endless stream in or out times out', async () => {
      expect(await engine.call('timeOutWhileStreaming')).toEqual(['TIMEOUT', 'TIMEOUT']);
    });

    test('a signal aborts', async () => {
      expect(await engine.call('abort')).toBe('ABORTED');
    });

    test('fuel and output are limited', async () => {
      expect(await engine.call('exceed', { fuel: 1e6 }, 'while :; do :; done')).toBe('LIMIT');
      expect(await engine.call('exceed', { outputBytes: 1000 }, 'yes')).toBe('LIMIT');
    });

    test('500 processes of several programs live at once', async () => {
      const { script, options } = MANY_PROCESSES;
      expect(await engine.call('run', { script }, options)).toEqual({ stdout: '501\n', stderr: '', exitCode: 0 });
    });

    test('a spawned program converses, and is killed', async () => {
      const killed = { exitCode: 143, errorMessage: 'killed by SIGTERM' };
      expect(await engine.call('converse')).toEqual([['got one', 'got two'], killed, null]);
    });

    test('files, lazy files and fork', async () => {
      expect(await engine.call('useFiles')).toEqual({ both: 'loaded\nfrom the host\n', inCopy: 'ENOENT' });
    });

    test('the interactive shell runs a pipeline and takes Ctrl-C', async () => {
      // Several, since starting one races with the transfer of its port.
      for (let shells = 0; shells < 5; shells++)
        expect(await engine.call('useShell')).toEqual({ piped: true, exitCode: 130 });
    });

    test('a deterministic script gives the same output and snapshot as everywhere else', async () => {
      expect(await engine.call('runAndSnapshot', DETERMINISTIC, 7)).toEqual(reference);
    });
  });
});
