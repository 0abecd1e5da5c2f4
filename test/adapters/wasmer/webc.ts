import { createHash } from 'node:crypto';
import { Encoder } from 'cbor-x';

const Tag = { manifest: 1, index: 2, atoms: 3, folder: 30, file: 31 };
const INDEX_BYTES = 512;

const cbor = (value) => Buffer.from(new Encoder({ useRecords: false, variableMapSize: true }).encode(value));
const sha256 = (bytes) => createHash('sha256').update(bytes).digest();
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const sized = (...parts) => Buffer.concat([u64(Buffer.concat(parts).length), ...parts]);
const section = (tag, ...parts) => Buffer.concat([Buffer.of(tag), sized(...parts)]);

/** A package in version 2 of the .webc format, with one module behind each of `commands`. The first is its entry point. */
export function webcOf(module: Uint8Array, commands: Record<string, string[]>) {
  const command = (args) => ({
    runner: 'https://webc.org/runner/wasi',
    annotations: { wasi: { atom: 'main', 'main-args': args }, atom: { name: 'main' } },
  });
  const manifest = section(
    Tag.manifest,
    cbor({
      package: { wapm: { name: 'test/copy', version: '1.0.0' }, fs: [] },
      atoms: { main: { kind: 'https://webc.org/kind/wasm', signature: `sha256:${sha256(module).toString('base64')}` } },
      commands: Object.fromEntries(Object.entries(commands).map(([name, args]) => [name, command(args)])),
      entrypoint: Object.keys(commands)[0],
    }),
  );
  const folder = (offset) => section(Tag.folder, u64(offset), sized(Buffer.from('main')));
  const file = [Buffer.of(Tag.file), u64(0), u64(module.length), sha256(module)];
  const atoms = section(Tag.atoms, sized(folder(folder(0).length), ...file), sized(module));

  const magic = Buffer.from('\0webc002');
  const start = magic.length + section(Tag.index).length + INDEX_BYTES;
  const entry = (at, bytes) => ({
    span: { start: at, len: bytes.length },
    checksum: { tag: 'checksum-none', value: Buffer.of() },
  });
  const index = cbor({
    manifest: entry(start, manifest),
    atoms: entry(start + manifest.length, atoms),
    volumes: {},
    signature: { tag: 'signature-none', value: Buffer.of() },
  });
  return Buffer.concat([magic, section(Tag.index, Buffer.concat([index], INDEX_BYTES)), manifest, atoms]);
}
