/** A path with one character for each byte, since a file's name need not be UTF-8. */
export type RawPath = string;

export const HOME: RawPath = '/home/user';

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export const fromBytes = (bytes: Uint8Array): RawPath => String.fromCharCode(...bytes);
export const toBytes = (path: RawPath): Uint8Array => Uint8Array.from(path, (byte) => byte.charCodeAt(0));
export const fromText = (text: string): RawPath => fromBytes(new TextEncoder().encode(text));
export const toText = (path: RawPath): string => decoder.decode(toBytes(path));

export const join = (folder: RawPath, name: RawPath): RawPath => `${folder === '/' ? '' : folder}/${name}`;
export const nameOf = (path: RawPath): RawPath => path.slice(path.lastIndexOf('/') + 1);
export const folderOf = (path: RawPath): RawPath => path.slice(0, path.lastIndexOf('/')) || '/';

/** Control characters, and those that reverse the text around them, are spelled out. */
export const display = (path: RawPath): string =>
  toText(path)
    .replace(/^\/home\/user(?=\/|$)/, '~')
    .replace(
      /[\p{Cc}\p{Bidi_Control}]/gu,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
