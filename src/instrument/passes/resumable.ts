import {
  binary,
  br,
  branchOn,
  brIf,
  brTable,
  type Code,
  call,
  end,
  flatten,
  get,
  getGlobal,
  type Instruction,
  i32,
  loop,
  newBlock,
  op,
  set,
  setGlobal,
  when,
  zero,
} from '../binary/code.ts';
import { addLocal, type Func } from '../binary/module.ts';
import { I32, Op, type ValueType } from '../binary/opcodes.ts';
import { checkSavedLocals, checkSetWork } from './effort.ts';
import { RARE_TYPES } from './frame-cells.ts';
import type { Jumps, SavedLocal } from './jumps.ts';
import { type Locals, liveAtLabels, members, only } from './liveness.ts';
import { type Lowered, lower, type Site } from './lower.ts';
import { findRegions, type Region } from './regions.ts';
import { SaveTree } from './save-tree.ts';
import type { Support } from './support.ts';
import type { Suspension } from './suspension.ts';

/**
 * Rewrites a function so that it can save its frame after any call that may suspend, and later go on from there.
 * While nothing is suspended, that costs one test at its entry and one after each such call.
 *
 * Each way back in also hampers the engine's use of registers, which an interpreter with hundreds of calls feels. So
 * `withTwin`, a copy of the function does the resuming, and hands back to it at the top of the next loop.
 */
export function makeResumable(
  index: number,
  suspension: Suspension,
  support: Support,
  jumps: Jumps | undefined,
  withTwin: boolean,
): void {
  const func = support.module.functions[index];
  const lowered = lower(func, suspension, jumps);
  if (isForeign(support, jumps)) checkSetWork(lowered.code, func.locals.length, lowered.sites.size);
  if (lowered.sites.size === 0) {
    func.code = closeBlocks(lowered);
    return;
  }
  const rewrite = new Rewrite(index, lowered, support, jumps);
  if (!withTwin) {
    func.code = rewrite.code({});
    return;
  }
  const twin = { ...func, name: `${func.name} resumed`, code: rewrite.code({ handsBack: true }) };
  func.code = rewrite.code({ twin: support.module.functions.push(twin) - 1 });
}

const isForeign = (support: Support, jumps: Jumps | undefined): boolean => !jumps || support.linkage === 'side';

/** For a function whose only sites were unreachable. */
function closeBlocks({ code, open }: Lowered): Instruction[] {
  const starts = code.flatMap(({ op, label }) =>
    op === Op.end && open.has(label as Instruction) ? [label as Instruction] : [],
  );
  return [...starts.reverse(), ...code, op(Op.unreachable)];
}

/** What a copy of a function does besides its work. With neither, it is the only copy. */
interface Role {
  /** The copy that resumes in its place, except at the top of a loop or after `setjmp`. */
  readonly twin?: number;
  readonly handsBack?: boolean;
}

class Rewrite {
  readonly #func: Func;
  readonly #body: Region;
  readonly #regions: Map<Instruction | undefined, Region>;
  readonly #numbers = new Map<Site, number>();
  /** What each site saves, the commonest locals first. */
  readonly #saved = new Map<Site, number[]>();
  /** The global through which each local is saved or, for a call's result, handed over. */
  readonly #cells = new Map<number, number>();
  readonly #cellCounts = new Map<ValueType, number>();
  readonly #liveAt: (site: Site) => Locals;
  #saves = new SaveTree();
  #role: Role = {};
  /** In a function that calls `setjmp`, the local that tells this activation from others. */
  readonly #serial: number | undefined;

