cat > main.js <<'JS'
const show = (f) => { try { f(); } catch (e) { console.log(e.name, e.message); } };
show(() => undefined.x); show(() => { null.y = 1; }); show(() => absent); show(() => { z; let z; });
show(() => { const f = () => f() + 1; f(); });
const depth = (n) => (n ? depth(n - 1) + 1 : 0);
console.log(depth(5000));
class Mine extends Error {}
function thrower() { return new Mine('boom'); }
console.log(thrower().stack.split('\n').slice(0, 2).map((line) => line.replace(/:\d+\)/, ')')).join());
const holder = {};
(function outer() { (function inner() { Error.captureStackTrace(holder, inner); })(); })();
console.log(/at (\w+)/.exec(holder.stack)[1]);
Error.prepareStackTrace = (_, sites) => sites;
const [site] = new Error().stack;
Error.prepareStackTrace = undefined;
console.log(site.getFileName(), site.getLineNumber());
process.on('uncaughtException', (e, origin) => console.log(origin, e.message));
Promise.reject(new Error('rejected'));
const late = Promise.reject(new Error('handled in time'));
process.nextTick(() => late.catch(() => {}));
setTimeout(() => { throw new Error('timer'); });
JS
node main.js
