cat > a.js <<'END'
const assert = require('assert');
const makers = {
  url: (n) => new URL(`http://a.test/${n}`),
  nested: (n) => new Map([['key', [new Set([new URL(`http://a.test/?${n}`)])]]]),
  cause: (n) => new Error('same', { cause: { n } }),
  aggregate: (n) => new AggregateError([new Error(n)], 'same'),
  lastIndex: (n) => Object.assign(/a/g, { lastIndex: n }),
  headers: (n) => new Headers({ a: n }),
  view: (n) => new DataView(Uint8Array.of(n).buffer),
  shared: (n) => new SharedArrayBuffer(n),
  boxed: (n) => Object(BigInt(n)),
  date: (n) => new Date(n),
  symbol: (n) => ({ [Symbol.for('s')]: n }),
  blob: (n) => new Blob(['x'.repeat(n)]),
};
const passes = (check, ...args) => { try { return check(...args) ?? true } catch ({ code }) { return code } };
for (const [name, make] of Object.entries(makers))
  for (const check of [assert.deepStrictEqual, assert.notDeepStrictEqual, require('util').isDeepStrictEqual])
    console.log(name, passes(check, make(1), make(1)), passes(check, make(1), make(2)));
console.log(passes(assert.deepEqual, makers.url(1), makers.url(2)));
END
node a.js
