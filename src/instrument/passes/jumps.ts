import { UnsupportedModuleError } from '../binary/binary.ts';
import {
  binary,
  byteSize,
  type Code,
  call,
  get,
  getGlobal,
  i32,
  load,
  setGlobal,
  store,
  tee,
  when,
} from '../binary/code.ts';
import { I32, Op, type ValueType } from '../binary/opcodes.ts';
import { EXTENSION_MODULE, Register } from '../contract.ts';
import { readRegister, writeRegister } from './frame-stack.ts';
import { Shared } from './shared-globals.ts';
import { type Support, Unwind } from './support.ts';

/** HERMITSH_JUMP_BYTES in the libc. */
const BUFFER_BYTES = 256;
const Field = { serial: 0, site: 4, stackPointer: 8, locals: 12 } as const;

export interface SavedLocal {
  readonly local: number;
  readonly type: ValueType;
  readonly cell: number;
}

/** `setjmp` and `longjmp`. A jump unwinds as a suspension does, until it meets the frame that filled the buffer. */
export class Jumps {
  readonly setjmp: number | undefined;
  readonly longjmp: number | undefined;
  readonly #buffer: number;
  readonly #value: number;

  constructor(
    readonly support: Support,
    readonly stackPointer: number,
  ) {
    this.#buffer = support.module.namedGlobal(Shared.jumpBuffer, I32);
    this.#value = support.module.namedGlobal(Shared.jumpValue, I32);
    this.setjmp = support.module.defineImport(EXTENSION_MODULE, 'setjmp', i32(0));
    this.longjmp = support.module.defineImport(EXTENSION_MODULE, 'longjmp', [
      setGlobal(this.#buffer, get(0)),
      setGlobal(this.#value, get(1)),
      support.startUnwinding(Unwind.jump),
      i32(0),
    ]);
  }

  /** Gives the running activation a number of its own. */
  takeSerial(serial: number): Code {
    return writeRegister(Register.jumpSerial, [binary(readRegister(Register.jumpSerial), Op.add, i32(1)), tee(serial)]);
  }

  fillBuffer(buffer: number, serial: number, site: number, locals: readonly SavedLocal[]): Code {
    return [
      store(get(buffer), Field.serial, get(serial)),
      store(get(buffer), Field.site, i32(site)),
      store(get(buffer), Field.stackPointer, getGlobal(this.stackPointer)),
      withOffsets(locals, ({ local, type }, offset) => store(get(buffer), offset, get(local), type)),
    ];
  }

  /** If the jump is for this activation, readies the cells as for a resumption, and runs `reenter`. */
  land(serial: Code, sites: ReadonlyMap<number, readonly SavedLocal[]>, reenter: Code): Code {
    const { support } = this;
    const field = (offset: number, type?: ValueType): Code => load(getGlobal(this.#buffer), offset, type);
    const restore = [...sites].map(([site, locals]) =>
      when(
        binary(field(Field.site), Op.eq, i32(site)),
        withOffsets(locals, ({ cell, type }, offset) => setGlobal(cell, field(offset, type))),
      ),
    );
    const landing = [
      support.startUnwinding(0),
      setGlobal(this.stackPointer, field(Field.stackPointer)),
      setGlobal(support.results.at(I32, 0), getGlobal(this.#value)),
      restore,
      call(support.aim, field(Field.site)),
      reenter,
    ];
    return when(support.isUnwinding(Unwind.jump), when(binary(field(Field.serial), Op.eq, serial), landing));
  }
}

function withOffsets(locals: readonly SavedLocal[], move: (local: SavedLocal, offset: number) => Code): Code {
  let end: number = Field.locals;
  return locals.map((local) => {
    end += byteSize(local.type);
    if (end > BUFFER_BYTES) throw new UnsupportedModuleError('too many locals are live across a call of setjmp');
    return move(local, end - byteSize(local.type));
  });
}
