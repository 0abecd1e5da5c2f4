import {
  binary,
  br,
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
  op,
  set,
  setGlobal,
  when,
  zero,
} from './code.ts';
import { checkSavedLocals, checkSetWork } from './effort.ts';
import type { Jumps, SavedLocal } from './jumps.ts';
import { type Locals, liveAtLabels, members, only } from './liveness.ts';
import { type Lowered, lower, type Site } from './lower.ts';
import { addLocal, type Func } from './module.ts';
import { I32, Op, type ValueType } from './opcodes.ts';
import { findRegions, type Region } from './regions.ts';
import type { Runtime } from './runtime.ts';
import { SaveTree } from './save-tree.ts';
import { RARE_TYPES } from './slots.ts';
import type { Suspension } from './suspension.ts';

/**
 * Rewrites a function so that it can save its frame after any call that may suspend, and later go on from there.
 * While nothing is suspended, that costs one test at its entry and one after each such call.
 */
export function makeResumable(index: number, suspension: Suspension, runtime: Runtime, jumps?: Jumps): void {
  const func = runtime.module.functions[index];
  const lowered = lower(func, suspension, jumps);
  if (!jumps) checkSetWork(lowered.code, func.locals.length, lowered.sites.size);
  func.code = lowered.sites.size > 0 ? new Rewrite(index, lowered, runtime, jumps).code() : closeBlocks(lowered);
}

/** For a function whose only sites were unreachable. */
function closeBlocks({ code, open }: Lowered): Instruction[] {
  const starts = code.flatMap(({ op, label }) =>
    op === Op.end && open.has(label as Instruction) ? [label as Instruction] : [],
  );
  return [...starts.reverse(), ...code, op(Op.unreachable)];
}

class Rewrite {
  readonly #func: Func;
  readonly #body: Region;
  readonly #regions: Map<Instruction | undefined, Region>;
  readonly #numbers = new Map<Site, number>();
  /** What each site saves, the commonest locals first. */
  readonly #saved = new Map<Site, number[]>();
  /** The global through which each local is saved or, for a call's result, handed over. */
  readonly #slots = new Map<number, number>();
  readonly #slotCounts = new Map<ValueType, number>();
  readonly #saves = new SaveTree();
  /** In a function that calls `setjmp`, the local that tells this activation from others. */
  readonly #serial: number | undefined;

  constructor(
    readonly index: number,
    readonly lowered: Lowered,
    readonly runtime: Runtime,
    readonly jumps: Jumps | undefined,
  ) {
    this.#func = runtime.module.functions[index];
    [this.#body, this.#regions] = findRegions(lowered);
    const sites = this.#body.allSites;
    if (sites.some((site) => site.jumpBuffer !== undefined)) this.#serial = addLocal(this.#func, I32);

    const live = liveAtLabels(lowered.code);
    const always = this.#serial === undefined ? 0n : only(this.#serial);
    const liveAt = (site: Site): Locals => (live.get(site.label) as Locals) | always;
    this.#body.plan(1, liveAt);
    let savedInAll = 0;
    sites.forEach((site, at) => {
      const saved = members(liveAt(site)).filter((local) => !site.results.includes(local));
      this.#numbers.set(site, at + 1);
      this.#saved.set(site, saved);
      savedInAll += saved.length;
      if (!jumps) checkSavedLocals(savedInAll);
    });
    this.#assignSlots();
  }

  code(): Instruction[] {
    const { runtime, jumps } = this;
    const path = [this.#body];
    const body = [
      this.#body.blocks.toReversed(),
      this.#dispatch(this.#body),
      this.#serial === undefined ? [] : (jumps as Jumps).takeSerial(this.#serial),
      this.lowered.code.map((instruction) => this.#expand(instruction, path)),
      op(Op.unreachable),
    ];
    this.#saves.labelFor([]);
    const saving = this.#saves.around(body, (local) => setGlobal(this.#slots.get(local) as number, get(local)));
    const rareCounts = RARE_TYPES.map((type) => this.#slotCounts.get(type) ?? 0);
    const hasRare = rareCounts.some((count) => count > 0);
    const leave = [
      call(runtime.saveFrame, i32(runtime.frameKind(this.index, hasRare)), i32(this.#slotCounts.get(I32) ?? 0)),
      hasRare ? call(runtime.saveRareSlots, rareCounts.map(i32)) : [],
      runtime.module.types[this.#func.type].results.map(zero),
    ];
    if (this.#serial === undefined) return flatten([saving, leave]);

    const serial = getGlobal(this.#slots.get(this.#serial) as number);
    const landings = new Map(
      [...this.#numbers].flatMap(([site, number]) =>
        site.jumpBuffer === undefined ? [] : [[number, this.#savedAt(site)] as const],
      ),
    );
    const reentrant = loop((top) => [saving, (jumps as Jumps).land(serial, landings, br(top)), leave, op(Op.return)]);
    return flatten([reentrant, op(Op.unreachable)]);
  }

  #assignSlots(): void {
    const { locals } = this.#func;
    const uses = new Map<number, number>();
    for (const [site, saved] of this.#saved) {
      for (const local of saved) uses.set(local, (uses.get(local) ?? 0) + 1);
      const globals = this.runtime.results.forValues(site.results.map((local) => locals[local]));
      for (const [at, local] of site.results.entries()) this.#slots.set(local, globals[at]);
    }
    for (const saved of this.#saved.values()) {
      saved.sort((a, b) => (uses.get(b) as number) - (uses.get(a) as number) || a - b);
    }
    for (const local of uses.keys()) {
      const position = this.#slotCounts.get(locals[local]) ?? 0;
      this.#slots.set(local, this.runtime.locals.at(locals[local], position));
      this.#slotCounts.set(locals[local], position + 1);
    }
  }

  #savedAt(site: Site): SavedLocal[] {
    return (this.#saved.get(site) as number[]).map((local) => ({
      local,
      type: this.#func.locals[local],
      slot: this.#slots.get(local) as number,
    }));
  }

  #dispatch(region: Region): Code {
    const { runtime } = this;
    const targets = [
      ...region.sites.map((site) => site.label),
      ...region.loops.flatMap((inner) => inner.allSites.map(() => inner.entry)),
    ];
    return when(
      getGlobal(runtime.site),
      members(region.restores).map((local) => [getGlobal(this.#slots.get(local) as number), set(local)]),
      binary(call(runtime.arrive, i32(region.firstSite + region.sites.length - 1)), Op.sub, i32(region.firstSite)),
      brTable(targets),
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
    return [instruction, i32(number), brIf(save, getGlobal(this.runtime.unwinding)), op(Op.drop)];
  }
}
