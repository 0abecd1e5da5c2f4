import { messageOf } from '../base/errors.ts';
import type { Asset, Platform } from '../platform/types.ts';

type Content = Uint8Array | WebAssembly.Module;

/** Vite 6 and 7 move a package's code into this folder, and leave its files behind. */
const VITE_FOLDER = '/.vite/deps/';
const VITE_ADVICE =
  "; in Vite's setting optimizeDeps.exclude, name hermitsh, its program packages and what imports them";

/** Many servers answer an unknown path with their front page, and status 200. */
const isWebPage = (bytes: Uint8Array): boolean =>
  /^\s*<(!doctype html|html|head|script)\b/i.test(String.fromCharCode(...bytes.subarray(0, 64)));

/** Loads an asset and hands it to `use`. If either fails for an asset that has a URL, the error has that URL. */
export async function useAsset<Result>(
  platform: Platform,
  asset: Asset,
  use: (content: Content, fetched: boolean) => Result | Promise<Result>,
): Promise<Result> {
  if (typeof asset === 'function') return useAsset(platform, await (asset as () => Asset)(), use);
  if (!(asset instanceof URL)) return use(asset instanceof ArrayBuffer ? new Uint8Array(asset) : asset, false);
  let bytes: Uint8Array | undefined;
  try {
    bytes = await platform.read(asset);
    return await use(bytes, true);
  } catch (cause) {
    const reason = bytes && isWebPage(bytes) ? 'a web page came in its place' : messageOf(cause);
    throw new Error(`${asset}: ${reason}${asset.href.includes(VITE_FOLDER) ? VITE_ADVICE : ''}`, { cause });
  }
}