  constructor(
    readonly index: number,
    readonly lowered: Lowered,
    readonly support: Support,
    readonly jumps: Jumps | undefined,
  ) {
    this.#func = support.module.functions[index];
    [this.#body, this.#regions] = findRegions(lowered);
    const sites = this.#body.allSites;
    if (sites.some((site) => site.jumpBuffer !== undefined)) this.#serial = addLocal(this.#func, I32);

    const live = liveAtLabels(lowered.code);
    const always = this.#serial === undefined ? 0n : only(this.#serial);
    this.#liveAt = (site) => (live.get(site.label) as Locals) | always;
    let savedInAll = 0;
    sites.forEach((site, at) => {
      const saved = members(this.#liveAt(site)).filter((local) => !site.results.includes(local));
      this.#numbers.set(site, at + 1);
      this.#saved.set(site, saved);
      savedInAll += saved.length;
      if (isForeign(support, jumps)) checkSavedLocals(savedInAll);
    });
    this.#assignCells();
  }

  code(role: Role): Instruction[] {
    const { support, jumps } = this;
    this.#role = role;
    this.#saves = new SaveTree();
    this.#body.plan(1, (site) => (this.#resumesAt(site) ? this.#liveAt(site) : 0n));
    const path = [this.#body];
    const body = [
      this.#body.blocks.toReversed(),
      this.#dispatch(this.#body),
      this.#serial === undefined ? [] : (jumps as Jumps).takeSerial(this.#serial),
      this.lowered.code.map((instruction, at) => this.#handBack(at) ?? this.#expand(instruction, path)),
      op(Op.unreachable),
    ];
    this.#saves.labelFor([]);
    const saving = this.#saves.around(body, (local) => setGlobal(this.#cells.get(local) as number, get(local)));
    const rareCounts = RARE_TYPES.map((type) => this.#cellCounts.get(type) ?? 0);
    const hasRare = rareCounts.some((count) => count > 0);
    const leave = [
      call(support.saveFrame, i32(support.frameKind(this.index, hasRare)), i32(this.#cellCounts.get(I32) ?? 0)),
      hasRare ? call(support.saveRareCells, rareCounts.map(i32)) : [],
      support.module.types[this.#func.type].results.map(zero),
    ];
    if (this.#serial === undefined) return flatten([saving, leave]);

    const serial = getGlobal(this.#cells.get(this.#serial) as number);
    const landings = new Map(
      [...this.#numbers].flatMap(([site, number]) =>
        site.jumpBuffer === undefined ? [] : [[number, this.#savedAt(site)] as const],
      ),
    );
    const reentrant = loop((top) => [saving, (jumps as Jumps).land(serial, landings, br(top)), leave, op(Op.return)]);
    return flatten([reentrant, op(Op.unreachable)]);
  }

  /** Locals that no site saves together can share a cell, which keeps the frame of a large function small. */
  #assignCells(): void {
    const { locals } = this.#func;
    /** The cells of each type that a site fills, as bits. */
    type Filled = Map<ValueType, bigint>;
    const savers = new Map<number, Filled[]>();
    for (const [site, saved] of this.#saved) {
      const filled: Filled = new Map();
      for (const local of saved) savers.get(local)?.push(filled) ?? savers.set(local, [filled]);
      const globals = this.support.results.forValues(site.results.map((local) => locals[local]));
      for (const [at, local] of site.results.entries()) this.#cells.set(local, globals[at]);
    }
    const sitesOf = (local: number): Filled[] => savers.get(local) as Filled[];
    const commonestFirst = (a: number, b: number): number => sitesOf(b).length - sitesOf(a).length || a - b;
    for (const saved of this.#saved.values()) saved.sort(commonestFirst);
    for (const local of [...savers.keys()].sort(commonestFirst)) {
      const type = locals[local];
      const taken = sitesOf(local).reduce((union, filled) => union | (filled.get(type) ?? 0n), 0n);
      const lowestFree = ~taken & (taken + 1n);
      for (const filled of sitesOf(local)) filled.set(type, (filled.get(type) ?? 0n) | lowestFree);
      const position = lowestFree.toString(2).length - 1;
      this.#cells.set(local, this.support.locals.at(type, position));
      this.#cellCounts.set(type, Math.max(position + 1, this.#cellCounts.get(type) ?? 0));
    }
  }

  #savedAt(site: Site): SavedLocal[] {
    return (this.#saved.get(site) as number[]).map((local) => ({
      local,
      type: this.#func.locals[local],
      cell: this.#cells.get(local) as number,
    }));
  }

  #resumesAt({ callee, jumpBuffer }: Site): boolean {
    return this.#role.twin === undefined || callee === this.support.preempt || jumpBuffer !== undefined;
  }

  #returnThrough(func: number): Code {
    return [call(func, this.support.module.types[this.#func.type].params.map(zero)), op(Op.return)];
  }

  /** Makes a twin always take a loop's path for lack of fuel, and there resume the function in place of yielding. */
  #handBack(at: number): Code | undefined {
    const { code, sites } = this.lowered;
    const next = code[at + 1];
    if (!this.#role.handsBack || !next) return undefined;
    if (code[at].op === Op.brIf && next.op === Op.dispatch) return op(Op.drop);
    const site = next.op === Op.end ? sites.get(next.label as Instruction) : undefined;
    if (site?.callee !== this.support.preempt) return undefined;
    return [
      this.#savedAt(site).map(({ local, cell }) => setGlobal(cell, get(local))),
      call(this.support.aim, i32(this.#numbers.get(site) as number)),
      this.#returnThrough(this.index),
    ];
  }

  #dispatch(region: Region): Code {
    const { support } = this;
    const { twin } = this.#role;
    const twinOrNot = (): number[] => [-1, ...region.allSites.map((site) => (this.#resumesAt(site) ? -1 : 0))];
    const never = newBlock();
    const targets = [
      ...region.sites.map((site) => (this.#resumesAt(site) ? site.label : never)),
      ...region.loops.flatMap((inner) => inner.allSites.map(() => inner.entry)),
      // A site that does not exist would otherwise never be reached, and no loop would burn fuel until it was.
      ...(support.linkage ? [never] : []),
    ];
    const mayTrap = twin !== undefined || support.linkage;
    return when(
      getGlobal(support.site),
      twin !== undefined && region === this.#body
        ? branchOn(getGlobal(support.site), [this.#returnThrough(twin)], twinOrNot())
        : [],
      mayTrap ? never : [],
      members(region.restores).map((local) => [getGlobal(this.#cells.get(local) as number), set(local)]),
      binary(call(support.arrive, i32(region.firstSite + region.sites.length - 1)), Op.sub, i32(region.firstSite)),
      brTable(targets),
      mayTrap ? [end(never), op(Op.unreachable)] : [],
    );
  }

  #expand(instruction: Instruction, path: Region[]): Code {
    const { op: opcode, label } = instruction;
    if (opcode === Op.dispatch) return this.#dispatch(path[path.length - 1]);
    if (opcode === Op.loop) {
      const region = this.#regions.get(instruction);
      if (!region) return instruction;
      path.push(region);
      return [end(region.entry), instruction, region.blocks.toReversed()];
    }
    if (opcode !== Op.end && opcode !== Op.saveJump) return instruction;
    if (this.#regions.has(label)) path.pop();

    const site = this.lowered.sites.get(label as Instruction);
    if (!site) return instruction;
    const number = this.#numbers.get(site) as number;
    if (opcode === Op.saveJump) {
      return (this.jumps as Jumps).fillBuffer(
        site.jumpBuffer as number,
        this.#serial as number,
        number,
        this.#savedAt(site),
      );
    }
    if (site.jumpBuffer !== undefined) return instruction;
    const save = this.#saves.labelFor(this.#saved.get(site) as number[]);
    return [instruction, i32(number), brIf(save, getGlobal(this.support.unwinding)), op(Op.drop)];
  }
}
