import { createHash } from 'node:crypto';
import { Worker } from 'node:worker_threads';
import fc from 'fast-check';
import { Sandbox } from 'hermitsh';
import { expect, onTestFinished, test, vi } from 'vitest';
import { decodeText } from '../../src/base/bytes.ts';
import { escapeStripper, stripEscapes } from '../../src/base/escapes.ts';
import { STEP_BYTES, UTF8_STEP_BYTES, utf8PiecesOf } from '../../src/base/slices.ts';
import { Listing } from '../../src/kernel/files/listing.ts';
import { fuzzSettings } from '../support/fuzz.ts';
import { expectSameAsLinux } from '../support/oracle.ts';
import { inBothModes } from '../support/runtimes.ts';

// Long work is done in steps, which must not show in its results. bench/stalls.ts measures the steps.

const digest = (data: string | Uint8Array) => createHash('sha256').update(data).digest('hex');

const SURVEY = 'cat kept large d/* | cksum; df --output=used,iused .';

test('text is stripped alike, wherever it is cut', () => {
  const token = fc.constantFrom(
    ...[
      '\x1b',
      '\x1b[',
      '\x1b]',
      '\x1bP',
      '\x1b_',
      '\x1b(',
      '\x1b\\',
      '\x1b]R',
      '\x1b]P1234567',
      '\x07',
      '\x9c',
      '\x9b',
    ],
    ...['\\', '\x18', '\n', 'm', ' ', '1;', '1;2;3;4;5;6;7;8;', '                ', 'a title that is not short'],
  );
  const property = fc.property(
    fc.array(token, { maxLength: 20, size: 'max' }),
    fc.integer({ min: 1, max: 30 }),
    (tokens, length) => {
      const text = tokens.join('');
      const strip = escapeStripper();
      const pieces = text.match(new RegExp(`.{1,${length}}`, 'gs')) ?? [];
      return pieces.map((piece) => strip(piece)).join('') + strip() === stripEscapes(text);
    },
  );
  fc.assert(property, fuzzSettings(20_000));
});

test('a large folder is listed in order, from any position', () => {
  const property = fc.property(fc.nat(20_000), fc.constantFrom(1, 7919, 20_010), fc.nat(), (count, stride, jump) => {
    const names = Array.from({ length: count }, (_, at) => String((at * stride) % 20_011));
    const expected = ['z', ...names.toSorted()];
    const listing = new Listing(['z', ...names], 1);
    expect(listing.at(jump % expected.length)).toBe(expected[jump % expected.length]);
    expect(expected.map((_, at) => listing.at(at)).join()).toBe(expected.join());
  });
  fc.assert(property, fuzzSettings(30));
});

test('bytes are decoded alike, whatever lies at the cut', () => {
  const byte = fc.constantFrom(0x41, 0x80, 0x9f, 0xbf, 0xc3, 0xe2, 0xed, 0xf0, 0xff);
  const property = fc.property(fc.array(byte, { minLength: 10, maxLength: 10 }), (around) => {
    const bytes = new Uint8Array(UTF8_STEP_BYTES + 5);
    bytes.set(around, UTF8_STEP_BYTES - 5);
    return [...utf8PiecesOf(bytes)].map(decodeText).join('') === decodeText(bytes);
  });
  fc.assert(property, fuzzSettings(100));
});

test.each([
  'dd if=/dev/zero of=f bs=70M count=1 2>&1 | head -n2; dd if=f bs=80M count=1 status=none | wc -c',
  `seq 700000 | tr '\\n' , | awk '{ s = $0 $0; s = substr(s, 3) "x" substr(s, 1, 3e6); print s }' | sed 's/^.//; s/^/ab/' | cksum`,
  'dd if=/dev/urandom bs=5M count=1 status=none | wc -c',
  'seq 900000 > f; dd if=f of=g bs=2500k seek=1 skip=1 status=none; dd if=f bs=4M status=none >> g; cksum g',
  'x=$(seq 100000); for i in {1..30}; do a[i]=$i$x; done; (printf %s "${a[@]}" | cksum; a=); printf %s "${a[@]}" | cksum',
])('a long transfer or a large fork is whole: %s', (script) => expectSameAsLinux(script));

