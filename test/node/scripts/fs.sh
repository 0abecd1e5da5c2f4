node --input-type=module - <<'JS'
import fs from 'node:fs';
import fsp from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
const fails = (f) => { try { f(); } catch (e) { console.log(e.code, e.syscall, e.errno, e.path, e.syscall && e.message); } };
fs.mkdirSync('a/b/c', { recursive: true });
fs.writeFileSync('a/é.txt', 'héllo\n'); fs.appendFileSync('a/é.txt', '77', 'hex'); fs.symlinkSync('é.txt', 'a/link');
console.log(fs.readFileSync('a/link', 'utf8'), fs.readFileSync(pathToFileURL('a/link')), fs.readlinkSync('a/link'), fs.realpathSync('a/link'));
console.log(fs.readdirSync('a', { recursive: true }).sort(), fs.readdirSync('a', { withFileTypes: true }).map((e) => [e.name, e.isDirectory(), e.isSymbolicLink()]));
fs.utimesSync('a/link', 1, new Date(2500)); fs.chmodSync('a/link', 0o600);
const { size, mode, mtime, atimeMs } = fs.statSync('a/link');
console.log(size, mode.toString(8), mtime, atimeMs, fs.lstatSync('a/link').isSymbolicLink(), fs.statSync('no', { throwIfNoEntry: false }), fs.statSync('a/link', { bigint: true }).mtimeNs);
for (const f of [
  () => fs.readFileSync('no'), () => fs.readFileSync('a'), () => fs.mkdirSync('a'), () => fs.rmdirSync('a'), () => fs.renameSync('no', 'x'), () => fs.readdirSync('a/link'),
  () => fs.openSync('a/link', 'wx'), () => fs.closeSync(99), () => fs.copyFileSync('no', 'x'), () => fs.readFileSync({}), () => fs.statSync('a\0b'), () => fs.writeFileSync('x', 5),
  () => fs.mkdirSync('a/link/x', { recursive: true }), () => fs.accessSync('no'), () => fs.readSync(0, Buffer.alloc(1), 0, 2),
]) fails(f);
const handle = await fsp.open('h', 'w+');
await handle.write('0123456789'); await handle.write(Buffer.from('ab'), 0, 2, 4); await handle.truncate(8);
console.log(await handle.read(Buffer.alloc(4), 0, 4, 3), (await handle.stat()).size); await handle.close();
await fsp.writeFile('big', Buffer.alloc(200_000, 'xyz'));
await pipeline(fs.createReadStream('big', { start: 1, end: 150_000 }), fs.createWriteStream('part'));
console.log((await promisify(fs.readFile)('part', 'latin1')).slice(-5), (await fsp.stat('part')).size);
await fsp.cp('a', 'copy', { recursive: true }); await fsp.rm('a', { recursive: true });
for await (const entry of await fsp.opendir('copy/b')) console.log(entry.name);
console.log(fs.existsSync('a'), fs.mkdtempSync('t-').length, await fsp.readFile('no').catch((e) => e.code));
await new Promise((done) => fs.createReadStream('no').on('error', (e) => done(console.log(e.message))));
await new Promise((done) => { const w = fs.watch('copy', (type, name) => done(w.close(console.log(type, name)))); fs.mkdirSync('copy/new'); });
JS
