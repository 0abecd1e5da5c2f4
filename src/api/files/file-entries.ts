import * as is from '../../base/checks.ts';
import type { User } from '../../fs/credentials.ts';
import type { FileContent } from './initial-files.ts';

/** Registered, since Jest and a bundler may each load a second copy of the library. */
const ENTRY: unique symbol = Symbol.for('hermitsh.entry');

export interface FileAttributes {
  /** Permission bits, such as `0o755` or `'755'`. */
  mode?: number | string;
  /** A number counts milliseconds since 1970. */
  mtime?: Date | number | string;
  /** By default, the sandbox's user. */
  owner?: User;
}

/** What `file` and `symlink` give, as a value in the option `files`. */
export type FileEntry = { readonly [ENTRY]: true } & (
  | { readonly content: FileContent; readonly attributes: Readonly<FileAttributes> }
  | { readonly target: string }
);

export const isEntry = (value: unknown): value is FileEntry => is.isObject(value) && ENTRY in value;

const attributeRules: is.Rules<FileAttributes> = {
  mode: [
    "permission bits such as 0o755 or '755'",
    (mode) => /^[0-7]{1,4}$/.test(typeof mode === 'number' ? mode.toString(8) : `${mode}`),
  ],
  mtime: is.date,
  owner: is.user,
};

/** A file with a mode, time or owner. With `null` or members as its content, it is such a folder. */
export function file(content: FileContent, attributes: FileAttributes = {}): FileEntry {
  is.checkOptions('file', attributes, attributeRules);
  if (isEntry(content)) is.refuse('the content of file cannot be another file or symlink');
  return { [ENTRY]: true, content, attributes: { ...attributes } };
}

/** A symbolic link. Its target need not exist. */
export function symlink(target: string): FileEntry {
  is.check("a symlink's target", target, is.name);
  return { [ENTRY]: true, target };
}
