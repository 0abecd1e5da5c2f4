/** Writes a random valid module as text. Its run ends, and tells all that it computes to the import `note`. */

type Type = 'i32' | 'i64' | 'f32' | 'f64' | 'v128';
interface Signature {
  params: Type[];
  results: Type[];
}
interface Label {
  name: string;
  /** What a branch to it carries. */
  carries: Type[];
  kind: 'block' | 'loop' | 'catch';
}

const TYPES: Type[] = ['i32', 'i32', 'i64', 'f32', 'f64', 'v128'];
const LOCALS: Type[] = [...TYPES, ...TYPES];
const TAGS: Type[][] = [[], ['i32', 'f64', 'i32']];
const FUNCTIONS = 6;
/** How many calls and turns of loops a run may make. */
const BUDGET = 300;

// Floats stay whole and small, since the bits of a NaN may differ between two compilations.
const FROM_I32: Record<Type, string> = {
  i32: '',
  i64: 'i64.extend_i32_s i64.const 0x123456789abcd i64.mul',
  f32: 'f32.convert_i32_s',
  f64: 'f64.convert_i32_u',
  v128: 'i32x4.splat v128.const i32x4 1 3 5 7 i32x4.mul',
};
const TO_I32: Record<Type, string> = {
  i32: '',
  i64: 'i64.const 0x7fffffff i64.rem_u i32.wrap_i64',
  f32: 'i32.reinterpret_f32',
  f64: 'i64.reinterpret_f64 i64.const 0x7fffffff i64.rem_u i32.wrap_i64',
  v128: 'call $foldLanes',
};
const BINARY: Record<Type, string[]> = {
  i32: ['i32.add', 'i32.sub', 'i32.rotl'],
  i64: ['i64.sub', 'i64.xor'],
  f32: ['f32.min', 'f32.copysign'],
  f64: ['f64.sub', 'f64.max'],
  v128: ['i16x8.sub', 'v128.xor', 'i8x16.shuffle 0 17 2 19 4 21 6 23 8 25 10 27 12 29 14 31'],
};

const declare = ({ params, results }: Signature) => `(param ${params.join(' ')}) (result ${results.join(' ')})`;
const noteAll = (types: Type[]) =>
  types
    .toReversed()
    .map((type) => `${TO_I32[type]} call $note drop`)
    .join('\n');

