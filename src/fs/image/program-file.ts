import { type ByteString, fromByteString, toByteString } from '../../base/bytes.ts';
import type { FileData } from '../file-data.ts';

/**
 * An installed program's file is a tiny wasm module whose one custom section names the program. So copies of it run,
 * nothing is loaded until then, and a snapshot that holds a copy works with later releases.
 */

export const WASM_MAGIC = '\0asm';
const SECTION_NAME = 'hermitsh.program';
const HEADER = `${WASM_MAGIC}\x01\0\0\0\0`;
const LABEL = String.fromCharCode(SECTION_NAME.length) + SECTION_NAME;
const SIZE_BYTES = 2;

export function programFile(program: ByteString): Uint8Array {
  const size = LABEL.length + program.length;
  return fromByteString(HEADER + String.fromCharCode(0x80 | (size & 0x7f), size >> 7) + LABEL + program);
}

/** One of several commands in a program is told by its name. A copy or a link has another, so the file keeps it. */
export const withSelector = (program: ByteString, path: ByteString, selector: ByteString | undefined): ByteString =>
  selector === undefined ? program : [program, path.slice(path.lastIndexOf('/') + 1), selector].join('\0');

/** The program that a file names, given its first bytes. */
export function programNamedBy(head: ByteString): ByteString | undefined {
  const labelStart = HEADER.length + SIZE_BYTES;
  return head.startsWith(HEADER) && head.startsWith(LABEL, labelStart)
    ? head.slice(labelStart + LABEL.length)
    : undefined;
}

export const HEAD_BYTES = 512;
const headBuffer = new Uint8Array(HEAD_BYTES);

/** Enough of a file for a `#!` line or a program's name. */
export const headOf = (data: FileData): ByteString =>
  toByteString(headBuffer, 0, data.read(0, headBuffer, 0, headBuffer.length));