test('a worker is sent the bytes of a large file once, however it comes into a sandbox', async () => {
  const bytes = Buffer.alloc(40 << 20, 'seven b');
  const buffersIn = (value: unknown): ArrayBufferLike[] =>
    ArrayBuffer.isView(value)
      ? [value.buffer]
      : Object.values(typeof value === 'object' ? (value ?? {}) : {}).flatMap(buffersIn);
  let sent = 0;
  const { postMessage } = Worker.prototype;
  const spy = vi.spyOn(Worker.prototype, 'postMessage').mockImplementation(function (this: Worker, ...args) {
    for (const buffer of new Set(buffersIn(args[0]))) sent += buffer.byteLength;
    postMessage.apply(this, args);
  });
  onTestFinished(() => spy.mockRestore());
  const expectSentOnce = async (make: () => Promise<Sandbox>) => {
    sent = 0;
    const sandbox = await make();
    onTestFinished(() => sandbox.dispose());
    expect(digest(await sandbox.fs.readFile('f'))).toBe(digest(bytes));
    expect(sent / bytes.length).toBeCloseTo(1, 1);
    return sandbox;
  };
  const snapshot = await (await expectSentOnce(() => Sandbox.create({ files: { f: bytes } }))).snapshot();
  await expectSentOnce(() => Sandbox.create({ snapshot }));
  await using parent = await Sandbox.create({ files: { f: 'old' } });
  await expectSentOnce(() => parent.fork({ files: { f: bytes } }));
});

