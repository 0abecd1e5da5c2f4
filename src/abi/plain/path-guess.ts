import type { ByteString } from '../../base/bytes.ts';

/** What is known of a path from which wasi-libc may have taken a leading slash. */
export interface Clues {
  readonly args: readonly ByteString[];
  /** Unless it has been copied, an absolute path still has its slash before it in memory. */
  readonly followsSlash: boolean;
  /** How many of its names exist, from the working directory and from the root. */
  readonly here: number;
  readonly atRoot: number;
}

const namesOf = (path: ByteString): ByteString[] => path.split('/').filter((name) => name !== '' && name !== '.');

/** Where the path starts, unless the clues allow both places. */
export function guessStart(path: ByteString, { args, followsSlash, here, atRoot }: Clues): 'cwd' | 'root' | undefined {
  if (path === '.') return args.some((arg) => /^\/+$/.test(arg)) ? undefined : 'cwd';
  if (/^\.\.?(\/|$)/.test(path)) return 'cwd';

  // An argument that leads to the path, or through it, shows how it was written.
  const names = namesOf(path);
  const related = args
    .map((arg) => arg.replace(/^-[^=/]*=|^-\w(?=\/)/, ''))
    .filter((arg) => {
      const given = namesOf(arg);
      return given.length > 0 && given.slice(0, names.length).every((name, at) => name === names[at]);
    });
  const absolute = related.some((arg) => arg.startsWith('/')) || (followsSlash && atRoot > 0);
  const relative = related.some((arg) => !arg.startsWith('/'));
  if (absolute !== relative) return absolute ? 'root' : 'cwd';
  if (absolute || followsSlash) return undefined;
  if (atRoot === 0) return 'cwd';
  // One name proves nothing: `tmp` may be a folder that is yet to be made here.
  return here === 0 && atRoot > 1 ? 'root' : undefined;
}
