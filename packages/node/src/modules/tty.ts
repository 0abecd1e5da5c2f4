import { terminalModes } from '../core/io.ts';
import { defineLazy } from '../core/lazy.ts';

const tty = { isatty: (fd: number): boolean => Number.isInteger(fd) && terminalModes(fd) !== undefined };
for (const name of ['ReadStream', 'WriteStream'])
  defineLazy(tty, name, (): unknown => require('../core/terminal.ts')[name]);

export default tty;
