import type { Steps } from '../../base/slices.ts';
import { Reader, UnsupportedModuleError, Writer } from './binary.ts';
import { type Instruction, newBlock } from './code.ts';
import { checkValueType, decodeCode, encodeCode } from './code-codec.ts';
import { type Element, ExportKind, type Func, type Global, type ImportName, Module, type Table } from './module.ts';
import { VOID } from './opcodes.ts';

const HEADER = Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0);
const FUNCTION_TYPE = 0x60;
const FUNCTION_NAMES = 1;
const Section = {
  custom: 0,
  type: 1,
  import: 2,
  function: 3,
  table: 4,
  memory: 5,
  global: 6,
  export: 7,
  start: 8,
  element: 9,
  code: 10,
  data: 11,
  dataCount: 12,
  tag: 13,
} as const;
/** A few bytes can declare thousands of locals, and the pass keeps a record of each. */
const MAX_LOCALS = 8_000_000;
const MAX_TYPES = 10_000;

const decodeValueType = (reader: Reader): number => checkValueType(reader.signed());

const decodeConstant = (reader: Reader): Instruction[] => decodeCode(reader, newBlock()).slice(1, -1);

function decodeLimits(reader: Reader): [min: number, max: number | undefined] {
  const flags = reader.byte();
  if (flags > 1) throw new UnsupportedModuleError('it uses shared or 64-bit memory');
  return [reader.unsigned(), flags ? reader.unsigned() : undefined];
}

function decodeElement(reader: Reader): Element {
  const flags = reader.unsigned();
  if (flags > 3) throw new UnsupportedModuleError('it fills a table with expressions');
  const table = flags === 2 ? reader.unsigned() : 0;
  const offset = flags & 1 ? undefined : decodeConstant(reader);
  if (flags !== 0) reader.byte();
  return { table, offset, functions: reader.list(() => reader.unsigned()) };
}

function decodeBody(module: Module, func: Func, reader: Reader): void {
  reader.list(() => {
    const count = reader.unsigned();
    const type = decodeValueType(reader);
    for (let added = 0; added < count; added++) func.locals.push(type);
  });
  const { results } = module.types[func.type];
  func.code = decodeCode(reader, newBlock(results.length > 1 ? module.typeOf([], results) : (results[0] ?? VOID)));
}

function decodeNames(module: Module, reader: Reader): void {
  while (!reader.done) {
    const kind = reader.byte();
    const names = new Reader(reader.sized());
    if (kind !== FUNCTION_NAMES) continue;
    for (const [index, name] of names.list(() => [names.unsigned(), names.name()] as const)) {
      if (module.functions[index]) module.functions[index].name = name;
    }
  }
}

const decodeTable = (reader: Reader): Table => ({ type: decodeValueType(reader), size: decodeLimits(reader)[0] });

function decodeSideImport(module: Module, kind: number, from: ImportName, reader: Reader): void {
  if (kind === ExportKind.table) module.tables.push({ ...decodeTable(reader), from });
  else if (kind === ExportKind.global)
    module.globals.push({ type: decodeValueType(reader), mutable: reader.byte() === 1, init: [], from });
  else if (kind === ExportKind.memory && !module.memoryFrom) {
    module.memoryFrom = from;
    decodeLimits(reader);
  } else throw new UnsupportedModuleError(`it imports ${from.module}.${from.name}, which no program has`);
}

