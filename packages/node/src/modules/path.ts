import { lacks } from '../core/errors.ts';

const path: Loose = require('path-browserify');

path.toNamespacedPath = (given: string): string => given;
// Portable packages take this apart as they load, and use it on Windows alone.
path.win32 = { sep: '\\', delimiter: ';', posix: path };
for (const name of Object.keys(path))
  if (typeof path[name] === 'function') path.win32[name] = lacks(`path.win32.${name}`);
path.win32.isAbsolute = (given: string): boolean => /^([a-z]:)?[\\/]/i.test(given);

export default path;
