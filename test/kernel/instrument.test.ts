import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FINISHED, HOST_MODULE, type ProgramExports } from '../../src/instrument/contract.ts';
import { instrument } from '../../src/instrument/instrument.ts';
import { SeededRandom } from '../../src/kernel/random.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { assemble } from '../wasi/build.ts';
import { randomModule } from '../wasi/random-module.ts';

const answerTo = (notes: number[], value: number) => Math.imul(value + notes.push(value), 0x9e3779b1);

function runAsItIs(bytes: Uint8Array) {
  const notes: number[] = [];
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes), {
    test: { note: (value: number) => answerTo(notes, value) },
  });
  (exports._start as () => void)();
  return notes;
}

/** Suspends the program in every so many calls, and each time that so much fuel is gone. */
function runSuspending(module: WebAssembly.Module, callsPerSuspension: number, fuel: number) {
  const notes: number[] = [];
  const frames: number[] = [];
  const pushed: number[] = [];
  let answer = 0;
  const exports = new WebAssembly.Instance(module, {
    [HOST_MODULE]: {
      push: (word: number) => pushed.push(word),
      commit() {
        while (pushed.length > 0) frames.push(pushed.pop() as number);
      },
      pop: () => frames.pop(),
      grow: () => -1,
    },
    test: {
      note(value: number) {
        answer = answerTo(notes, value);
        if (notes.length % callsPerSuspension !== 0) return answer;
        exports.hermitsh_suspend();
        return 0;
      },
    },
  }).exports as unknown as ProgramExports;
  for (let left = exports.hermitsh_start(fuel); left !== FINISHED; ) left = exports.hermitsh_resume(answer, fuel);
  expect(frames).toEqual([]);
  return notes;
}

test('a random program computes the same however often it is suspended', { timeout: FUZZ_TIMEOUT }, () => {
  const property = fc.property(fc.noBias(fc.noShrink(fc.nat())), (seed) => {
    const random = new SeededRandom(seed);
    const word = new Uint32Array(1);
    const below = (bound: number) => {
      random.fill(new Uint8Array(word.buffer));
      return word[0] % bound;
    };
    const bytes = assemble(randomModule(below));
    const expected = runAsItIs(bytes);
    const module = new WebAssembly.Module(instrument(bytes, { hasTwin: () => below(2) === 0 }));
    for (const [calls, fuel] of [
      [1, 1],
      [7, 30],
      [Infinity, 10_000],
    ])
      expect(runSuspending(module, calls, fuel).join()).toBe(expected.join());
  });
  fc.assert(property, fuzzSettings(60));
});

test("recursion goes deeper than the engine's stack", () => {
  const bytes = assemble(`(module
    (import "test" "note" (func $note (param i32) (result i32)))
    (memory (export "memory") 1)
    (func $sum (param i64) (result i64)
      (if (result i64) (i64.eqz (local.get 0))
        (then (i64.const 0))
        (else (i64.add (local.get 0) (call $sum (i64.sub (local.get 0) (i64.const 1)))))))
    (func (export "_start") (drop (call $note (i32.wrap_i64 (call $sum (i64.const 200000)))))))`);
  expect(() => runAsItIs(bytes)).toThrow(RangeError);
  expect(runSuspending(new WebAssembly.Module(instrument(bytes)), 1, 10_000)).toEqual([((200_000 * 200_001) / 2) | 0]);
});