export function randomModule(below: (bound: number) => number): string {
  const pick = <T>(items: readonly T[]) => items[below(items.length)];
  const someTypes = () => Array.from({ length: below(4) }, () => pick(TYPES));
  const signatures = Array.from({ length: FUNCTIONS }, () => ({ params: someTypes(), results: someTypes() }));
  let locals: Type[] = [];
  let current = signatures[0];
  let labels: Label[] = [];
  let serial = 0;

  const localOf = (type: Type) => pick(locals.flatMap((each, index) => (each === type ? [index] : [])));
  const condition = (depth: number) => `${value('i32', depth)} i32.popcnt i32.const 1 i32.and`;
  const values = (types: Type[], depth: number) => types.map((type) => value(type, depth)).join('\n');

  function inside(label: Label, body: () => string) {
    labels.push(label);
    const text = body();
    labels.pop();
    return text;
  }

  /** Code that takes `params` and leaves `results`. */
  function transform({ params, results }: Signature, depth: number): string {
    const passes = results.length > 0 && `${params}` === `${results}`;
    return passes ? statements(depth) : `${statements(depth)} ${noteAll(params)} ${values(results, depth)}`;
  }

  /** A block of some kind that leaves `results`. */
  function construct(results: Type[], depth: number): string {
    const signature = { params: below(3) ? someTypes() : results, results };
    const name = `$l${serial++}`;
    const head = `${name} ${declare(signature)}`;
    const label: Label = { name, carries: results, kind: 'block' };
    const body = () => inside(label, () => transform(signature, depth));
    const clause = (params: Type[]) => inside({ ...label, kind: 'catch' }, () => transform({ params, results }, depth));
    const given = values(signature.params, depth);
    switch (below(6)) {
      case 0:
        return `${given} block ${head} ${body()} end`;
      case 1: {
        const again = () => `${statements(depth)} call $more br_if ${name} ${transform(signature, depth)}`;
        return `${given} loop ${head} ${inside({ name, carries: signature.params, kind: 'loop' }, again)} end`;
      }
      case 2:
      case 3:
        return `${given} ${condition(depth)} if ${head} ${body()} ${signature.params === results ? '' : `else ${body()}`} end`;
      case 4:
        return `${given} try ${head} ${body()} delegate ${below(labels.length + 1)}`;
      default: {
        const tag = below(TAGS.length);
        return `${given} try ${head} ${body()} catch ${tag} ${clause(TAGS[tag])} ${below(2) ? `catch_all ${clause([])}` : ''} end`;
      }
    }
  }

  function call(depth: number): [string, Type[]] {
    const callee = below(FUNCTIONS);
    const { params, results } = signatures[callee];
    const how = below(2) ? `call $f${callee}` : `i32.const ${callee} call_indirect ${declare(signatures[callee])}`;
    return [`${values(params, depth)} ${how}`, results];
  }

  /** Makes one value out of whatever some code leaves. */
  const reduce = ([code, left]: [string, Type[]], type: Type) =>
    `${code} ${noteAll(left.slice(1))} ${left.length > 0 ? TO_I32[left[0]] : 'i32.const 5'} ${FROM_I32[type]}`;

  function value(type: Type, depth: number): string {
    const next = depth - 1;
    switch (below(depth > 0 ? 9 : 3)) {
      case 0:
        return `i32.const ${below(1000)} call $note ${FROM_I32[type]}`;
      case 1:
      case 2:
        return `local.get ${localOf(type)}`;
      case 3:
        return `${values([type, type], next)} ${pick(BINARY[type])}`;
      case 4:
        return `${value(type, next)} local.tee ${localOf(type)}`;
      case 5:
        return `${values([type, type], next)} ${condition(next)} select`;
      case 6:
        return reduce(call(next), type);
      default: {
        const results = someTypes();
        return reduce([construct(results, next), results], type);
      }
    }
  }

  function leave(depth: number): string {
    const forward = labels.filter(({ kind }) => kind !== 'loop');
    const target = pick(forward);
    const caught = labels.filter(({ kind }) => kind === 'catch');
    const tag = below(TAGS.length);
    const choice = below(6);
    if (choice === 0) return `${values(TAGS[tag], depth)} throw ${tag}`;
    if (choice <= 2 && caught.length > 0) return `rethrow ${pick(caught).name}`;
    if (choice === 1 || !target) return `${values(current.results, depth)} return`;
    const alike = forward.filter(({ carries }) => `${carries}` === `${target.carries}`);
    const table = `${value('i32', depth)} i32.const 3 i32.and br_table ${[0, 1, 2].map(() => pick(alike).name).join(' ')}`;
    return `${values(target.carries, depth)} ${choice === 2 ? `br ${target.name}` : table}`;
  }

  function statement(depth: number): string {
    const type = pick(TYPES);
    const target = pick(labels.filter(({ kind }) => kind !== 'loop'));
    const choice = below(6);
    if (choice === 0 && target)
      return `${values(target.carries, depth)} ${condition(depth)} br_if ${target.name} ${noteAll(target.carries)}`;
    if (choice !== 1) return `${value(type, depth)} local.set ${localOf(type)}`;
    const name = `$l${serial++}`;
    return `${condition(depth)} if ${name} ${inside({ name, carries: [], kind: 'block' }, () => leave(depth))} end`;
  }

  const statements = (depth: number) => Array.from({ length: below(3) }, () => statement(depth)).join('\n');

  const functions = signatures.map((signature, index) => {
    current = signature;
    locals = [...signature.params, ...LOCALS];
    labels = [];
    const stop = `call $more i32.eqz if ${values(signature.results, 0)} return end`;
    const body = `${statement(3)} ${statement(2)} ${locals.map((type, at) => (below(2) ? `local.get ${at} ${noteAll([type])}` : '')).join(' ')}`;
    const tail = signatures.findIndex(({ results }) => `${results}` === `${signature.results}`);
    const ending = below(3)
      ? values(signature.results, 2)
      : `${values(signatures[tail].params, 1)} return_call $f${tail}`;
    return `(func $f${index} ${declare(signature)} (local ${LOCALS.join(' ')}) ${stop} ${body} ${ending})`;
  });
  const runAll = signatures.map(({ params, results }, index) => {
    const given = params.map((type) => `i32.const ${index} ${FROM_I32[type]}`).join(' ');
    return `i32.const ${BUDGET / FUNCTIONS} global.set $budget
      try ${given} call $f${index} ${noteAll(results)} catch 1 ${noteAll(TAGS[1])} catch_all end`;
  });
  return `(module
    (import "test" "note" (func $note (param i32) (result i32)))
    (memory (export "memory") 1)
    (table funcref (elem ${signatures.map((_, index) => `$f${index}`).join(' ')}))
    ${TAGS.map((params) => `(tag (param ${params.join(' ')}))`).join(' ')}
    (global $budget (mut i32) (i32.const 0))
    (func $more (result i32)
      global.get $budget i32.const 1 i32.sub global.set $budget global.get $budget i32.const 0 i32.gt_s)
    (func $foldLanes (param v128) (result i32)
      ${[0, 1, 2, 3].map((lane) => `local.get 0 i32x4.extract_lane ${lane}`).join(' ')} i32.sub i32.rotl i32.add)
    ${functions.join('\n')}
    (func (export "_start") ${runAll.join('\n')}))`;
}
