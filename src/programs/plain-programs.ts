import CRC32 from 'crc-32';
import { platform } from '#platform';
import type { PlainProgram } from '../abi/plain/guest.ts';
import { decodeText } from '../base/bytes.ts';
import * as is from '../base/checks.ts';
import { ownBytes } from '../base/data.ts';
import { invalid, messageOf } from '../base/errors.ts';
import { inSlices, piecesOf, type Steps } from '../base/slices.ts';
import { PREPARED_FORMAT, PREPARED_SECTION, type Prepared } from '../instrument/contract.ts';
import type { Asset } from '../platform/types.ts';
import { MAX_PLAIN_BYTES, TOO_LARGE } from '../protocol/slot.ts';
import { useAsset } from './assets.ts';

/** The pass holds about a hundred times a program's code in memory. */
const MAX_CODE_BYTES = 16 * 1024 * 1024;
/** So a file from inside a sandbox may have only this share of `memoryBytes`. */
const CODE_SHARE_OF_MEMORY = 1 / 64;
const EMPTY_MODULE = Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0);
const MAX_CACHED_BYTES = 64 * 1024 * 1024;
const MAX_CACHED_PROGRAMS = 64;

/** On whose behalf a program is loaded. */
interface Request {
  /** Bytes that say they have been prepared are taken at their word. */
  readonly trusted: boolean;
  /** It is for `dlopen`, and not to be run. */
  readonly isSide?: boolean;
  readonly maxCodeBytes: number;
  wanted(): boolean;
}

const FOR_THE_OWNER: Request = { trusted: true, maxCodeBytes: MAX_CODE_BYTES, wanted: () => true };

interface Cached {
  readonly checksum: number;
  readonly bytes: Uint8Array;
  readonly module: WebAssembly.Module;
  readonly isSide: boolean | undefined;
  /** A limit that it is known to meet, so that the cache lets nothing past a lower one. */
  readonly maxCodeBytes: number;
}

/** Programs that have been through the pass, by their original bytes. The most recently used is last. */
const cache: Cached[] = [];

async function compile(bytes: Uint8Array): Promise<WebAssembly.Module> {
  if (bytes.length > MAX_PLAIN_BYTES) throw new Error(TOO_LARGE);
  try {
    return await WebAssembly.compile(bytes as BufferSource);
  } catch (cause) {
    const reason = messageOf(cause).replace(/^WebAssembly\.compile\(\): /, '');
    const forbidden = await WebAssembly.compile(EMPTY_MODULE).then(
      () => false,
      () => true,
    );
    throw new Error(
      forbidden
        ? `this host cannot compile WebAssembly (${reason}); use hermitsh prepare, and give the module in programs`
        : `it is not valid WebAssembly: ${reason}`,
    );
  }
}

/** Undefined unless the module says that it has been prepared. */
function asPrepared(module: WebAssembly.Module): PlainProgram | undefined {
  const [section] = WebAssembly.Module.customSections(module, PREPARED_SECTION);
  const prepared: Prepared | undefined = section && JSON.parse(decodeText(new Uint8Array(section)));
  if (prepared && prepared.format !== PREPARED_FORMAT)
    throw new Error('it was prepared by another release of hermitsh; prepare it again');
  return prepared && { ...prepared, module };
}

/** `original` is `bytes` compiled, which shows that they are valid. */
async function runPass(
  bytes: Uint8Array,
  original: WebAssembly.Module,
  { maxCodeBytes, isSide, wanted }: Request,
): Promise<Uint8Array> {
  if (isSide) {
    const { prepareSideInSteps } = await import('../instrument/side-module.ts');
    return inSlices(platform.loop, whileWanted(prepareSideInSteps(bytes, maxCodeBytes), wanted));
  }
  const { prepareInSteps } = await import('../instrument/prepare.ts');
  const steps = prepareInSteps(
    bytes,
    WebAssembly.Module.customSections(original, 'go:buildid').length > 0,
    maxCodeBytes,
  );
  return inSlices(platform.loop, whileWanted(steps, wanted));
}

function* whileWanted<T>(steps: Steps<T>, wanted: () => boolean): Steps<T> {
  for (let step = steps.next(); ; step = steps.next()) {
    if (step.done) return step.value;
    yield;
    if (!wanted()) throw new Error('the sandbox has been disposed');
  }
}

