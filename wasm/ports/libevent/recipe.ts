import { MAKE_GENERATED, type Recipe } from '../../driver/recipe.ts';

const DISABLED = 'debug-mode libevent-regress openssl samples thread-support';
/** The libc has these, but the kernel does not. */
const MISSING = 'mmap sendfile splice timerfd_create';

export default {
  name: 'libevent',
  source: { debian: 'libevent', version: '2.1.12' },
  optional: true,
  configure: [
    ...DISABLED.split(' ').map((name: string): string => `--disable-${name}`),
    ...MISSING.split(' ').map((name: string): string => `ac_cv_func_${name}=no`),
  ],
  cflags: ['-Os'],
  build: [MAKE_GENERATED, 'make libevent_core.la'],
  provides: { headers: ['include'], archives: ['.libs'] },
} satisfies Recipe;
