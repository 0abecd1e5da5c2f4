node --input-type=module - <<'JS'
import assert from 'node:assert/strict';
import crypto from 'node:crypto';
import os from 'node:os';
import path from 'node:path';
import querystring from 'node:querystring';
import { Readable, Transform } from 'node:stream';
import { text } from 'node:stream/consumers';
import { StringDecoder } from 'node:string_decoder';
import url from 'node:url';
import util from 'node:util';
import vm from 'node:vm';
import zlib from 'node:zlib';
for (const encoding of ['utf8', 'hex', 'base64', 'base64url', 'latin1', 'utf16le']) console.log(Buffer.from('é€😀?>').toString(encoding));
console.log(Buffer.from('_-8', 'base64url'), Buffer.from('\ud800'), Buffer.byteLength('😀'), atob(btoa('é')), Buffer.from('abc').subarray(1).toString());
console.log(new StringDecoder().write(Buffer.from([0x61, 0xe2])), new TextDecoder().decode(new TextEncoder().encode('\ufeffé')));
console.log(path.relative('/a/b', '/a/c'), path.parse('/a/b.c.d'), path.resolve('x'), os.EOL, os.tmpdir(), os.type(), os.totalmem() > 0);
console.log(url.parse('http://a/b?c=1', true).query.c, url.fileURLToPath('file:///a%20b'), `${new URLSearchParams({ a: 'é &' })}`, querystring.parse('a=1&a=2').a);
for (const name of ['md5', 'sha1', 'sha256', 'sha512']) console.log(crypto.createHash(name).update('é').digest('base64'));
console.log(crypto.createHmac('sha256', 'k').update('m').digest('hex'), crypto.pbkdf2Sync('p', 's', 2, 8, 'sha1'), crypto.scryptSync('p', 's', 4, { N: 16 }));
console.log(crypto.randomUUID().length, crypto.randomBytes(5).length, crypto.randomInt(3, 4), new Uint8Array(await crypto.subtle.digest('SHA-1', Buffer.from('a')))[0]);
console.log(`${zlib.gunzipSync(zlib.gzipSync('zip'))}`, await text(Readable.from(['a', 'b']).pipe(zlib.createDeflate()).pipe(zlib.createInflate())));
console.log(await text(Readable.from(['a', 'b']).pipe(new Transform({ transform: (chunk, _, done) => done(null, `${chunk}!`) }))));
console.log(util.parseArgs({ args: ['-v', 'x'], options: { v: { type: 'boolean' } }, allowPositionals: true }), util.types.isDate(Object.create(Date.prototype)));
console.log(util.inspect('a', { colors: true }), util.isDeepStrictEqual([1], ['1']), structuredClone(new Map([[1, [new Date(0)]]])), vm.runInThisContext('1 + 1'));
assert.deepEqual({ a: new Set([1]) }, { a: new Set([1]) });
assert.throws(() => JSON.parse('{'), SyntaxError);
await assert.rejects(Promise.reject(new Error('x')), { message: 'x' });
for (const f of [() => assert.equal(1, 2), () => assert.deepEqual([1], [2]), () => assert.match('a', /b/), () => new URL('x')]) {
  try { f(); } catch (e) { console.log(e.code, e.name, e.actual, e.message.split('\n')[0]); }
}
JS
printf 'gnu' | gzip | node -p 'zlib.gunzipSync(fs.readFileSync(0)).toString()'
node -e 'process.stdout.write(zlib.gzipSync("ours\n"))' | gunzip
printf 'a\r\nb\n\nc' | node -e '(async () => { for await (const line of readline.createInterface({ input: process.stdin })) console.log([line]) })()'
echo Ada | node -e 'const r = readline.promises.createInterface(process.stdin, process.stdout); r.question("Name? ").then((n) => { console.log(n); r.close() })'
