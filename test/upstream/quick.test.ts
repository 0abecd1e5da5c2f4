import { expect, test } from 'vitest';
import { sourceTreeOf } from '../../wasm/driver/recipes.ts';
import { onOurKernel } from './sides.ts';
import { SUITES } from './suites.ts';

/** Tests that pass natively, never sleep, and between them use most of the kernel. `npm run upstream` runs all. */
const QUICK = {
  bash: 'alias arith array builtins comsub dollars func invert more-exp nameref printf quote tilde varenv',
  coreutils: `chmod/setgid.sh cp/link.sh cp/same-file.sh dd/misc.sh du/hard-link.sh ln/misc.sh ls/stat-failed.sh
    misc/printf.sh misc/seq-precision.sh misc/shuf.sh mkdir/perm.sh mv/trailing-slash.sh readlink/can-e.sh rm/rm3.sh touch/no-dereference.sh`,
  grep: 'backref bre ere epipe equiv-classes foad1 grep-dev-null-out pcre status yesno',
  sed: 'compile-errors.sh execute-tests.sh follow-symlinks.sh subst-options.sh',
  gawk: 'commas fflush getline hsprint iobug1 math mbstr1 pipeio2 printf1 rand strftime',
  findutils: 'find/printf_escapechars.sh find/files0-from.sh xargs/verbose-quote.sh',
  diffutils: 'basic cmp diff3 no-dereference',
  gzip: 'keep mixed z-suffix zdiff',
  jq: 'base64-1 jq-1 man-1 onig-1',
};

test.each(Object.entries(QUICK))('%s', { timeout: 600_000 }, async (name, list) => {
  const wanted = list.split(/\s+/);
  const tests = SUITES[name].tests(await sourceTreeOf(name)).filter((found) => wanted.includes(found.name));
  expect(tests.map((found) => found.name).sort()).toEqual(wanted.sort());
  const ours = await onOurKernel(name);
  for (const found of tests) {
    const { status, log } = await ours.run(found);
    expect.soft(status, `${found.name}\n${log}`).toBe(0);
  }
  await ours.close();
});
