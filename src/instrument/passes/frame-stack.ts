import {
  binary,
  type Code,
  call,
  get,
  getGlobal,
  i32,
  load,
  op,
  set,
  setGlobal,
  store,
  tee,
  when,
  withRaw,
} from '../binary/code.ts';
import { type Module, signature } from '../binary/module.ts';
import { I32, Op } from '../binary/opcodes.ts';
import { HOST_MODULE, Register, SCRATCH_START } from '../contract.ts';
import { Shared } from './shared-globals.ts';

/** The code that keeps suspended frames. HostImports in contract.ts describes them. */
export interface FrameStack {
  push(word: Code): Code;
  readonly commit: number;
  readonly pop: Code;
  /** Runs each time that the host enters the module, and when it leaves. */
  readonly onEnter: Code;
  readonly onLeave: Code;
}

export const readRegister = (address: number): Code => load(i32(0), address);
export const writeRegister = (address: number, value: Code): Code => store(i32(0), address, value);

/** Moves a register to `value` if that lies beyond it, as `comparison` sees it. */
export const pushMark = (address: number, comparison: number, value: Code): Code =>
  when(binary(value, comparison, readRegister(address)), writeRegister(address, value));

export function hostFrameStack(module: Module): FrameStack {
  const push = module.addImport(HOST_MODULE, 'push', signature([I32]));
  return {
    push: (word) => call(push, word),
    commit: module.addImport(HOST_MODULE, 'commit', signature([])),
    pop: call(module.addImport(HOST_MODULE, 'pop', signature([], I32))),
    onEnter: [],
    onLeave: [],
  };
}

/** Frames unwind innermost first into scratch space, and then move, as one block, on top of those saved earlier. */
export function memoryFrameStack(module: Module, stackPointer: number): FrameStack {
  const scratch = module.namedGlobal(Shared.scratch, I32);
  const top = module.namedGlobal(Shared.topFrame, I32);
  const advance = (global: number): Code => setGlobal(global, binary(getGlobal(global), Op.add, i32(4)));
  const [size, newTop] = [0, 1];
  const commit = [
    binary(getGlobal(scratch), Op.sub, i32(SCRATCH_START)),
    set(size),
    setGlobal(top, [binary(getGlobal(top), Op.sub, get(size)), tee(newTop)]),
    when(binary(get(newTop), Op.ltS, getGlobal(scratch)), op(Op.unreachable)),
    [get(newTop), i32(SCRATCH_START), get(size), withRaw(Op.memoryCopy, 0, 0)],
    pushMark(Register.lowestFrame, Op.ltS, get(newTop)),
    pushMark(Register.highestScratch, Op.gtS, getGlobal(scratch)),
    setGlobal(scratch, i32(SCRATCH_START)),
  ];
  return {
    push: (word) => [store(getGlobal(scratch), 0, word), advance(scratch)],
    commit: module.addFunction('commit', signature([]), commit, [I32, I32]),
    pop: [load(getGlobal(top), 0), advance(top)],
    onEnter: [
      setGlobal(scratch, i32(SCRATCH_START)),
      setGlobal(top, readRegister(Register.framePointer)),
      setGlobal(stackPointer, readRegister(Register.stackPointer)),
    ],
    onLeave: [
      writeRegister(Register.framePointer, getGlobal(top)),
      writeRegister(Register.stackPointer, getGlobal(stackPointer)),
    ],
  };
}
