import { type Instruction, newBlock } from '../binary/code.ts';
import { Op } from '../binary/opcodes.ts';
import { type Locals, only } from './liveness.ts';
import type { Lowered, Site } from './lower.ts';

/** A function's body or a loop. A branch cannot enter a loop, so resuming takes one branch for each region. */
export class Region {
  readonly sites: Site[] = [];
  readonly loops: Region[] = [];
  /** The blocks to start at the region's top, in the order in which they end. */
  readonly blocks: Instruction[] = [];
  /** Ends just before the loop starts. */
  readonly entry = newBlock();
  assigned: Locals = 0n;
  /** The locals that this region's dispatch restores. */
  restores: Locals = 0n;
  firstSite = 0;

  /** Its own sites, then those of its loops: the order in which they are numbered. */
  get allSites(): Site[] {
    return [...this.sites, ...this.loops.flatMap((loop) => loop.allSites)];
  }

  /**
   * Numbers the sites and decides where locals are restored. One that a loop never assigns is restored before the
   * loop, so that the engine still sees it as invariant. Returns the locals left to outer regions.
   */
  plan(firstSite: number, liveAt: (site: Site) => Locals): Locals {
    this.firstSite = firstSite;
    let needed = this.sites.reduce((union, site) => union | liveAt(site), 0n);
    let next = firstSite + this.sites.length;
    for (const loop of this.loops) {
      needed |= loop.plan(next, liveAt);
      next += loop.allSites.length;
    }
    this.restores = needed & this.assigned;
    return needed & ~this.assigned;
  }
}

/** The body's region, and the region of each loop that holds a site. */
export function findRegions({ code, sites, open }: Lowered): [Region, Map<Instruction | undefined, Region>] {
  const body = new Region();
  const byLoop = new Map<Instruction | undefined, Region>();
  const path = [body];
  for (const instruction of code) {
    const { op, label } = instruction;
    const region = path[path.length - 1];
    if (op === Op.localSet || op === Op.localTee) region.assigned |= only(instruction.value);
    else if (op === Op.loop) path.push(new Region());
    else if (op === Op.end && label?.op === Op.loop) {
      path.pop();
      const outer = path[path.length - 1];
      outer.assigned |= region.assigned;
      if (region.sites.length + region.loops.length === 0) continue;
      byLoop.set(label, region);
      outer.loops.push(region);
      outer.blocks.push(region.entry);
    } else if (op === Op.end && open.has(label as Instruction)) {
      region.blocks.push(label as Instruction);
      const site = sites.get(label as Instruction);
      if (site) region.sites.push(site);
    }
  }
  body.assigned = -1n;
  return [body, byLoop];
}