function* decodeSection(module: Module, id: number, reader: Reader): Steps<void> {
  const valueTypes = (): number[] => reader.list(() => decodeValueType(reader));
  let locals = 0;
  const countLocals = (func: Func): void => {
    locals += func.locals.length;
    if (locals > MAX_LOCALS) throw new UnsupportedModuleError(`it has more than ${MAX_LOCALS} locals`);
  };
  const declare = (from?: Func['from']): void => {
    const type = reader.unsigned();
    module.functions.push({ type, from, name: from?.name ?? '', locals: [...module.types[type].params], code: [] });
    countLocals(module.functions[module.functions.length - 1]);
  };
  switch (id) {
    case Section.custom:
      try {
        const name = reader.name();
        if (name === 'name') decodeNames(module, reader);
        else if (name === 'dylink.0') module.dylink = reader.bytes.subarray(reader.position);
      } catch {
        // Engines do not validate names, and a program runs without them.
      }
      break;
    case Section.type:
      module.types = reader.list(() => {
        if (reader.byte() !== FUNCTION_TYPE) throw new UnsupportedModuleError('it uses garbage-collected types');
        return { params: valueTypes(), results: valueTypes() };
      });
      if (module.types.length > MAX_TYPES) throw new UnsupportedModuleError(`it has more than ${MAX_TYPES} types`);
      break;
    case Section.import:
      reader.list(() => {
        const from = { module: reader.name(), name: reader.name() };
        const kind = reader.byte();
        if (kind === ExportKind.function) declare(from);
        else if (module.dylink) decodeSideImport(module, kind, from, reader);
        else throw new UnsupportedModuleError(`it imports ${from.module}.${from.name}, which is not a function`);
      });
      break;
    case Section.function:
      reader.list(() => declare());
      break;
    case Section.table:
      module.tables = module.tables.concat(reader.list(() => decodeTable(reader)));
      break;
    case Section.memory:
      if (reader.unsigned() !== 1 || module.memoryFrom)
        throw new UnsupportedModuleError('it does not have exactly one memory');
      [module.memoryPages, module.memoryMaxPages] = decodeLimits(reader);
      break;
    case Section.global:
      module.globals = module.globals.concat(
        reader.list(() => ({
          type: decodeValueType(reader),
          mutable: reader.byte() === 1,
          init: decodeConstant(reader),
        })),
      );
      break;
    case Section.export:
      reader.list(() => module.exports.set(reader.name(), { kind: reader.byte(), index: reader.unsigned() }));
      break;
    case Section.start:
      module.start = reader.unsigned();
      break;
    case Section.element:
      module.elements = reader.list(() => decodeElement(reader));
      break;
    case Section.code:
      reader.unsigned();
      for (const func of module.functions) {
        if (!func.from) decodeBody(module, func, new Reader(reader.sized()));
        countLocals(func);
        yield;
      }
      break;
    case Section.data:
      module.data = reader.list(() => {
        const flags = reader.unsigned();
        if (flags === 2) reader.unsigned();
        return { offset: flags === 1 ? undefined : decodeConstant(reader), bytes: reader.sized() };
      });
      break;
    case Section.tag:
      module.tags = reader.list(() => {
        reader.byte();
        return reader.unsigned();
      });
      break;
    case Section.dataCount:
      break;
    default:
      throw new UnsupportedModuleError(`it has the unsupported section ${id}`);
  }
}

/** Decodes a module that an engine has found valid. */
export function* decodeModule(bytes: Uint8Array, maxCodeBytes = Infinity): Steps<Module> {
  const module = new Module();
  const reader = new Reader(bytes);
  reader.take(HEADER.length);
  while (!reader.done) {
    const id = reader.byte();
    const section = reader.sized();
    if (id === Section.code && section.length > maxCodeBytes)
      throw new UnsupportedModuleError(`it has more than ${maxCodeBytes} bytes of code`);
    yield* decodeSection(module, id, new Reader(section));
  }
  return module;
}

function encodeLocals(writer: Writer, types: readonly number[]): void {
  const runs: { count: number; type: number }[] = [];
  for (const type of types) {
    if (runs.at(-1)?.type === type) runs[runs.length - 1].count++;
    else runs.push({ count: 1, type });
  }
  writer.list(runs, ({ count, type }) => {
    writer.unsigned(count);
    writer.signed(type);
  });
}

