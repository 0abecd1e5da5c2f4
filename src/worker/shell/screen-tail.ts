import { type ByteString, fromByteString, toByteString } from '../../base/bytes.ts';

const KEPT_BYTES = 32 * 1024;
export const MAX_TAIL_BYTES = 2 * KEPT_BYTES;

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: these are a terminal's escapes.
/** What switches a mode of the terminal, such as the alternate screen or the keypad's. Group 1 names the mode. */
const MODE = /\x1b(?:\[\?([\d;]{1,32})[hl]|[=>])/g;
/** What a terminal would answer. A program that asked long ago would take the answer for keys. */
const QUESTION = /\x1b(?:\[[?>=]?[\d;]*(?:[cn]|\$p)|\[>\d*q|\[1[468]t|\][\d;]*\?(?:\x07|\x1b\\)|P[$+]q[^\x1b]*\x1b\\)/g;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: the list ends here.

/** The last of what a terminal was sent, from which another can be made to show the same. */
export class ScreenTail {
  constructor(
    public text: ByteString = '',
    /** The start is missing, so a program that fills the screen must draw it again. */
    public isCut = false,
  ) {}

  add(source: Uint8Array, at: number, count: number): void {
    this.text += toByteString(source, at, at + count);
    if (this.text.length < MAX_TAIL_BYTES) return;
    const cut = this.text.indexOf('\n', this.text.length - KEPT_BYTES) + 1 || this.text.length - KEPT_BYTES;
    const modes = new Map<string | undefined, string>();
    for (const [sequence, mode] of this.text.slice(0, cut).matchAll(MODE)) modes.set(mode, sequence);
    this.text = [...modes.values()].slice(-64).join('') + this.text.slice(cut);
    this.isCut = true;
  }

  get replay(): Uint8Array {
    return fromByteString(this.text.replace(QUESTION, ''));
  }
}
