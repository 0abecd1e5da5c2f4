import runs from 'hermitsh:character-widths';
import type { IUnicodeVersionProvider } from '@xterm/xterm';

type Width = 0 | 1 | 2;

function widthOf(code: number): Width {
  let [low, high] = [0, runs.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (runs[middle][0] <= code) low = middle;
    else high = middle - 1;
  }
  return runs[low][1];
}

/** A line editor can draw only if the terminal gives each character as many cells as the programs' wcwidth does. */
export const libcWidths: IUnicodeVersionProvider = {
  version: 'libc',
  wcwidth: widthOf,
  /** xterm.js packs a width above one bit, which says whether the character joins the cell before. */
  charProperties(code: number, preceding: number): number {
    const width = code >= 0x20 && code < 0x7f ? 1 : widthOf(code);
    const precedingWidth = (preceding >> 1) & 3;
    return width === 0 && precedingWidth > 0 ? (precedingWidth << 1) | 1 : width << 1;
  },
};
