import * as fs from 'node:fs';
import sqlite from '@hermitsh/sqlite';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fuzzSettings } from '../support/fuzz.ts';
import { differences, isPassedThrough, nativeStates, stateOf } from './native-states.ts';
import { copyOf, FILES, folder, mounted, native, noRoom, watched } from './support.ts';

/** With one thread, no hard links and no folder of logs to walk, native git makes the same files in the same order. */
const SET_UP = `git init -q --template=; git config core.createObject rename; git config pack.threads 1; git config gc.auto 0
  git config maintenance.auto false; git config gc.writeCommitGraph false; git config repack.updateServerInfo false
  git config core.logAllRefUpdates false
  echo 'db*' > .gitignore; git add .; git commit -qm first; git branch other; git gc -q; sqlite3 db 'create table t(x)'`;
const CHECK = `git fsck --no-dangling 2>&1; git log --format=%s | tail -1; sqlite3 db 'pragma integrity_check' 2>&1`;

const file = fc.constantFrom('a', 'd/b', 'd/e/c', 'n');
const fileStep = fc
  .tuple(fc.nat(9), file, file)
  .map(([kind, a, b]) =>
    [
      `seq 9000 > ${a}`,
      `echo more >> ${a}`,
      `gzip -n ${a}`,
      `cp ${a} ${b} && rm ${a}`,
      `mv ${a} ${b}`,
      `sed -i s/o/0/ ${a}`,
      `mv d e && mkdir d && mv e/e d`,
      `chmod 700 ${a}`,
      `truncate -s 2 ${a}`,
      `ln -s ${a} link`,
    ].at(kind),
  );
const WORK = [
  'echo edit >> a; git add -A; git commit -qm next',
  'git commit -q --allow-empty -m empty; git gc -q',
  'git checkout -qf other',
  `sqlite3 db 'insert into t select zeroblob(3000) from generate_series(1, 3); delete from t where rowid = 1'`,
];
const round = (work) =>
  fc.record({ host: fc.array(fileStep, { maxLength: 2 }), steps: fc.array(fileStep, { maxLength: 3 }), work });

test.each(WORK)(
  'wherever the host refuses or dies, its tree is one that Linux passes through: %s',
  async (last) => {
    const start = folder(FILES);
    native(start, SET_UP);
    const rounds = fc.tuple(round(fc.constantFrom('', WORK[3])), round(fc.constant(last)));
    const check = async (all) => {
      const root = copyOf(start);
      const host = watched(fs.promises, root);
      await using sandbox = await mounted(host.mount, true, { programs: { sqlite } });
      for (const { host: edits, steps, work } of all) {
        native(root, edits.join('\n'));
        const script = [...steps, work].join('\n');
        const before = copyOf(root);
        const states = await nativeStates(copyOf(root), script);
        const checked = [];
        const expectSound = (tree, when) => {
          const state = stateOf(tree);
          if (checked.some((other) => differences(state, other).length === 0)) return;
          checked.push(state);
          const nearest = states.map((other) => differences(state, other)).sort((a, b) => a.length - b.length)[0];
          expect(isPassedThrough(state, states), `${when}, it differs at ${nearest}`).toBe(true);
          expect(native(copyOf(tree), CHECK), when).toBe('first\nok\n');
        };

        // A host that dies leaves the tree as it is just before one of its calls.
        let count = 0;
        const faults = [];
        host.beforeChange = (call, path) => {
          count++;
          try {
            expectSound(root, `dying before ${call} ${path}`);
          } catch (fault) {
            faults.push(fault);
          }
        };
        await sandbox.exec(script);
        if (faults.length > 0) throw faults[0];
        expect(differences(stateOf(root), states.at(-1))).toEqual([]);

        for (let refused = 0; refused < count; refused++) {
          const other = watched(fs.promises, copyOf(before));
          let [seen, when] = [0, ''];
          other.beforeChange = (call, path) => {
            if (seen++ !== refused) return;
            when = `refusing ${call} ${path}`;
            throw noRoom();
          };
          await using victim = await mounted(other.mount, true, { programs: { sqlite } });
          const outcome = await victim.exec(script).catch((error) => error);
          expect(outcome.code, when).toBe(when ? 'WRITE_FAILED' : undefined);
          expectSound(other.mount.root, when);
        }
      }
    };
    await fc.assert(fc.asyncProperty(rounds, check), {
      ...fuzzSettings(1),
      seed: fuzzSettings(1).seed + WORK.indexOf(last),
      endOnFailure: true,
    });
  },
  process.env.FUZZ_RUNS ? 0 : 600_000,
);