export function* encodeModule(module: Module, keepNames: boolean): Steps<Uint8Array<ArrayBuffer>> {
  const imported = module.functions.filter((func) => func.from);
  const defined = module.functions.filter((func) => !func.from);
  const numbers = new Map([...imported, ...defined].map((func, index) => [func, index]));
  const functionIndex = module.functions.map((func) => numbers.get(func) as number);

  const file = new Writer();
  file.append(HEADER);
  const section = <T>(id: number, items: readonly T[], write: (writer: Writer, item: T) => void): void => {
    file.byte(id);
    file.sized((writer) => writer.list(items, (item) => write(writer, item)));
  };
  const limits = (writer: Writer, min: number, max: number | undefined): void => {
    writer.byte(max === undefined ? 0 : 1);
    writer.unsigned(min);
    if (max !== undefined) writer.unsigned(max);
  };

  section(Section.type, module.types, (writer, { params, results }) => {
    writer.byte(FUNCTION_TYPE);
    for (const types of [params, results]) writer.list(types, (type) => writer.signed(type));
  });
  const tableType = (writer: Writer, { type, size, grows }: Table): void => {
    writer.signed(type);
    limits(writer, size, grows ? undefined : size);
  };
  const memoryType = (writer: Writer): void => limits(writer, module.memoryPages, module.memoryMaxPages);
  const globalType = (writer: Writer, { type, mutable }: Global): void => {
    writer.signed(type);
    writer.byte(Number(mutable));
  };
  const importsOf = <T extends { readonly from?: ImportName }>(
    kind: number,
    items: readonly T[],
    writeType: (writer: Writer, item: T) => void,
  ): ((writer: Writer) => void)[] =>
    items
      .filter(({ from }) => from)
      .map((item) => (writer) => {
        writer.name(item.from?.module ?? '');
        writer.name(item.from?.name ?? '');
        writer.byte(kind);
        writeType(writer, item);
      });
  const memories = [{ from: module.memoryFrom }];
  const isOwn = ({ from }: { readonly from?: ImportName }): boolean => !from;
  const imports = [
    ...importsOf(ExportKind.function, imported, (writer, { type }) => writer.unsigned(type)),
    ...importsOf(ExportKind.table, module.tables, tableType),
    ...importsOf(ExportKind.memory, memories, memoryType),
    ...importsOf(ExportKind.global, module.globals, globalType),
  ];
  section(Section.import, imports, (writer, write) => write(writer));
  section(Section.function, defined, (writer, { type }) => writer.unsigned(type));
  section(Section.table, module.tables.filter(isOwn), tableType);
  section(Section.memory, memories.filter(isOwn), memoryType);
  section(Section.global, module.globals.filter(isOwn), (writer, global) => {
    globalType(writer, global);
    encodeCode(writer, global.init, functionIndex);
  });
  section(Section.export, [...module.exports], (writer, [name, { kind, index }]) => {
    writer.name(name);
    writer.byte(kind);
    writer.unsigned(kind === ExportKind.function ? functionIndex[index] : index);
  });
  section(Section.element, module.elements, (writer, { table, offset, functions }) => {
    writer.byte(offset ? 2 : 3);
    if (offset) {
      writer.unsigned(table);
      encodeCode(writer, offset, functionIndex);
    }
    writer.byte(ExportKind.function);
    writer.list(functions, (func) => writer.unsigned(functionIndex[func]));
  });
  file.byte(Section.dataCount);
  file.sized((writer) => writer.unsigned(module.data.length));
  const bodies = new Writer();
  bodies.unsigned(defined.length);
  for (const func of defined) {
    bodies.sized((body) => {
      encodeLocals(body, func.locals.slice(module.types[func.type].params.length));
      encodeCode(body, func.code, functionIndex);
    });
    yield;
  }
  file.byte(Section.code);
  file.unsigned(bodies.bytes.length);
  file.append(bodies.bytes);
  section(Section.data, module.data, (writer, { offset, bytes }) => {
    writer.byte(offset ? 0 : 1);
    if (offset) encodeCode(writer, offset, functionIndex);
    writer.sized((inner) => inner.append(bytes));
  });
  for (const [name, bytes] of module.customSections) {
    file.byte(Section.custom);
    file.sized((custom) => {
      custom.name(name);
      custom.append(bytes);
    });
  }
  if (keepNames) {
    file.byte(Section.custom);
    file.sized((custom) => {
      custom.name('name');
      custom.byte(FUNCTION_NAMES);
      custom.sized((names) =>
        names.list([...numbers], ([func, index]) => {
          names.unsigned(index);
          names.name(func.name);
        }),
      );
    });
  }
  return file.bytes.slice();
}
