import { readdirSync } from 'node:fs';
import sqlite from '@hermitsh/sqlite';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Guest } from '../../src/abi/guest.ts';
import { atOnce } from '../../src/base/slices.ts';
import { EventFile } from '../../src/kernel/events/event-file.ts';
import { OpenFile } from '../../src/kernel/files/open-file.ts';
import { Conduit } from '../../src/kernel/files/pipe.ts';
import { saveGraph } from '../../src/kernel/state/graph.ts';
import { applyPatches, makePatch } from '../../src/protocol/patches.ts';
import { HostedJob } from '../../src/worker/hosted-job.ts';
import { kinds } from '../../src/worker/live/saving.ts';
import { RemoteTask } from '../../src/worker/remote/remote-task.ts';
import { SpreadTask } from '../../src/worker/remote/spread-task.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { onLinux } from '../support/oracle.ts';
import { failureOf, inBothModes } from '../support/runtimes.ts';
import { forge } from './forge.ts';
import { untilAsleep } from './support.ts';

test('every class of file, job and task can be saved', async () => {
  const files = ['kernel', 'abi', 'worker'].flatMap((room) =>
    readdirSync(`src/${room}`, { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.ts') && file !== 'main.ts')
      .map((file) => `../../src/${room}/${file}`),
  );
  const exported = (await Promise.all(files.map((file) => import(file)))).flatMap(Object.values);
  const isTask = (prototype) => prototype?.run && prototype.dispose;
  const classes = exported.filter(
    ({ prototype } = {}) =>
      isTask(prototype) || [OpenFile, Conduit, HostedJob].some((base) => prototype instanceof base),
  );
  const saved = [...kinds().byName.values()].map(({ type }) => type);
  expect(classes.length).toBeGreaterThan(25);
  // The first three are abstract, and a spread process is called home before a save.
  const exempt = [Guest, EventFile, RemoteTask, SpreadTask];
  expect(classes.filter((type) => ![...saved, ...exempt].includes(type)).map(({ name }) => name)).toEqual([]);
  for (const unknown of [new Map(), () => {}])
    expect(() => saveGraph({ unknown }, kinds(), undefined as never)).toThrow('cannot be saved');
});

test(
  'patches give the last blobs, however those grew, shrank, came and went',
  () => {
    const blob = fc.array(fc.tuple(fc.nat(100), fc.constantFrom(0, 0, 1, 2)), { maxLength: 6 });
    const blobs = fc.dictionary(fc.constantFrom('a', 'b'), blob).map((all) => {
      const bytesOf = (runs) => Uint8Array.from(runs.flatMap(([count, byte]) => Array(count).fill(byte)));
      return new Map(Object.entries(all).map(([name, runs]) => [name, bytesOf(runs)]));
    });
    fc.assert(
      fc.property(fc.array(blobs, { minLength: 1, maxLength: 5 }), (moments) => {
        const patches = moments.map((moment, at) => atOnce(makePatch({} as never, moment, moments[at - 1])));
        expect(atOnce(applyPatches(Buffer.concat(patches), Infinity))).toEqual(moments.at(-1));
      }),
      fuzzSettings(500),
    );
  },
  FUZZ_TIMEOUT,
);

const SET_UP = `mkdir -p "/tmp/it's here"; cd "/tmp/it's here"; shopt -s extglob
text=$'two\\nlines \\xff'; declare -a list=(1 $'a\\nb'); declare -A map=([k y]=v); declare -ri count=3; export shared=yes
f() { case $1 in +(x)) echo "f $text";; esac; }; export -f f; alias declare=false g='f xx'; trap 'echo traced' DEBUG`;
const LOOK = `pwd; builtin declare -p text list map count shared; bash -c 'f x'; alias g`;

inBothModes((create) => {
  const laterReleases = {
    'another build of bash': ({ objects }) => {
      for (const [, fields] of objects) if (fields.program === 'bash/bash.wasm') fields.build = 'another';
    },
    'another kernel': ({ outline }) => Object.assign(outline, { version: 0 }),
  };

  for (const [name, change] of Object.entries(laterReleases))
    test.each([false, true])(`with ${name}, a session says so and has its state; busy: %s`, async (isBusy) => {
      const sandbox = await create({ files: { kept: 'file' } });
      const session = await sandbox.session('a', { user: 'root' });
      await session.exec(SET_UP);
      if (isBusy) void session.exec('h() { sleep 99 > /dev/null; text=changed; }; h').catch(() => {});
      if (isBusy) await untilAsleep(sandbox, 'sleep');
      const later = await create({ snapshot: forge(await sandbox.snapshot({ live: true }), change) });
      expect(later.lostProcesses[0]).toEqual(['bash', '-c', '']);
      const again = await later.session('a');
      expect(await failureOf(again.exec('rm /home/user/kept'))).toMatchObject({
        code: 'NO_SHELL',
        message: expect.stringMatching(/did not run.*another build.*has its variables.*still in \/tmp\/it's here/),
      });
      const { stdout } = await again.exec(LOOK, { encoding: 'bytes' });
      expect(Buffer.from(stdout).toString('latin1')).toBe(
        onLinux({ script: `${SET_UP.replace(/; trap.*/, '')}\n${LOOK}` }).stdout,
      );
      expect((await again.exec('whoami; cat /home/user/kept')).stdout).toBe('root\nfile');
    });

  test('without its package, a program is lost and its shell goes on', async () => {
    const sandbox = await create({ programs: { sqlite } });
    await (await sandbox.session('a')).exec('coproc { exec sqlite3 db; }; pid=$COPROC_PID');
    await untilAsleep(sandbox, 'sqlite3');
    const later = await create({ snapshot: await sandbox.snapshot({ live: true }) });
    expect(later.lostProcesses).toEqual([['sqlite3', 'db']]);
    expect((await (await later.session('a')).exec('wait $pid; echo $?')).stdout).toBe('137\n');
  });
});
