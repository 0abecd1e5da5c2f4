import { type Code, flatten, type Instruction, zero } from './code.ts';
import { type ValueType, VOID } from './opcodes.ts';

export interface Signature {
  readonly params: readonly ValueType[];
  readonly results: readonly ValueType[];
}

export interface ImportName {
  readonly module: string;
  readonly name: string;
}

export interface Func {
  readonly type: number;
  name: string;
  /** Set for an import, which has no code. */
  from?: ImportName;
  /** Parameters first. */
  readonly locals: ValueType[];
  code: Instruction[];
}

export interface Global {
  readonly type: ValueType;
  readonly mutable: boolean;
  readonly init: Instruction[];
  /** Imported ones come first. */
  readonly from?: ImportName;
}

export interface Table {
  readonly type: ValueType;
  readonly size: number;
  readonly grows?: boolean;
  /** Imported ones come first. */
  readonly from?: ImportName;
}

export interface Element {
  readonly table: number;
  /** Absent where the segment only declares its functions. */
  readonly offset?: Instruction[];
  readonly functions: number[];
}

export const ExportKind = { function: 0, table: 1, memory: 2, global: 3 } as const;

/** A decoded module. Functions keep their place here when imports are added; the encoder renumbers them. */
export class Module {
  types: Signature[] = [];
  functions: Func[] = [];
  tables: Table[] = [];
  memoryFrom: ImportName | undefined;
  memoryPages = 0;
  memoryMaxPages: number | undefined;
  globals: Global[] = [];
  /** The type of each exception's values. */
  tags: number[] = [];
  exports = new Map<string, { readonly kind: number; readonly index: number }>();
  start: number | undefined;
  elements: Element[] = [];
  data: { readonly offset?: Instruction[]; readonly bytes: Uint8Array }[] = [];
  /** The section that makes it a side module. */
  dylink: Uint8Array | undefined;
  /** To be written. Those that it came with are dropped. */
  readonly customSections = new Map<string, Uint8Array>();
  readonly #namedGlobals = new Map<string, number>();

  /** The index of a signature, which is added if it is new. */
  typeOf(params: readonly ValueType[], results: readonly ValueType[]): number {
    const key = signatureKey({ params, results });
    const found = this.types.findIndex((type) => signatureKey(type) === key);
    return found >= 0 ? found : this.types.push({ params, results }) - 1;
  }

  blockSignature(blockType: number): Signature {
    if (blockType >= 0) return this.types[blockType];
    return { params: [], results: blockType === VOID ? [] : [blockType] };
  }

  signatureOf(func: number): Signature {
    return this.types[this.functions[func].type];
  }

  addFunction(name: string, { params, results }: Signature, code: Code, locals: ValueType[] = []): number {
    const type = this.typeOf(params, results);
    return this.functions.push({ name, type, locals: [...params, ...locals], code: flatten(code) }) - 1;
  }

  addImport(module: string, name: string, signature: Signature): number {
    const index = this.addFunction(name, signature, []);
    this.functions[index].from = { module, name };
    return index;
  }

  /** Turns an import into a function of the module, if the program uses it. */
  defineImport(module: string, name: string, code: Code): number | undefined {
    const index = this.functions.findIndex(({ from }) => from?.module === module && from.name === name);
    if (index < 0) return undefined;
    this.functions[index].from = undefined;
    this.functions[index].code = flatten(code);
    return index;
  }

  addGlobal(type: ValueType): number {
    return this.globals.push({ type, mutable: true, init: [zero(type)] }) - 1;
  }

  importGlobal(module: string, name: string, type: ValueType, mutable: boolean): number {
    this.#namedGlobals.set(name, this.globals.length);
    return this.globals.push({ type, mutable, init: [], from: { module, name } }) - 1;
  }

  /** The global that has been imported under this name, or else one of its own. */
  namedGlobal(name: string, type: ValueType): number {
    if (!this.#namedGlobals.has(name)) this.#namedGlobals.set(name, this.addGlobal(type));
    return this.#namedGlobals.get(name) as number;
  }

  /** The index of an export, if there is one of that name and kind. */
  exported(name: string, kind: number): number | undefined {
    const entry = this.exports.get(name);
    return entry?.kind === kind ? entry.index : undefined;
  }
}

export const signatureKey = ({ params, results }: Signature): string => `${params}:${results}`;
export const signature = (params: ValueType[], ...results: ValueType[]): Signature => ({ params, results });
export const addLocal = (func: Func, type: ValueType): number => func.locals.push(type) - 1;
