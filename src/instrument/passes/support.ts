import {
  binary,
  br,
  branchOn,
  type Code,
  call,
  flatten,
  get,
  getGlobal,
  i32,
  loop,
  op,
  set,
  setGlobal,
  tee,
  trapIf,
  when,
  zero,
} from '../binary/code.ts';
import { ExportKind, type Module, type Signature, signature } from '../binary/module.ts';
import { FUNCREF, I32, Op } from '../binary/opcodes.ts';
import { FINISHED, MainExport, type ProgramExports } from '../contract.ts';
import { FrameCells, RARE_TYPES } from './frame-cells.ts';
import type { FrameStack } from './frame-stack.ts';
import { resultName, SHARED_GLOBALS, Shared } from './shared-globals.ts';

/** Why calls are returning early. Zero means that they are not. */
export const Unwind = { suspend: 1, jump: 2, abandon: 3 } as const;

const BOTTOM_FRAME = -1;
/** Before each frame of a side module lies this, less the module's number. */
const FIRST_SIDE_FRAME = -2;
const RESUMERS_IN_A_SIDE_MODULE = 1;
/** The local that holds a frame's first word. */
const KIND = 0;
/** No sound program resumes this many frames on one ration of fuel. */
const MAX_AIMS = 2 ** 24;
/** No sound program gets this far past the end of its fuel. */
const MAX_OVERDRAFT = 2 ** 27;

/** A module's part in a process that has side modules. */
export type Linkage = 'main' | 'side';

/**
 * The globals and functions that instrumented code shares.
 *
 * A suspended stack is never rebuilt. The driver calls its innermost function alone, which jumps to the site where it
 * left off. When that returns, the driver hands the result to the next. So suspending costs only the frames in use.
 */
export class Support {
  readonly fuel: number;
  readonly unwinding: number;
  /** The site that the function being called must jump to, or zero. */
  readonly site: number;
  readonly locals: FrameCells;
  readonly results: FrameCells;

  /** Suspends the caller with no help from the host. */
  readonly yield: number;
  /** Called by a loop whose fuel is gone. */
  readonly preempt: number;
  /** `(site)`: prepares to resume there. It hides the fuel, so that each loop on the way takes its slow path. */
  readonly aim: number;
  /** `(lastOwnSite) => site`: ends the resuming, unless the site lies in an inner loop. */
  readonly arrive: number;
  /** `(site, frameKind, i32Count)` */
  readonly saveFrame: number;
  /** `(...counts)`, one for each of RARE_TYPES. */
  readonly saveRareCells: number;

  readonly #resumable: number[] = [];
  readonly #typeCount: number;

  constructor(
    readonly module: Module,
    readonly frames: FrameStack,
    preempt: (yieldNow: Code) => Code,
    /** With one, the memory is open to code that we do not trust. So frames, and what loops walk, may be forged. */
    readonly linkage?: Linkage,
  ) {
    this.fuel = module.namedGlobal(Shared.fuel, I32);
    this.unwinding = module.namedGlobal(Shared.unwinding, I32);
    this.site = module.addGlobal(I32);
    const hiddenFuel = module.addGlobal(I32);
    this.locals = new FrameCells(module);
    this.results = new FrameCells(module, resultName);
    this.yield = module.addFunction('yield', signature([]), this.startUnwinding(Unwind.suspend));
    this.preempt = module.addFunction('preempt', signature([]), preempt(call(this.yield)));
    this.aim = module.addFunction('aim', signature([I32]), [
      linkage ? [trapIf(binary(get(0), Op.leS, i32(0))), this.#countAim()] : [],
      setGlobal(this.site, get(0)),
      setGlobal(hiddenFuel, getGlobal(this.fuel)),
      setGlobal(this.fuel, i32(0)),
    ]);
    this.arrive = module.addFunction('arrive', signature([I32], I32), [
      getGlobal(this.site),
      when(
        binary(getGlobal(this.site), Op.leS, get(0)),
        setGlobal(this.site, i32(0)),
        setGlobal(this.fuel, getGlobal(hiddenFuel)),
      ),
    ]);
    this.saveFrame = module.addFunction('saveFrame', signature([I32, I32, I32]), []);
    this.saveRareCells = module.addFunction('saveRareCells', signature(RARE_TYPES.map(() => I32)), []);
    this.#typeCount = module.types.length;
  }

  /** Burns fuel where the code cannot suspend. */
  pay(amount: Code): Code {
    const overdrawn = binary(getGlobal(this.fuel), Op.ltS, i32(-MAX_OVERDRAFT));
    return [setGlobal(this.fuel, binary(getGlobal(this.fuel), Op.sub, amount)), this.linkage ? trapIf(overdrawn) : []];
  }

  /** A forged jump could make a circle that passes through no loop. To burn fuel would let a wait for a load show in the clock. */
  #countAim(): Code {
    const aims = this.module.namedGlobal(Shared.aims, I32);
    return [
      setGlobal(aims, binary(getGlobal(aims), Op.add, i32(1))),
      trapIf(binary(getGlobal(aims), Op.gtS, i32(MAX_AIMS))),
    ];
  }

  startUnwinding(reason: number): Code {
    return setGlobal(this.unwinding, i32(reason));
  }

  isUnwinding(reason: number): Code {
    return binary(getGlobal(this.unwinding), Op.eq, i32(reason));
  }

