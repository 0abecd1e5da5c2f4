const { classOf } = native;

type Test = (value: unknown) => boolean;

/** Each test, with the engine's classes that pass it. */
const CLASSES: Record<string, string> = {
  AnyArrayBuffer: 'ArrayBuffer SharedArrayBuffer',
  ArgumentsObject: 'Arguments',
  AsyncFunction: 'AsyncFunction AsyncGeneratorFunction',
  BigIntObject: 'BigInt',
  BooleanObject: 'Boolean',
  BoxedPrimitive: 'BigInt Boolean Number String Symbol',
  External: '',
  GeneratorFunction: 'GeneratorFunction AsyncGeneratorFunction',
  GeneratorObject: 'Generator AsyncGenerator',
  ModuleNamespaceObject: 'Module',
  NativeError: 'Error',
  NumberObject: 'Number',
  StringObject: 'String',
  SymbolObject: 'Symbol',
  KeyObject: '',
  CryptoKey: '',
};
const SAME_NAME = `ArrayBuffer SharedArrayBuffer DataView Date Map Set WeakMap WeakSet Promise Proxy RegExp Int8Array Uint8Array
  Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array Float32Array Float64Array BigInt64Array BigUint64Array`;
for (const name of SAME_NAME.split(/\s+/)) CLASSES[name] = name;

const types: Record<string, Test> = {
  isArrayBufferView: ArrayBuffer.isView,
  isTypedArray: (value: unknown): boolean => ArrayBuffer.isView(value) && classOf(value) !== 'DataView',
  isMapIterator: (value: unknown): boolean => classOf(value) === 'Map Iterator',
  isSetIterator: (value: unknown): boolean => classOf(value) === 'Set Iterator',
};
for (const [name, classes] of Object.entries(CLASSES)) {
  const passing: unknown[] = classes.split(' ');
  types[`is${name}`] = (value: unknown): boolean => passing.includes(classOf(value));
}

export default types;
