cat > a.js <<'END'
const zlib = require('zlib');
const { Readable } = require('stream');
const { buffer } = require('stream/consumers');
const sum = (bytes) => `${bytes.length} ${require('crypto').createHash('md5').update(bytes).digest('hex')}`;
const attempt = async (work) => { try { return sum(await work()) } catch ({ code, message }) { return `${code} ${message}` } };
const gzip = require('fs').readFileSync('text.gz');
const raw = gzip.subarray(10, -8), text = zlib.gunzipSync(gzip);
const deflated = Buffer.concat([Buffer.of(0x78, 0x9c), raw, zlib.deflateSync(text).subarray(-4)]);
const flipped = (bytes, at) => bytes.map((byte, index) => (index === (at + bytes.length) % bytes.length ? byte ^ 1 : byte));
const pieces = (bytes, size) => Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
(async () => {
  for (const [name, good] of [['Gunzip', gzip], ['Unzip', gzip], ['Inflate', deflated], ['Unzip', deflated], ['InflateRaw', raw]]) {
    const joined = (more) => Buffer.concat([good, Buffer.from(more)]);
    const inputs = [good, ...[0, 40, -1, -5].map((at) => flipped(good, at)), ...[0, 5, 40, -1].map((end) => good.subarray(0, end)), joined(good), joined([0, 0]), joined('junk')];
    for (const bytes of inputs) console.log(name, await attempt(() => zlib[`${name[0].toLowerCase()}${name.slice(1)}Sync`](bytes)));
    for (const bytes of inputs.slice(0, 9)) console.log(await attempt(() => buffer(Readable.from(pieces(bytes, 70)).pipe(zlib[`create${name}`]()))));
  }
  const dictionary = Buffer.from('a common start'), short = zlib.deflateSync('a common start, and more', { dictionary });
  const flushed = zlib.createGzip();
  flushed.write('so far');
  await new Promise((done) => flushed.flush(done));
  for (const work of [
    () => buffer(Readable.from([gzip, gzip]).pipe(zlib.createGunzip())),
    () => zlib.gunzipSync(flushed.read(), { finishFlush: zlib.constants.Z_SYNC_FLUSH }),
    () => zlib.gunzipSync(gzip, { maxOutputLength: 100 }),
    () => zlib.inflateSync(short, { dictionary }),
    () => zlib.inflateSync(short),
    () => zlib.inflateSync(short, { dictionary: Buffer.from('another') }),
    () => zlib.gunzipSync(zlib.gzipSync('')),
    () => zlib.inflateRawSync(zlib.deflateRawSync(Buffer.alloc(32768), { level: 0 })),
  ]) console.log(await attempt(work));
})();
END
{ seq 300; yes | head -c 40000; } | gzip > text.gz
node a.js
