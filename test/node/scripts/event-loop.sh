cat > order.js <<'JS'
const log = (text) => () => console.log(text);
Promise.resolve().then(log('promise')); process.nextTick(log('tick')); queueMicrotask(log('microtask'));
setTimeout(() => {
  setTimeout(log('timeout')); setImmediate(() => { console.log('immediate'); process.nextTick(log('inner tick')); }); setImmediate(log('second'));
  clearTimeout(+setTimeout(log('cleared'))); setTimeout(log('unreferenced'), 1e6).unref();
}, 1);
process.once('beforeExit', () => { let n = 0; const timer = setInterval(() => ++n === 3 && (clearInterval(timer), console.log(n)), 1); });
process.on('exit', (code) => console.log('exit', code));
JS
node order.js; cp order.js order.mjs; node order.mjs
node --input-type=module - <<'JS'
import { EventEmitter, on, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
console.log(await sleep(1, 'slept'), await sleep(1e6, 0, { signal: AbortSignal.abort() }).catch((e) => e.name));
const emitter = new EventEmitter();
setImmediate(() => [1, 2, 3].forEach((n) => emitter.emit('n', n)));
const first = once(emitter, 'n');
for await (const [n] of on(emitter, 'n')) if (console.log(n) || n === 3) break;
console.log(await first, emitter.listenerCount('n'));
const capturing = new EventEmitter({ captureRejections: true });
capturing.on(EventEmitter.errorMonitor, (error) => console.log('seen', error));
capturing.once('job', async (n) => Promise.reject(n)).emit('job', 1);
console.log(await once(capturing, 'error'), capturing.constructor === EventEmitter);
EventEmitter.captureRejections = true;
const own = Object.assign(new EventEmitter(), { [EventEmitter.captureRejectionSymbol]: console.log });
own.on('job', async () => Promise.reject('no')).emit('job', 2);
JS
node --input-type=module - <<'JS'
const source = (name) => {
  let left = 2;
  const close = async () => (await new Promise(setImmediate), console.log('closed', name), {});
  return { [Symbol.asyncIterator]: () => ({ next: async () => ({ done: left-- === 0 }), return: close }) };
};
for await (const _ of source('never')) continue;
for await (const _ of source('by break')) break;
outer: for (const _ of [1]) for await (const _ of source('by continue')) continue outer;
console.log(await (async () => { for await (const _ of source('by return')) return 'returned'; })());
for await (const _ of [1, 2]) try { break; } finally { console.log('left'); }
JS
