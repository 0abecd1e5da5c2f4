import { br, end, get, type Instruction, i32, isCall, newBlock, op, opensBlock, set, toLabel } from '../binary/code.ts';
import type { Func, Module } from '../binary/module.ts';
import { I32, Op, type Shape, shapes, type ValueType, VOID } from '../binary/opcodes.ts';
import { checkGrowth } from './effort.ts';
import { placesWithinType } from './frame-cells.ts';
import type { Jumps } from './jumps.ts';
import { OperandStack } from './operand-stack.ts';
import type { Suspension } from './suspension.ts';

/** A place at which a function can be resumed: just after a call. */
export interface Site {
  readonly label: Instruction;
  /** The locals that receive the call's results. */
  readonly results: readonly number[];
  /** For `setjmp`, the local that points to its buffer. */
  readonly jumpBuffer?: number;
  /** The function that was called, unless that was through a pointer. */
  readonly callee?: number;
}

/**
 * A function in which a branch can reach every site: no block carries a value, no operand waits across a site, and a
 * site lies only inside loops and `open` blocks. Those have an `end` but no start yet; any earlier place will do.
 */
export interface Lowered {
  readonly code: Instruction[];
  readonly sites: Map<Instruction, Site>;
  readonly open: Set<Instruction>;
}

interface Scope {
  readonly height: number;
  /** The locals that stand in for the block's parameters and results. */
  readonly params: number[];
  readonly results: number[];
  readonly holdsSite: boolean;
  /** Where an `if` that became blocks goes when its condition is false. */
  otherwise?: Instruction;
  sawElse?: boolean;
}

const UNREACHABLE_NEXT: readonly number[] = [Op.unreachable, Op.br, Op.brTable, Op.return];

/** Only a port has `jumps`. */
export function lower(func: Func, suspension: Suspension, jumps: Jumps | undefined): Lowered {
  return new Lowering(func, suspension, jumps).run();
}

class Lowering {
  readonly #code: Instruction[] = [];
  readonly #sites = new Map<Instruction, Site>();
  readonly #open = new Set<Instruction>();
  readonly #scopes = new Map<Instruction | undefined, Scope>();
  readonly #stack: OperandStack;
  readonly #module: Module;
  #reachable = true;

  constructor(
    readonly func: Func,
    readonly suspension: Suspension,
    readonly jumps: Jumps | undefined,
  ) {
    this.#module = suspension.module;
    this.#stack = new OperandStack(func, this.#code);
  }

