import { defineLazy } from '../core/lazy.ts';
import { Interface } from '../readline/interface.ts';
import { emitKeypressEvents } from '../readline/keys.ts';

type Output = NodeJS.WritableStream | undefined;

function send(output: Output, codes: string, callback?: Callback): boolean {
  return output?.write(codes, callback) ?? true;
}

function steps(count: number, back: string, forth: string): string {
  return count ? `\x1b[${Math.abs(count)}${count < 0 ? back : forth}` : '';
}

const readline = {
  Interface,
  emitKeypressEvents,
  createInterface: (...args: [unknown]): Interface => new Interface(...args),
  clearLine: (output: Output, side: number, callback?: Callback): boolean =>
    send(output, `\x1b[${side < 0 ? 1 : side > 0 ? 0 : 2}K`, callback),
  clearScreenDown: (output: Output, callback?: Callback): boolean => send(output, '\x1b[0J', callback),
  moveCursor: (output: Output, x: number, y: number, callback?: Callback): boolean =>
    send(output, steps(x, 'D', 'C') + steps(y, 'A', 'B'), callback),
  cursorTo: (output: Output, x: number, y?: Loose, callback?: Callback): boolean =>
    typeof y === 'number'
      ? send(output, `\x1b[${y + 1};${x + 1}H`, callback)
      : send(output, `\x1b[${x + 1}G`, callback ?? y),
};
defineLazy(readline, 'promises', (): unknown => require('node:readline/promises'));

export default readline;
