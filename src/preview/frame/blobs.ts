import { fetchResource } from './host.ts';

/** The URL on the server that each blob URL stands for. */
export const originals = new Map<string, string>();
const files = new Map<string, Promise<string>>();

export function blobUrl(content: BlobPart, type: string, original: string): string {
  const url = URL.createObjectURL(new Blob([content], { type }));
  originals.set(url, original);
  return url;
}

/** A URL that fails to load, so that the element gets the error event that it would from a real server. */
export function brokenUrl(original: string, error: unknown): string {
  console.error(error);
  const url = blobUrl('', '', original);
  URL.revokeObjectURL(url);
  return url;
}

/** For what refers to nothing else: images, fonts and media. */
export async function fileUrl(url: string): Promise<string> {
  const [file, fragment] = url.split('#');
  const load = async (): Promise<string> => {
    const response = await fetchResource(file);
    return blobUrl(await response.blob(), response.headers.get('content-type') ?? '', file);
  };
  if (!files.has(file)) files.set(file, load());
  try {
    return (await files.get(file)) + (fragment ? `#${fragment}` : '');
  } catch (error) {
    files.delete(file);
    return brokenUrl(url, error);
  }
}

export async function replaceAsync(
  text: string,
  pattern: RegExp,
  replace: (match: RegExpExecArray) => Promise<string>,
): Promise<string> {
  const replacements = await Promise.all([...text.matchAll(pattern)].map(replace));
  let next = 0;
  return text.replace(pattern, () => replacements[next++]);
}
