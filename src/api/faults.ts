import { byteStringToText } from '../base/bytes.ts';
import * as is from '../base/checks.ts';
import { FAULTY_CALLS, type FaultyCall } from '../base/constants.ts';
import { describeErrno, errnoNamed } from '../base/errno.ts';
import { globSource, literally } from '../base/glob.ts';
import { normalPath } from '../base/paths.ts';
import type { Context } from './context.ts';
import { SandboxFiles } from './files/files.ts';

export interface FaultOptions {
  /** A glob. A relative one starts at `cwd`. One with no wildcard also covers all below it. */
  path: string;
  /** By default all of them or, for ENOSPC and EDQUOT, those that take space. */
  call?: FaultyCall | readonly FaultyCall[];
  /** Such as 'ENOSPC', 'EIO' or 'EACCES'. */
  error: string;
  /** How many of the calls succeed first. By default none. */
  after?: number;
  /** How many fail then. By default all. */
  times?: number;
}

const TAKING_SPACE: readonly FaultyCall[] = ['create', 'write', 'mkdir', 'mknod', 'symlink', 'link'];

const faultRules: is.Rules<FaultOptions> = {
  path: is.name,
  call: ["a call's name or a list of them", (call) => is.text[1](call) || (is.texts[1](call) && `${call}` !== '')],
  error: ["the name of an errno, such as 'ENOSPC'", is.name[1]],
  after: ['a whole number, zero or more', (after) => after === 0 || is.count[1](after)],
  times: is.count,
};

/** The kernel sees paths with their links followed, so the glob's fixed start is also taken in that form. */
async function patternFor(context: Context, glob: string): Promise<RegExp> {
  const wild = glob.search(/(?<=^|\/)[^/]*[*?[{\\]/);
  const rest = wild < 0 ? '(?:/.*)?' : globSource(`/${glob.slice(wild)}`, `the path ${glob} of fail`);
  const start = glob.startsWith('**/') ? '/' : normalPath(context.cwd, wild < 0 ? glob : glob.slice(0, wild));
  const names = byteStringToText(start).split('/');
  const fs = new SandboxFiles(context);
  const starts = [];
  for (let known = names.length; known > 0; known--) {
    const real = await fs.realpath(names.slice(0, known).join('/') || '/').catch(() => {});
    if (real) starts.push([real.replace(/^\/$/, ''), ...names.slice(known).filter(Boolean)].join('/'));
  }
  return RegExp(`^(?:${starts.map(literally).join('|')})${rest}$`, 'su');
}

/** Gives the function that ends it. */
export async function addFault(context: Context, options: FaultOptions): Promise<() => Promise<void>> {
  is.checkOptions('fail', options, faultRules);
  const { path, call, error, after = 0, times = Infinity } = options;
  for (const name of ['path', 'error'] as const)
    is.check(`the option ${name} of fail`, options[name], faultRules[name]);
  const errno = errnoNamed(error);
  if (describeErrno(errno).code !== error) is.refuse(`fail knows no error ${error}`);
  const calls = [call ?? (error === 'ENOSPC' || error === 'EDQUOT' ? TAKING_SPACE : FAULTY_CALLS)].flat();
  for (const name of calls)
    if (!FAULTY_CALLS.includes(name)) is.refuse(`fail knows no call ${name}; it has ${FAULTY_CALLS.join(', ')}`);
  const pattern = await patternFor(context, path);
  const id = await context.link.request('addFault', [{ pattern, calls, errno, after, times }]);
  return async (): Promise<void> => {
    // Test runners may clean up after the sandbox has gone.
    await context.link.request('endFault', [id]).catch((loss) => loss.code === 'DISPOSED' || Promise.reject(loss));
  };
}
