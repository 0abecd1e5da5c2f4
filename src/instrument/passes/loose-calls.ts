import { branchOn, type Code, call, flatten, get, i32, op } from '../binary/code.ts';
import { type Module, type Signature, signatureKey } from '../binary/module.ts';
import { I32, Op } from '../binary/opcodes.ts';

const onlyWords = ({ params, results }: Signature): boolean => [...params, ...results].every((type) => type === I32);

/**
 * Old C calls functions through pointers of another type, which works on real machines and traps in wasm. This sends
 * such calls through adapters that add or drop arguments and results.
 */
export function adaptLooseCalls(module: Module): void {
  const typeAt = new Array<number>(module.tables[0].size).fill(-1);
  for (const { offset, functions } of module.elements) {
    for (const [at, func] of functions.entries())
      if (offset) typeAt[offset[0].value + at] = module.functions[func].type;
  }
  const adapters = new Map<number, number>();
  for (const func of [...module.functions]) {
    func.code = flatten(
      func.code.map((instruction) => {
        const type = instruction.value;
        if (instruction.op !== Op.callIndirect || !onlyWords(module.types[type])) return instruction;
        if (!adapters.has(type)) adapters.set(type, addAdapter(module, type, typeAt));
        return call(adapters.get(type) as number);
      }),
    );
  }
}

function addAdapter(module: Module, expectedType: number, typeAt: readonly number[]): number {
  const expected = module.types[expectedType];
  const pointer = expected.params.length;
  const callAs = (type: number): Code => {
    const { params, results } = module.types[type];
    return [
      params.map((_, at) => (at < pointer ? get(at) : i32(0))),
      get(pointer),
      op(Op.callIndirect, type),
      results.length < expected.results.length ? i32(0) : [],
      op(Op.return),
    ];
  };
  const others = [...new Set(typeAt)].filter(
    (type) => type >= 0 && type !== expectedType && onlyWords(module.types[type]),
  );
  const caseOf = typeAt.map((type) => others.indexOf(type));
  const signature = { params: [...expected.params, I32], results: expected.results };
  const code = [branchOn(get(pointer), others.map(callAs), caseOf), callAs(expectedType)];
  return module.addFunction(`adapt ${signatureKey(expected)}`, signature, code);
}
