import { blobUrl, brokenUrl, fileUrl, replaceAsync } from './blobs.ts';
import { fetchResource, onSite } from './host.ts';

const STRING = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`;
/** Comments and plain strings are matched only so that what is inside them is passed over. */
const TOKENS = new RegExp(
  String.raw`/\*.*?(?:\*/|$)|(?<atImport>@import\s*)?(?:url\(\s*(?<inUrl>${STRING}|(?:[^\s"'()\\]|\\.)*)\s*\)|(?<bare>${STRING}))`,
  'gis',
);

function cssValue(token: string): string {
  const inner = /^["']/.test(token) ? token.slice(1, -1) : token;
  return inner.replace(/\\(?:([\da-f]{1,5})\s?|(.))/gis, (_escape, hex?: string, character?: string) =>
    hex ? String.fromCodePoint(Number.parseInt(hex, 16)) : (character as string),
  );
}

/** Points each url() and @import at a blob. `importers` are the sheets that led here. */
export function relayCss(css: string, base: string, importers: readonly string[] = []): Promise<string> {
  return replaceAsync(css, TOKENS, async ({ 0: token, groups }) => {
    const { atImport, inUrl, bare } = groups as Record<string, string | undefined>;
    const reference = cssValue(inUrl ?? (atImport && bare) ?? '');
    const url = reference.startsWith('#') ? undefined : onSite(reference, base);
    if (!url) return token;
    return atImport ? `@import url(${await sheetUrl(url, importers)})` : `url("${await fileUrl(url)}")`;
  });
}

export async function sheetUrl(url: string, importers: readonly string[] = []): Promise<string> {
  if (importers.includes(url)) return blobUrl('', 'text/css', url);
  try {
    const response = await fetchResource(url);
    return blobUrl(await relayCss(await response.text(), response.url, [...importers, url]), 'text/css', url);
  } catch (error) {
    return brokenUrl(url, error);
  }
}