  /** The word that tells the driver which function to resume, how to call it and what else its frame holds. */
  frameKind(func: number, hasRareCells: boolean): number {
    const position = this.#resumable.push(func) - 1;
    return 2 * (position * this.#typeCount + this.module.functions[func].type) + Number(hasRareCells);
  }

  /** Writes what depends on every function having been instrumented, and exports it. */
  finish(entry: number | undefined): void {
    const { module, frames } = this;
    const number = (): Code => getGlobal(module.namedGlobal('number', I32));
    const mark = this.linkage === 'side' ? frames.push(binary(i32(FIRST_SIDE_FRAME), Op.sub, number())) : [];
    const saving = (...body: Code[]): Code => when(this.isUnwinding(Unwind.suspend), body);
    module.functions[this.saveFrame].code = flatten(
      saving(mark, frames.push(get(1)), frames.push(get(0)), call(this.locals.addSaver(I32, frames), get(2))),
    );
    module.functions[this.saveRareCells].code = flatten(
      saving(RARE_TYPES.map((type, at) => call(this.locals.addSaver(type, frames), get(at)))),
    );

    if (entry === undefined) {
      const resumer = module.addFunction('resume', signature([]), [frames.pop, set(KIND), this.#resumeFrame()], [I32]);
      module.elements.push({ table: RESUMERS_IN_A_SIDE_MODULE, offset: flatten(number()), functions: [resumer] });
      return;
    }
    const drive = this.#addDriver(this.linkage ? this.#offerToSideModules() : []);
    const enter = (fuel: Code): Code => [
      frames.onEnter,
      this.startUnwinding(0),
      setGlobal(this.fuel, fuel),
      this.linkage ? setGlobal(module.namedGlobal(Shared.aims, I32), i32(0)) : [],
    ];
    this.#export('hermitsh_start', signature([I32], I32), [
      enter(get(0)),
      frames.push(i32(BOTTOM_FRAME)),
      call(frames.commit),
      call(entry),
      call(drive),
    ]);
    this.#export('hermitsh_resume', signature([I32, I32], I32), [
      enter(get(1)),
      setGlobal(this.results.at(I32, 0), get(0)),
      call(drive),
    ]);
    this.#export('hermitsh_suspend', signature([]), this.startUnwinding(Unwind.suspend));
    this.#export('hermitsh_abandon', signature([]), this.startUnwinding(Unwind.abandon));
    this.#export('hermitsh_scrub', signature([]), [this.locals.clear(), this.results.clear()]);
  }

  #export(name: keyof ProgramExports, type: Signature, code: Code): void {
    this.module.exports.set(name, { kind: ExportKind.function, index: this.module.addFunction(name, type, code) });
  }

  /** Returns the code that resumes a side module's frame. */
  #offerToSideModules(): Code {
    const { module } = this;
    const table = module.tables.push({ type: FUNCREF, size: 0, grows: true }) - 1;
    module.exports.set(MainExport.resumers, { kind: ExportKind.table, index: table });
    module.exports.set(MainExport.preempt, { kind: ExportKind.function, index: this.preempt });
    for (const [name, type] of SHARED_GLOBALS)
      if (!module.exports.has(name))
        module.exports.set(name, { kind: ExportKind.global, index: module.namedGlobal(name, type) });
    return [binary(i32(FIRST_SIDE_FRAME), Op.sub, get(KIND)), op(Op.callIndirect, module.typeOf([], []), table)];
  }

  /** Calls the function whose frame is on top, once its first word has been taken. */
  #resumeFrame(): Code {
    const { module, frames } = this;
    const table = module.tables.push({ type: FUNCREF, size: this.#resumable.length }) - 1;
    module.elements.push({ table, offset: [i32(0)], functions: this.#resumable });

    const identity = binary(get(KIND), Op.divU, i32(2));
    const types = [...new Set(this.#resumable.map((func) => module.functions[func].type))];
    const callByType = types.map((type) => [
      module.types[type].params.map(zero),
      binary(identity, Op.divU, i32(this.#typeCount)),
      op(Op.callIndirect, type, table),
      this.results
        .forValues(module.types[type].results)
        .toReversed()
        .map((global) => setGlobal(global)),
    ]);
    return [
      call(this.aim, frames.pop),
      call(this.locals.addRestorer(I32, frames)),
      when(
        binary(get(KIND), Op.and, i32(1)),
        RARE_TYPES.map((type) => call(this.locals.addRestorer(type, frames))),
      ),
      branchOn(
        binary(identity, Op.remU, i32(this.#typeCount)),
        callByType,
        module.types.map((_, type) => types.indexOf(type)),
      ),
    ];
  }

  #addDriver(resumeSideFrame: Code): number {
    const { module, frames } = this;
    const fuelLeft = [getGlobal(this.fuel), i32(0), binary(getGlobal(this.fuel), Op.gtS, i32(0)), op(Op.select)];
    const body = loop((nextFrame) => [
      when(this.isUnwinding(Unwind.suspend), call(frames.commit), frames.onLeave, fuelLeft, op(Op.return)),
      when(this.isUnwinding(Unwind.abandon), fuelLeft, op(Op.return)),
      when(
        binary([frames.pop, tee(KIND)], Op.eq, i32(BOTTOM_FRAME)),
        when(this.isUnwinding(Unwind.jump), op(Op.unreachable)),
        [i32(FINISHED), op(Op.return)],
      ),
      this.linkage ? when(binary(get(KIND), Op.ltS, i32(BOTTOM_FRAME)), resumeSideFrame, br(nextFrame)) : [],
      this.#resumeFrame(),
      br(nextFrame),
    ]);
    return module.addFunction('drive', signature([], I32), [body, op(Op.unreachable)], [I32]);
  }
}
