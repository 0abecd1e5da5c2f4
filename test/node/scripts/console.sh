node - <<'JS'
class Point { x = 1; #y = 2; }
const loop = { name: 'loop' }; loop.self = loop;
console.log('text', 1, -0, 10n, null, undefined, Symbol('s'), [1, , 3], { a: { b: { c: { d: 1 } } } }, loop);
console.log(new Point(), Point, () => {}, async function named() {}, /a/g, new Date(0), new Set([1]), new Map([[1, 2]]).keys());
console.log(Promise.resolve(4), new Uint8Array(2), Buffer.from('é'), Object.create(null), new Number(3));
console.log('%s is %d%% %j %o', 'it', 5, { a: 1 }, 'x', 'rest');
console.log(new URL('https://u@example.com:8/a b?x=1#h'));
console.group('group'); console.log('a\nb'); console.groupEnd();
console.count(); console.count(); console.assert(false, 'no');
console.table([{ a: 1, b: 'x' }, { a: 22 }]);
console.error('to', 'stderr');
console.log((1234567.8915).toLocaleString(), ['b', 'A', 'a', 'é', 'B', '_', '10', '9', 'e'].sort((a, b) => a.localeCompare(b)));
JS
