import { br, type Code, end, type Instruction, newBlock } from '../binary/code.ts';
import { I32 } from '../binary/opcodes.ts';

/**
 * The code that saves a function's locals. Each site saves only what is live there, which keeps dead values out of
 * the engine's registers, and sites share the code for the locals that they have in common.
 *
 * Every label takes the site's number, and passes it on to the root.
 */
export class SaveTree {
  readonly #children = new Map<number, SaveTree>();
  #label: Instruction | undefined;

  /** The label that saves `locals`. Sites share the most when the commonest locals come first. */
  labelFor(locals: readonly number[]): Instruction {
    let node: SaveTree = this;
    for (const local of locals) {
      if (!node.#children.has(local)) node.#children.set(local, new SaveTree());
      node = node.#children.get(local) as SaveTree;
    }
    node.#label ??= newBlock(I32);
    return node.#label;
  }

  /** Wraps `body`, which must not fall through. The site's number is on the stack afterwards. */
  around(body: Code, save: (local: number) => Code): Code {
    const labels: Instruction[] = [];
    const stubs: Code[] = [];
    const visit = (node: SaveTree): void => {
      let remaining = node.#children.size;
      for (const [local, child] of node.#children) {
        visit(child);
        stubs.push(save(local));
        if (--remaining > 0) stubs.push(br(node.labelFor([])));
      }
      if (!node.#label) return;
      labels.push(node.#label);
      stubs.push(end(node.#label));
    };
    visit(this);
    return [labels.reverse(), body, stubs];
  }
}