/** Readies a WASI preview 1 command ahead of time, for the option `programs`. */
export async function prepareProgram(program: ArrayBufferView | ArrayBuffer): Promise<Uint8Array> {
  is.check('the program', program, ['bytes', is.isBytes]);
  const bytes = ownBytes(program);
  try {
    const original = await compile(bytes);
    if (asPrepared(original)) return bytes;
    const prepared = await runPass(bytes, original, FOR_THE_OWNER);
    await compile(prepared);
    return prepared;
  } catch (error) {
    throw invalid(`cannot prepare the program: ${messageOf(error)}`);
  }
}

function* lookUp(bytes: Uint8Array, { maxCodeBytes, isSide }: Request): Steps<[checksum: number, found?: Cached]> {
  let checksum = 0;
  for (const piece of piecesOf(bytes)) {
    checksum = CRC32.buf(piece, checksum);
    yield;
  }
  const candidate = cache.find(
    (entry) =>
      entry.isSide === isSide &&
      entry.maxCodeBytes <= maxCodeBytes &&
      entry.checksum === checksum &&
      entry.bytes.length === bytes.length,
  );
  if (!candidate) return [checksum];
  let at = 0;
  for (const piece of piecesOf(candidate.bytes)) {
    if (!piece.every((byte) => byte === bytes[at++])) return [checksum];
    yield;
  }
  return [checksum, candidate];
}

async function preparedModule(bytes: Uint8Array, request: Request): Promise<WebAssembly.Module> {
  const [checksum, found] = await inSlices(platform.loop, lookUp(bytes, request));
  if (found) {
    if (cache.includes(found)) cache.push(...cache.splice(cache.indexOf(found), 1));
    return found.module;
  }
  const original = await compile(bytes);
  if (request.trusted && asPrepared(original)) return original;
  const module = await WebAssembly.compile((await runPass(bytes, original, request)) as BufferSource);
  cache.push({
    checksum,
    bytes,
    module,
    isSide: request.isSide,
    maxCodeBytes: Math.min(bytes.length, request.maxCodeBytes),
  });
  const cachedBytes = (): number => cache.reduce((total, entry) => total + entry.bytes.length, 0);
  while (cache.length > MAX_CACHED_PROGRAMS || cachedBytes() > MAX_CACHED_BYTES) cache.shift();
  return module;
}

/** The pass drops the original's custom sections, so this reads only its own. */
const fromBytes = async (bytes: Uint8Array, request: Request): Promise<PlainProgram> =>
  asPrepared(await preparedModule(bytes, request)) as PlainProgram;

const fromInside = (memoryBytes: number, wanted: () => boolean): Request => ({
  trusted: false,
  maxCodeBytes: Math.min(MAX_CODE_BYTES, Math.floor(memoryBytes * CODE_SHARE_OF_MEMORY)),
  wanted,
});

/** A file from inside a sandbox. Gives the program, or why it cannot run. */
export function loadPlainFile(
  bytes: Uint8Array,
  memoryBytes: number,
  wanted: () => boolean,
): Promise<PlainProgram | string> {
  return fromBytes(bytes, fromInside(memoryBytes, wanted)).catch(messageOf);
}

/** The same, for `dlopen`. */
export const loadSideModule = (
  bytes: Uint8Array,
  memoryBytes: number,
  wanted: () => boolean,
): Promise<WebAssembly.Module | string> =>
  preparedModule(bytes, { ...fromInside(memoryBytes, wanted), isSide: true }).catch(messageOf);

/** One of the option `programs`. It rejects only if the asset cannot be fetched, or its URL leads to something else. */
export function loadPlainAsset(asset: Asset, wanted: () => boolean): Promise<PlainProgram | string> {
  return useAsset(platform, asset, async (found, fetched) => {
    try {
      if (is.isBytes(found)) return await fromBytes(ownBytes(found), { ...FOR_THE_OWNER, wanted });
      return asPrepared(found) ?? 'it was compiled without being prepared; give its bytes, or use hermitsh prepare';
    } catch (error) {
      if (fetched && !WebAssembly.validate(found as BufferSource)) throw error;
      return messageOf(error);
    }
  });
}