inBothModes((create) => {
  test("a fork's many files replace the parent's, in its slot and in the host's copy", async () => {
    const names = Array.from({ length: 5000 }, (_, n) => `d/${n}`);
    const filesWith = (text: string) => Object.fromEntries(names.map((name) => [name, `${text} ${name}`]));
    const large = Buffer.alloc(20 << 20, 'large');
    const parent = await create({ files: { ...filesWith('old'), kept: 'kept', large: 'small' } });
    await using fork = await parent.fork({ files: { large, ...filesWith('new') } });
    const expected = await (await create({ files: { ...filesWith('new'), kept: 'kept', large } })).exec(SURVEY);
    expect(await fork.exec(SURVEY)).toEqual(expected);
    expect(await (await create({ snapshot: await fork.snapshot() })).exec(SURVEY)).toEqual(expected);
    expect(await parent.fs.readFile('d/4999', 'utf8')).toBe('old d/4999');
  });

  test('long output and large files arrive whole', async () => {
    const sandbox = await create();
    const { stdout } = await sandbox.exec("yes $'\\e[1;31m€\\e]8;;url\\e\\\\x' | head -n 500000 | tee f");
    expect(digest(stdout)).toBe(digest('€x\n'.repeat(500_000)));
    const bytes = Buffer.from('\x1b[1;31m€\x1b]8;;url\x1b\\x\n'.repeat(500_000));
    expect(digest((await sandbox.exec('cat f', { encoding: 'bytes' })).stdout)).toBe(digest(bytes));
    expect(digest(await sandbox.fs.readFile('f'))).toBe(digest(bytes));
    for (const encoding of ['utf8', 'latin1', 'base64'] as const)
      expect(digest(await sandbox.fs.readFile('f', encoding))).toBe(digest(bytes.toString(encoding)));
  });

  test('a long text arrives whole, wherever its pairs lie, and before later calls', async () => {
    const sandbox = await create();
    const text = `é${'🎉'.repeat(UTF8_STEP_BYTES / 2)}\ud800`;
    const expected = `${digest(text)}  -\n`;
    expect((await sandbox.exec('sha256sum', { stdin: text })).stdout).toBe(expected);
    expect((await (await sandbox.session('s')).exec('sha256sum', { stdin: text })).stdout).toBe(expected);
    const { fs } = sandbox;
    const [, , bytes] = await Promise.all([fs.writeFile('f', text), fs.appendFile('f', 'end'), fs.readFile('f')]);
    expect(digest(bytes)).toBe(digest(`${text}end`));
    const stop = new AbortController();
    const aborted = sandbox.exec('touch ran', { stdin: text, signal: stop.signal });
    stop.abort();
    await expect(aborted).rejects.toMatchObject({ code: 'ABORTED' });
    expect(await fs.readdir('.')).toEqual(['f']);
  });

  test('many bytes arrive whole, by every way in, and before what follows them', async () => {
    const bytes = Buffer.alloc(17 << 20, 'seven b');
    const sum = (after = '') => `${digest(Buffer.concat([bytes, Buffer.from(after)]))}  -\n`;
    const files = { given: bytes, lazy: () => bytes };
    const sandbox = await create({ files, commands: { emit: () => ({ stdout: bytes }) } });
    await Promise.all([sandbox.fs.writeFile('f', bytes), sandbox.fs.appendFile('f', 'end')]);
    const script = 'sha256sum; emit | sha256sum; for f in given lazy f; do sha256sum <$f; done';
    expect((await sandbox.exec(script, { stdin: bytes })).stdout).toBe(sum().repeat(4) + sum('end'));

    const execution = await sandbox.spawn('sha256sum');
    const input = await execution.stdin();
    await Promise.all([input.write(bytes), input.write('end'), input.close()]);
    expect(`${await (await execution.stdout()).next()}\n`).toBe(sum('end'));
    const session = await sandbox.session('s');
    const [result] = await Promise.all([session.exec('sha256sum'), session.write(bytes), session.endInput()]);
    expect(result.stdout).toBe(sum());
  });

  test('long text in an encoding is written whole, and refused for a fault anywhere', async () => {
    const { fs } = await create();
    const bytes = Buffer.alloc(STEP_BYTES * 2 + 1, 'é\0text~~~');
    const texts = { base64: bytes.toString('base64').replace(/.{75}/g, '$&\n'), hex: '', latin1: '' };
    for (const encoding of ['base64', 'hex', 'latin1'] as const) {
      const text = texts[encoding] || bytes.toString(encoding);
      await fs.writeFile('f', text, encoding);
      expect(digest(await fs.readFile('f'))).toBe(digest(bytes));
      await expect(fs.writeFile('f', `${text}€`, encoding)).rejects.toThrow(`"€" at ${text.length}`);
    }
    for (const before of [STEP_BYTES - 8, STEP_BYTES - 4])
      await expect(fs.writeFile('f', `${'A'.repeat(before)}YQ==AAAAAAAA`, 'base64')).rejects.toThrow('padding');
  });

  test('a long paste arrives whole, and before later keys', async () => {
    const sandbox = await create();
    const shell = await sandbox.startShell();
    shell.write(': > ready; exec cat > f\r');
    await sandbox.exec('until [ -e ready ]; do sleep .01; done');
    const text = Array.from({ length: 30_000 }, (_, n) => `${n}\n`).join('');
    for (const keys of [text, 'last\n', '\x04']) shell.write(keys);
    await shell.closed;
    expect(digest(await sandbox.fs.readFile('f'))).toBe(digest(`${text}last\n`));
  });

  test('a long listing is whole, and calls that were not awaited keep their order', async () => {
    const { fs } = await create({
      files: Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`d/${n}`, `${n}`])),
    });
    const [, , names, json] = await Promise.all([
      fs.cp('d', 'e', { recursive: true }),
      fs.rm('d', { recursive: true }),
      fs.readdir('.', { recursive: true }),
      fs.toJSON('.'),
    ]);
    expect(new Set(names).size).toBe(5001);
    expect(json).toEqual(Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`/home/user/e/${n}`, `${n}`])));
  });
});