  run(): Lowered {
    const holders = this.#siteHolders();
    for (const [at, instruction] of this.func.code.entries()) {
      const { op: opcode, label } = instruction;
      if (opcode === Op.end || opcode === Op.else) {
        if (this.#scopes.has(label)) this.#closeArm(label as Instruction, opcode === Op.end);
      } else if (!this.#reachable) continue;
      else if (opensBlock(instruction)) this.#openBlock(instruction, holders.has(instruction));
      else if (label || instruction.labels) this.#branch(instruction);
      else if (isCall(instruction)) this.#call(instruction, this.func.code[at + 1]?.op === Op.return);
      else this.#plain(instruction);
      checkGrowth(this.func.code.length, this.#code.length);
      if (UNREACHABLE_NEXT.includes(opcode)) this.#reachable = false;
    }
    if (this.#reachable) this.#plain(op(Op.return));
    return { code: this.#code, sites: this.#sites, open: this.#open };
  }

  #siteHolders(): Set<Instruction> {
    const holders = new Set<Instruction>();
    const path: Instruction[] = [];
    for (const instruction of this.func.code) {
      if (opensBlock(instruction)) path.push(instruction);
      else if (instruction.op === Op.end) path.pop();
      else if (this.suspension.isSite(instruction)) {
        for (let at = path.length - 1; at >= 0 && !holders.has(path[at]); at--) holders.add(path[at]);
      }
    }
    return holders;
  }

  /** Numbered as cells are, so that a local which receives results always takes them from the same cell. */
  #localsFor(purpose: string, types: readonly ValueType[]): number[] {
    return placesWithinType(types).map((place, at) => this.#stack.local(`${purpose} ${place}`, types[at]));
  }

  #newOpenBlock(): Instruction {
    const label = newBlock();
    this.#open.add(label);
    return label;
  }

  #openBlock(label: Instruction, holdsSite: boolean): void {
    const stack = this.#stack;
    const signature = this.#module.blockSignature(label.value);
    const params = this.#localsFor(`parameter ${this.#scopes.size}`, signature.params);
    const results = this.#localsFor(`result ${this.#scopes.size}`, signature.results);
    if (label.op === Op.if) this.#passUnderCondition([params], false);
    else stack.popInto(params, true);
    const scope: Scope = { height: stack.types.length, params, results, holdsSite };
    this.#scopes.set(label, scope);
    label.value = VOID;
    if (!holdsSite || label.op === Op.loop) this.#code.push(label);
    else {
      if (label.op === Op.if) {
        scope.otherwise = this.#newOpenBlock();
        this.#code.push(op(Op.eqz), toLabel(Op.brIf, scope.otherwise));
        label.op = Op.block;
      }
      this.#open.add(label);
    }
    stack.pushFrom(params);
  }

  #closeArm(label: Instruction, last: boolean): void {
    const scope = this.#scopes.get(label) as Scope;
    const stack = this.#stack;
    const isIf = label.op === Op.if || scope.otherwise !== undefined;
    if (last && isIf && !scope.sawElse && (scope.otherwise || scope.results.length > 0)) this.#closeArm(label, false);
    if (this.#reachable) stack.popInto(scope.results);
    stack.reset(scope.height);
    if (last) {
      this.#code.push(end(label));
      this.#scopes.delete(label);
    } else {
      scope.sawElse = true;
      this.#code.push(...(scope.otherwise ? [br(label), end(scope.otherwise)] : [toLabel(Op.else, label)]));
    }
    stack.pushFrom(last ? scope.results : scope.params);
    this.#reachable = true;
  }

  #carriedTo(label: Instruction): number[] {
    const scope = this.#scopes.get(label) as Scope;
    return label.op === Op.loop ? scope.params : scope.results;
  }

  #branch(instruction: Instruction): void {
    const targets = [...new Set(instruction.labels ?? [instruction.label as Instruction])];
    const carried = targets.map((label) => this.#carriedTo(label));
    if (instruction.op === Op.br) this.#stack.popInto(carried[0]);
    else if (carried[0].length === 0) this.#stack.consume(1);
    else {
      const kept = this.#passUnderCondition(carried, true);
      this.#code.push(instruction);
      if (instruction.op === Op.brIf) this.#stack.pushFrom(kept);
      return;
    }
    this.#code.push(instruction);
  }

  /** Moves the values below a condition into each of `destinations`, and leaves the condition alone on the stack. */
  #passUnderCondition(destinations: number[][], keepOriginals: boolean): number[] {
    const stack = this.#stack;
    if (destinations[0].length === 0) {
      stack.consume(1, true);
      return [];
    }
    const condition = stack.local('condition', I32);
    const types = destinations[0].map((local) => this.func.locals[local]);
    const values = keepOriginals ? this.#localsFor('carried', types) : destinations[0];
    stack.popInto([...values, condition], true);
    for (const locals of destinations) {
      if (locals !== values) this.#code.push(...locals.flatMap((local, at) => [get(values[at]), set(local)]));
    }
    this.#code.push(get(condition));
    return values;
  }

  #call(instruction: Instruction, thenReturns: boolean): void {
    const stack = this.#stack;
    const direct = instruction.op === Op.call;
    const { params, results } = direct
      ? this.#module.signatureOf(instruction.value)
      : this.#module.types[instruction.value];
    // A tail call leaves no frame to save, so a chain of them takes no memory however long it is.
    const isTail = thenReturns && !this.jumps && `${results}` === `${this.#module.types[this.func.type].results}`;
    const isSite = !isTail && this.suspension.isSite(instruction);
    stack.consume(params.length + (direct ? 0 : 1), isSite);
    if (!isSite) {
      this.#code.push(instruction);
      stack.types.push(...results);
      return;
    }
    const label = this.#newOpenBlock();
    const jumpBuffer = direct && instruction.value === this.jumps?.setjmp ? stack.local('jump buffer', I32) : undefined;
    if (jumpBuffer === undefined) this.#code.push(instruction);
    else this.#code.push(set(jumpBuffer), toLabel(Op.saveJump, label), i32(0));
    const callee = direct ? instruction.value : undefined;
    const site = { label, jumpBuffer, callee, results: this.#localsFor('returned', results) };
    this.#sites.set(label, site);
    this.#code.push(...site.results.toReversed().map(set), end(label));
    stack.pushFrom(site.results);
  }

  #plain(instruction: Instruction): void {
    const [pops, pushes] = this.#effectOf(instruction);
    this.#stack.consume(pops);
    this.#code.push(instruction);
    if (pushes !== VOID) this.#stack.types.push(pushes);
  }

  #effectOf({ op: opcode, value }: Instruction): [pops: number, pushes: ValueType] {
    switch (opcode) {
      case Op.localGet:
        return [0, this.func.locals[value]];
      case Op.localTee:
        return [1, this.func.locals[value]];
      case Op.localSet:
      case Op.globalSet:
        return [1, VOID];
      case Op.globalGet:
        return [0, this.#module.globals[value].type];
      case Op.select:
        return [3, this.#stack.types.at(-2) as ValueType];
      case Op.return:
        return [this.#module.types[this.func.type].results.length, VOID];
      case Op.unreachable:
      case Op.dispatch:
        return [0, VOID];
      default: {
        const { pops, pushes } = shapes.get(opcode) as Shape;
        return [pops, pushes];
      }
    }
  }
}
